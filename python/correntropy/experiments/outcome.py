"""What an experiment returns."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from matplotlib.figure import Figure


class Row(NamedTuple):
    """One measured figure, beside what the paper says if it says anything."""

    quantity: str
    measured: str
    paper: str = ""


@dataclass(frozen=True)
class Outcome:
    """A plot, and the figures read from it."""

    figure: Figure
    rows: list[Row] = field(default_factory=list)


def panels(title: str, rows: int = 1, columns: int = 1, **options: Any) -> tuple[Figure, Any]:
    """Return a titled figure and a flat array of its gridded axes."""
    size = (max(7, 5.2 * columns), 0.6 + 3.6 * rows)
    figure = Figure(figsize=size, layout="constrained")
    figure.suptitle(title)
    axes = figure.subplots(rows, columns, squeeze=False, **options).ravel()
    for panel in axes:
        panel.grid(alpha=0.3)
    return figure, axes


def markdown_table(rows: Iterable[Row]) -> str:
    """Return the rows as a Markdown table that is also aligned as plain text."""
    table = [Row("Quantity", "Measured", "Paper"), *rows]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    table.insert(1, Row(*("-" * width for width in widths)))
    return "".join(f"| {' | '.join(map(str.ljust, row, widths))} |\n" for row in table)
