"""Lets GNU Radio Companion refuse just what a block refuses, in the block's own words."""

from __future__ import annotations

import inspect
from types import SimpleNamespace
from typing import Any

from ._native import constellation_points, modulation_points


def settings_are_accepted() -> bool:
    """Make the block whose definition asserts this, and show GRC any error that it raises."""
    block = _block_being_validated()
    if not all(parameter.is_valid() for parameter in block.params.values()):
        return True  # GRC has already said what is wrong.
    # These are the lines that GRC will generate, so no limit is stated twice.
    lines = f"self.{block.name} = {block.templates.render('make')}".splitlines()
    scope = {**block.parent_flowgraph.namespace, "self": SimpleNamespace()}
    try:
        exec("\n".join([block.templates.render("imports"), *map(str.strip, lines)]), scope)
    except (TypeError, ValueError) as error:
        block.add_error_message(str(error))
    return True


def bits_per_symbol(constellation: Any) -> int:
    """The width of a soft-bit port. The block's own check reports a bad constellation."""
    try:
        points_of = modulation_points if isinstance(constellation, str) else constellation_points
        return max(len(points_of(constellation)) - 1, 1).bit_length()
    except (TypeError, ValueError):
        return 1


def _block_being_validated() -> Any:
    """GRC gives an assertion neither its block nor a way to say why it failed."""
    frame = inspect.currentframe()
    while frame is not None:
        if hasattr(caller := frame.f_locals.get("self"), "asserts"):
            return caller
        frame = frame.f_back
    raise RuntimeError("this is only for the asserts of a GRC block definition")
