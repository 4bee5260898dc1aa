"""Symbol errors on channels with a null: `auto_equalizer` beside the best linear equalizer."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from .._native import auto_equalizer_cc
from ..simulation import simulate_link
from .outcome import Outcome, Row, panels

_SYMBOLS, _SETTLING = 25_000, 5000
_STEPS_DB = (-4, -2, 0, 2)
_PROAKIS_B = (0.407, 0.815, 0.407)


class Case(NamedTuple):
    constellation: str
    channel: tuple[complex, ...]
    snr_db: float
    impulse_rate: float = 0


CASES = {
    "QPSK, Proakis B": Case("qpsk", _PROAKIS_B, 14),
    "16-QAM, Proakis B": Case("16qam", _PROAKIS_B, 22),
    "QPSK, Proakis C": Case("qpsk", (0.227, 0.46, 0.688, 0.46, 0.227), 18),
    "16-QAM, two equal paths": Case("16qam", (0.707, 0, 0, 0.707j), 20),
    "QPSK, Proakis B, 3% impulses": Case("qpsk", _PROAKIS_B, 20, 0.03),
    "16-QAM, two equal paths, 2% impulses": Case("16qam", (0.707, 0, 0, 0.707j), 24, 0.02),
}

_DENSE = (("16apsk", 25), ("32qam", 27), ("64qam", 30), ("256qam", 36))
LOCKING = {name: case for name, case in CASES.items() if not case.impulse_rate} | {
    f"{name}, Proakis B": Case(name, _PROAKIS_B, snr_db) for name, snr_db in _DENSE
}


def first_lock(case: Case, seed: int) -> float:
    """Return the symbol from which the output is locked; infinity if it never is."""
    name, channel, snr_db, _ = case
    link = simulate_link(name, _SYMBOLS, snr_db=snr_db, channel=channel, seed=seed)
    block = auto_equalizer_cc(name)
    for part in np.array_split(link.impaired(frequency=1e-3), 25):
        block.process(part)
        if (place := block.first_lock()) is not None:
            return place
    return np.inf


def error_rates(case: Case, snr_db: float, seed: int) -> tuple[float, float]:
    """Return our SER, blind and with a carrier offset, and that of the Wiener equalizer."""
    link = simulate_link(
        case.constellation,
        _SYMBOLS,
        snr_db=snr_db,
        impulse_rate=case.impulse_rate,
        channel=case.channel,
        seed=seed,
    )
    block = auto_equalizer_cc(case.constellation)
    ours = np.concatenate([block.process(link.impaired(frequency=1e-3)), block.flush()])
    stop = _SYMBOLS - 100
    return (
        link.score(ours, _SETTLING, stop).ser,
        link.score(link.wiener_output(), _SETTLING, stop).ser,
    )


def deep_nulls(trials: int) -> Outcome:
    """SER against SNR for each case, and the time to lock."""
    title = "Deep nulls: auto_equalizer (solid), and the Wiener equalizer told the channel (dashed)"
    figure, (axes,) = panels(title)
    figure.set_size_inches(10, 4.5)
    rows = []
    for place, (name, case) in enumerate(CASES.items()):
        snrs = [case.snr_db + step for step in _STEPS_DB]
        runs = [[error_rates(case, snr_db, seed) for snr_db in snrs] for seed in range(trials)]
        ours, linear = np.mean(runs, axis=0).T
        # A point with no errors has no place on a logarithmic axis.
        axes.plot(snrs, np.where(ours > 0, ours, np.nan), "o-", color=f"C{place}", label=name)
        axes.plot(snrs, linear, "--", color=f"C{place}")
        at = _STEPS_DB.index(0)
        rates = f"{ours[at]:.1e}; Wiener, {linear[at]:.1e}"
        rows.append(Row(f"SER, {name}, {case.snr_db} dB", rates))
    for name, case in LOCKING.items():
        places = [first_lock(case, seed) for seed in range(trials)]
        median, most = np.quantile(places, [0.5, 0.9], method="inverted_cdf")
        measured = f"{median:.0f}; nine in ten, {most:.0f}"
        rows.append(Row(f"First locked symbol, {name}, {case.snr_db} dB", measured))
    axes.set(xlabel="SNR (dB)", ylabel="Symbol error rate", yscale="log")
    axes.legend(loc="center left", bbox_to_anchor=(1, 0.5))
    return Outcome(figure, rows)
