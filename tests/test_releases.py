"""Release 0.1's flowgraphs and its manual's programs run unchanged.

The archive is `git archive dc3715c README.md 'docs/*.md' 'examples/*.grc'`.
"""

import json
import shutil
import tarfile
from pathlib import Path

import pytest
import test_docs
import test_examples
from test_docs import captures  # noqa: F401

ARCHIVE = Path(__file__).parent / "releases/0.1.tar.gz"
with tarfile.open(ARCHIVE) as archive:
    NAMES = archive.getnames()
# This one has since been rewritten.
EXPECTED = test_examples.EXPECTED | {"packet_receiver": ([("meter", "ser", 0, 0.02)], {"phase": 3})}


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    shutil.unpack_archive(ARCHIVE, folder := tmp_path_factory.mktemp("release"))
    return folder


@pytest.mark.parametrize("name", [name for name in NAMES if name.endswith(".grc")])
@pytest.mark.slow
def test_flowgraphs_converge(name, release, tmp_path):
    ranges, sliders = EXPECTED[Path(name).stem]
    options = ["--set", json.dumps(sliders)]
    if "recording" in name:
        options += [
            *test_examples.recording_options(tmp_path, 2000, 0),
            "--items=12000",
            "--rate=1e4",
        ]
    figures = test_examples.run_example(release / name, tmp_path, *options)
    for block, figure, low, high in ranges:
        assert low <= figures[block][figure] <= high, figures


@pytest.mark.slow
def test_snippets_and_commands_run(release, captures):  # noqa: F811
    pages = [release / name for name in NAMES if name.endswith(".md")]
    programs = [page for page in pages if test_docs.snippets(page, "python")]
    assert len(programs) > 5
    for page in programs:
        test_docs.run_snippets(page, captures)
    for page in filter(test_docs.commands, pages):
        test_docs.run_commands(page, captures)
