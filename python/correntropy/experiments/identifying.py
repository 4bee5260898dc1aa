"""How often `identify` is right about a raw capture with echoes and sparks."""

from __future__ import annotations

import numpy as np

from ..identification import identify
from ..simulation import simulate_raw_link
from .outcome import Outcome, Row, panels

SNRS_DB = {"bpsk": 8, "qpsk": 11, "8psk": 16, "16qam": 19, "64qam": 26}
_SYMBOLS = 16_000
_RATE_TOLERANCE, _CENTRE_TOLERANCE = 5e-4, 0.01  # In symbol rates.


def errors(constellation: str, seed: int) -> tuple[float, float] | None:
    """Return the errors in symbol rate and roll-off on a random capture; None if it is wrong."""
    rng = np.random.default_rng([seed, list(SNRS_DB).index(constellation)])
    sps, rolloff = rng.uniform(4, 20), rng.uniform(0.2, 0.5)
    frequency = rng.uniform(-1, 1) * (0.45 * sps - 0.75)
    link = simulate_raw_link(
        constellation,
        _SYMBOLS,
        sps=sps,
        snr_db=SNRS_DB[constellation],
        spark_rate=0.01,
        seed=seed,
        rolloff=rolloff,
        delays=np.append(0, rng.uniform(0.3, 3, 2)),
        gains=[1, 0.3, 0.15] * np.exp(2j * np.pi * rng.random(3)),
        frequency=frequency,
    )
    signals = identify(link.samples, sps).signals
    if not signals or (found := signals[0]).constellation != constellation:
        return None
    rate_error = abs((found.symbol_rate or 0) - 1)
    if rate_error > _RATE_TOLERANCE or abs(found.frequency - frequency) > _CENTRE_TOLERANCE:
        return None
    return rate_error, abs((found.rolloff or 0) - rolloff)


def identifying(trials: int) -> Outcome:
    """The share of the captures that is named rightly, and the errors on those."""
    figure, (axes,) = panels("identify on captures with echoes and sparks")
    rows = []
    for name, snr_db in SNRS_DB.items():
        right = [each for seed in range(trials) if (each := errors(name, seed))]
        measured = f"{len(right)} of {trials}"
        if right:
            rates, rolloffs = np.transpose(right)
            axes.plot(1e6 * rates, rolloffs, "o", alpha=0.6, label=f"{name}: {measured}")
            measured += f"; rate within {1e6 * rates.max():.1f} ppm, roll-off {rolloffs.max():.2f}"
        rows.append(Row(f"Identified, {name} at {snr_db} dB", measured))
    axes.set(xlabel="Error in the symbol rate, ppm", ylabel="Error in the roll-off")
    axes.legend()
    return Outcome(figure, rows)
