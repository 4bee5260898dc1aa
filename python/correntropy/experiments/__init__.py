"""Experiments that each take a number of trials and give a plot and rows of a table."""

from __future__ import annotations

from collections.abc import Callable

from . import (
    cancelling,
    deep_nulls,
    frame_finding,
    hf_coded,
    identifying,
    impulse_removal,
    mccc_vc_paper,
    on_air,
    raw_captures,
    scip_paper,
    sparks,
)
from .outcome import Outcome, Row, markdown_table

__all__ = ["SUITES", "Outcome", "Row", "markdown_table", "on_air"]

SUITES: dict[str, list[Callable[[int], Outcome]]] = {
    "scip": [
        scip_paper.scip_noise,
        scip_paper.scip_learning_curves,
        scip_paper.scip_multiplications,
        scip_paper.scip_error_distribution,
        scip_paper.scip_output_and_centre_tap,
    ],
    "mccc-vc": [
        mccc_vc_paper.mccc_vc_cost_surfaces,
        mccc_vc_paper.mccc_vc_steady_state,
        mccc_vc_paper.mccc_vc_noise_cases,
    ],
    "impulses": [impulse_removal.impulse_removal],
    "sparks": [sparks.sparks],
    "nulls": [deep_nulls.deep_nulls],
    "receiver": [raw_captures.raw_captures],
    "frames": [frame_finding.frame_finding],
    "hf": [hf_coded.hf_coded],
    "identify": [identifying.identifying],
    "cancelling": [cancelling.cancelling],
}
