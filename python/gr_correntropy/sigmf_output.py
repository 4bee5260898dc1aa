"""The SigMF metadata of equalized symbols."""

from __future__ import annotations

import json
import math
from typing import Any

from .errors import warn
from .formats import sigmf_library

_START, _COUNT = "core:sample_start", "core:sample_count"
# What is as true of the symbols as of the samples that they came from.
_KEPT_FIELDS = {
    "global": ("author", "geolocation", "hw", "license"),
    "captures": ("datetime", "frequency", "geolocation"),
    "annotations": ("comment", "freq_lower_edge", "freq_upper_edge", "generator", "label"),
}


def metadata_text(
    source: dict[str, Any], sps: float, is_complex: bool, symbol_rate: float | None
) -> str:
    """Describe symbols that each came from `sps` samples of a capture with metadata `source`."""
    fields = _kept("global", source.get("global", {})) | {
        "core:datatype": "cf32_le" if is_complex else "rf32_le",
        "core:description": "Equalized soft symbols",
        "core:recorder": "gr_correntropy",
    }
    if symbol_rate:
        fields["core:sample_rate"] = symbol_rate

    def in_symbols(section: str) -> list[dict[str, Any]]:
        segments = []
        for segment in source.get(section, []):
            moved = _kept(section, segment) | {_START: int(segment[_START] / sps)}
            if section == "annotations" and _COUNT in segment:
                end = math.ceil((segment[_START] + segment[_COUNT]) / sps)
                moved[_COUNT] = end - moved[_START]
            segments.append(moved)
        return segments

    # Of captures that start within one symbol, the last describes what follows.
    captures = list({each[_START]: each for each in in_symbols("captures")}.values())
    metadata = {
        "global": fields,
        "captures": captures or [{_START: 0}],
        "annotations": in_symbols("annotations"),
    }
    return str(sigmf_library().SigMFFile(metadata).dumps())


def _kept(section: str, fields: dict[str, Any]) -> dict[str, Any]:
    kept = {}
    for key in fields.keys() & {f"core:{name}" for name in _KEPT_FIELDS[section]}:
        try:
            json.dumps(fields[key], allow_nan=False)
            kept[key] = fields[key]
        except ValueError:
            warn(f"the input's {key} is not finite, and is left out of the output")
    return kept
