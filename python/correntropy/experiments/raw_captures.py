"""What `auto_receiver` loses on raw captures, against a receiver that is told everything."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from .._native import auto_receiver_cc
from ..scoring import Array
from ..simulation import simulate_raw_link
from ..theory import best_linear_mer
from .outcome import Outcome, Row, panels

_SYMBOLS, _SETTLING = 16_000, 2000


@dataclass(frozen=True)
class Case:
    """A family of links. Each has two echoes, the second at half the first's amplitude."""

    constellation: str
    snr_db: float
    rolloff: float = 0.35
    echo: float = 0.3
    delays: tuple[float, float] = (0.3, 3)
    sweep: float = 0
    tone: float = 0
    """The amplitude of a carrier in the band, over the signal's RMS."""
    phase_noise: float = 0
    """Radians by which the phase walks in a symbol."""


_QAM = Case("16qam", 25)
CASES = {
    "16-QAM, 25 dB": _QAM,
    "256-QAM, 38 dB, roll-off 0.15": Case("256qam", 38, rolloff=0.15),
    "8-PSK, 18 dB, roll-off 0.05": Case("8psk", 18, rolloff=0.05),
    "OQPSK, 15 dB": Case("oqpsk", 15, rolloff=0.6),
    "QPSK, 15 dB, an echo of 0.8": Case("qpsk", 15, rolloff=0.2, echo=0.8),
    "16-QAM, echoes at 10 to 30 symbols": replace(_QAM, delays=(10, 30)),
    "16-QAM, a carrier at +3 dB in the band": replace(_QAM, tone=2**0.5),
    "16-QAM, 20 dB, phase noise of 0.02 rad": Case("16qam", 20, phase_noise=0.02),
    "BPSK, 10 dB, a sweep of 7e-5": Case("bpsk", 10, sweep=7e-5),
    "BPSK, -1 dB": Case("bpsk", -1),
    "QPSK, 2 dB": Case("qpsk", 2),
    "16-QAM, 10 dB": Case("16qam", 10),
}


def _phasors(cycles: Array) -> Array:
    return np.asarray(np.exp(2j * np.pi * cycles))


def loss(case: Case, seed: int) -> float:
    """Return the dB lost on one link with a random rate, clock, carrier and pair of echoes."""
    rng = np.random.default_rng([seed, 1])
    sps = rng.uniform(3, 9)
    delays = np.append(0, rng.uniform(*case.delays, 2))
    gains = np.append(1, case.echo * _phasors(rng.random(2)) / [1, 2])
    frequency = rng.uniform(-0.45, 0.45)
    link = simulate_raw_link(
        case.constellation,
        _SYMBOLS,
        sps=sps,
        snr_db=case.snr_db,
        seed=seed,
        frequency=frequency,
        rolloff=case.rolloff,
        clock_error=rng.uniform(-5e-3, 5e-3),
        sweep=case.sweep,
        delays=delays,
        gains=gains,
    )
    times = np.arange(len(link.samples)) / sps
    walk = np.cumsum(rng.normal(0, case.phase_noise / sps**0.5, len(times)))
    tone = case.tone * _phasors((frequency + rng.uniform(-0.4, 0.4)) * times)
    receiver = auto_receiver_cc(case.constellation, sps, 1, rolloff=case.rolloff)
    samples = link.samples * np.exp(1j * walk) + tone
    output = np.concatenate([receiver.process(samples), receiver.flush()])
    ideal = best_linear_mer(delays, gains, case.rolloff, case.snr_db)
    return ideal - link.score(output, _SETTLING, _SYMBOLS - 100, fit_gain=True).mer


def raw_captures(trials: int) -> Outcome:
    """The loss on each link of each case."""
    figure, (axes,) = panels("auto_receiver against an ideal linear receiver")
    rows = []
    for place, (name, case) in enumerate(CASES.items()):
        losses = [loss(case, seed) for seed in range(trials)]
        axes.plot(losses, [place] * trials, "o", color="C0", alpha=0.4)
        median, most = np.quantile(losses, [0.5, 0.9], method="inverted_cdf")
        rows.append(Row(f"dB lost, {name}", f"{median:.2f}; nine in ten, {most:.2f}"))
    axes.set_yticks(range(len(CASES)), CASES)
    axes.set(xlabel="dB lost on each link", ylim=(len(CASES), -1))
    return Outcome(figure, rows)
