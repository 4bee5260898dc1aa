# SPDX-License-Identifier: GPL-3.0-or-later
"""What is timed: each block with a signal that it converges on."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from gnuradio import correntropy
from gnuradio.correntropy.simulation import simulate_link, white_noise
from timing import Samples

KINDS = {"ff": "real", "cc": "complex"}
CONSTELLATIONS = {"ff": "4pam", "cc": "16qam"}
DTYPES = {"ff": np.float32, "cc": np.complex64}
CHANNEL = (0.15, 0.97, -0.2)


@cache
def received(constellation: str, length: int, sps: int = 1, impulse_rate: float = 0) -> Samples:
    link = simulate_link(constellation, length // sps, channel=CHANNEL, impulse_rate=impulse_rate)
    samples = np.repeat(link.received, sps)
    samples += 0.01 * noise("cc" if np.iscomplexobj(samples) else "ff", len(samples))
    return samples


@cache
def noise(kind: str, length: int, seed: int = 1) -> Samples:
    return white_noise(np.random.default_rng(seed), length, kind == "cc").astype(DTYPES[kind])


@cache
def echo(kind: str, length: int) -> Samples:
    wanted = np.convolve(noise(kind, length), CHANNEL)[:length] + 0.03 * noise(kind, length, 2)
    return np.asarray(wanted, DTYPES[kind])


@dataclass(frozen=True)
class Case:
    block: str
    rule: str = ""
    update_every: int = 1
    feedback_taps: int = 0
    signal: str = "locked"
    """For auto_equalizer, also "3% impulses" or "searching in noise"."""

    def __str__(self) -> str:
        parts = [self.block, self.rule or self.signal]
        parts += [f"update_every={self.update_every}"] * (self.update_every > 1)
        parts += [f"feedback_taps={self.feedback_taps}"] * (self.feedback_taps > 0)
        return ", ".join(parts)

    def make(self, kind: str, taps: int, sps: int = 1, constellation: str = "") -> Any:
        options: dict[str, Any] = {"num_taps": taps}
        if self.block != "adaptive_filter":
            options.update(constellation=constellation or CONSTELLATIONS[kind], sps=sps)
        if self.rule:
            options.update(rule=getattr(correntropy, self.rule)(), update_every=self.update_every)
        if self.feedback_taps:
            options.update(feedback_taps=self.feedback_taps)
        return getattr(correntropy, f"{self.block}_{kind}")(**options)

    def inputs(self, kind: str, length: int, sps: int = 1) -> list[Samples]:
        if self.block == "adaptive_filter":
            return [noise(kind, length), echo(kind, length)]
        if self.signal == "searching in noise":
            return [noise(kind, length)]
        impulse_rate = 0.03 if self.signal == "3% impulses" else 0
        return [received(CONSTELLATIONS[kind], length, sps, impulse_rate)]


SCIP = Case("equalizer", "scip")
HELD_SCIP = Case("equalizer", "scip", 32)
AUTO = Case("auto_equalizer")
AUTO_WITH_IMPULSES = Case("auto_equalizer", signal="3% impulses")
AUTO_SEARCHING = Case("auto_equalizer", signal="searching in noise")
DEFAULT_FILTER = Case("adaptive_filter", "mccc_vc_kalman")

_RULES = [getattr(correntropy, name)() for name in correntropy.rule_names()]
EVERY_CASE = [
    *(Case("equalizer", rule.name) for rule in _RULES if rule.equalizes),
    HELD_SCIP,
    Case("equalizer", "mccc_vc_nlms", feedback_taps=4),
    *(Case("adaptive_filter", rule.name) for rule in _RULES if not rule.blind),
    Case("adaptive_filter", "mccc_vc_nlms", 32),
    AUTO,
    AUTO_WITH_IMPULSES,
    AUTO_SEARCHING,
]
