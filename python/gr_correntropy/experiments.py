"""`gr_correntropy experiments`."""

from __future__ import annotations

import argparse

from gnuradio.correntropy.experiments import SUITES, Row, markdown_table
from tqdm import tqdm

from .destinations import replacing
from .errors import CommandError


def run(arguments: argparse.Namespace) -> int:
    """Write a plot for each experiment, and print and write one table of their figures."""
    unknown = [name for name in arguments.names if name not in SUITES]
    if unknown:
        raise CommandError(f"no experiment is named {unknown[0]}: choose from {', '.join(SUITES)}")
    chosen = [each for name in dict.fromkeys(arguments.names or SUITES) for each in SUITES[name]]
    arguments.output.mkdir(parents=True, exist_ok=True)

    rows: list[Row] = []
    with tqdm(chosen, unit="plot", disable=None, leave=False) as bar:
        for experiment in bar:
            name = experiment.__name__.replace("_", "-")
            bar.set_description(name)
            outcome = experiment(arguments.trials)
            rows += outcome.rows
            with replacing(arguments.output / f"{name}.png", []) as draft:
                outcome.figure.savefig(draft)

    table = markdown_table(rows)
    with replacing(arguments.output / "results.md", []) as draft:
        draft.write_text(table, encoding="utf-8")
    print(f"{table}\nThe plots and this table are in {arguments.output}")
    return 0
