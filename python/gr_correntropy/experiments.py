"""`gr_correntropy experiments`."""

from __future__ import annotations

import argparse
import inspect
from collections.abc import Callable
from functools import partial
from importlib.util import find_spec
from pathlib import Path

from gnuradio.correntropy.experiments import SUITES, Outcome, Row, markdown_table, on_air
from tqdm import tqdm

from .destinations import replacing
from .errors import CommandError

_AIR = "air"


def run(arguments: argparse.Namespace) -> int:
    """Write a plot for each experiment, and print and write one table of their figures."""
    if arguments.list:
        modules = {name: inspect.getmodule(suite[0]) for name, suite in SUITES.items()}
        for name, module in (modules | {_AIR: on_air}).items():
            print(f"{name:<12}{(module.__doc__ or '').splitlines()[0]}")
        return 0
    chosen = _chosen(arguments.names, arguments.recordings)
    arguments.output.mkdir(parents=True, exist_ok=True)

    rows: list[Row] = []
    with tqdm(chosen.items(), unit="plot", disable=None, leave=False) as bar:
        for name, experiment in bar:
            bar.set_description(name)
            try:
                outcome = experiment(arguments.trials)
            except on_air.RecordingError as error:
                raise CommandError(str(error)) from error
            rows += outcome.rows
            with replacing(arguments.output / f"{name}.png", []) as draft:
                outcome.figure.savefig(draft)

    table = markdown_table(rows)
    with replacing(arguments.output / "results.md", []) as draft:
        draft.write_text(table, encoding="utf-8")
    print(f"{table}\nThe plots and this table are in {arguments.output}")
    return 0


def _chosen(names: list[str], recordings: Path | None) -> dict[str, Callable[[int], Outcome]]:
    """Return the experiments of these suites, by the name of their plot."""
    chosen: dict[str, Callable[[int], Outcome]] = {}
    for name in names or [*SUITES, *([_AIR] if recordings else [])]:
        if name == _AIR:
            chosen["on-air"] = partial(on_air.on_air, folder=_checked(recordings))
        elif name in SUITES:
            chosen |= {each.__name__.replace("_", "-"): each for each in SUITES[name]}
        else:
            known = ", ".join([*SUITES, _AIR])
            raise CommandError(f"no experiment is named {name}: choose from {known}")
    return chosen


def _checked(recordings: Path | None) -> Path:
    if recordings is None:
        raise CommandError(f"{_AIR} needs --recordings, a folder of {', '.join(on_air.FILES)}")
    if missing := [name for name in on_air.FILES if not (recordings / name).is_file()]:
        raise CommandError(f"{recordings} lacks {', '.join(missing)}")
    if not find_spec("satellites"):
        raise CommandError(f"{_AIR} compares with gr-satellites, which is not installed")
    return recordings
