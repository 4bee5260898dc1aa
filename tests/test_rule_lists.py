# SPDX-License-Identifier: GPL-3.0-or-later
"""Every list of rules agrees with the rules' declarations."""

import runpy
from pathlib import Path

from gnuradio import correntropy

ROOT = Path(__file__).parents[1]


def test_the_written_lists_are_up_to_date():
    for path, wanted in runpy.run_path(ROOT / "scripts/write_rule_lists.py")["wanted_files"]():
        assert path.read_text() == wanted, f"run scripts/update-rules: {path.name} is out of date"


def test_every_rules_file_has_its_line_in_the_header():
    files = {path.name.removesuffix("-inl.h") for path in ROOT.glob("lib/dsp/rules/*-inl.h")}
    assert files == set(correntropy.rule_names())
