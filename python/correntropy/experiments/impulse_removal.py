"""Symbol errors under impulses: `auto_equalizer` beside the alternatives."""

from __future__ import annotations

import numpy as np

from .._native import auto_equalizer_cc, equalizer_cc, impulse_blanker_cc, scip
from ..scoring import Array
from ..simulation import REFERENCE_TAPS, Link, simulate_link
from .outcome import Outcome, Row, panels
from .stock import stock_outputs

CONSTELLATION = "16qam"
SNR_DB, IMPULSE_RATE = 30, 0.03

_SYMBOLS, _SETTLING = 30_000, 10_000
_SNRS_DB = (15, 20, 25, SNR_DB, 35)
_IMPULSE_RATES = (0.001, 0.003, 0.01, IMPULSE_RATE, 0.1)


def _error_rates(link: Link) -> dict[str, list[float]]:
    """Return each receiver's SER at each of its settings."""
    x, points = link.received, link.points

    def stock(samples: Array) -> list[float]:
        outputs = stock_outputs(samples, points, REFERENCE_TAPS)
        return [link.score(output, _SETTLING, fit_gain=True).ser for output in outputs]

    def only(output: Array) -> list[float]:
        return [link.score(output, _SETTLING).ser]

    blanker = impulse_blanker_cc()
    blanked = blanker.process(np.pad(x, (0, blanker.delay())))[blanker.delay() :]
    return {
        "Stock": stock(x),
        "Stock behind a blanker": stock(blanked),
        "SCIP": only(equalizer_cc(points, scip(), REFERENCE_TAPS).process(x)),
        "Wiener, told the channel": only(link.wiener_output()),
        "auto_equalizer": only(auto_equalizer_cc(points, REFERENCE_TAPS).process(x)),
    }


def mean_error_rates(snr_db: float, impulse_rate: float, trials: int) -> dict[str, float]:
    """Return each receiver's SER over random channels, at the setting that is best overall."""
    links = (
        simulate_link(CONSTELLATION, _SYMBOLS, snr_db=snr_db, impulse_rate=impulse_rate, seed=seed)
        for seed in range(trials)
    )
    runs = [_error_rates(link) for link in links]
    return {name: float(np.mean([run[name] for run in runs], axis=0).min()) for name in runs[0]}


def impulse_removal(trials: int) -> Outcome:
    """SER against SNR and against impulse rate."""
    by_snr = [(snr_db, IMPULSE_RATE) for snr_db in _SNRS_DB]
    by_rate = [(SNR_DB, impulse_rate) for impulse_rate in _IMPULSE_RATES]
    rates = {point: mean_error_rates(*point, trials) for point in {*by_snr, *by_rate}}

    title = "16-QAM on random five-path channels, with impulses 10 dB above the signal"
    figure, (left, right) = panels(title, columns=2, sharey=True)
    middle = rates[SNR_DB, IMPULSE_RATE]
    for name, marker in zip(middle, "sD^vo", strict=True):
        # A point with no errors has no place on a logarithmic axis.
        for axes, swept, points in (left, _SNRS_DB, by_snr), (right, _IMPULSE_RATES, by_rate):
            axes.plot(
                swept, [rates[at][name] or np.nan for at in points], marker=marker, label=name
            )
    left.set(xlabel=f"SNR (dB), with impulses on {IMPULSE_RATE:.0%} of samples", yscale="log")
    left.set(ylabel="Symbol error rate")
    right.set(xlabel=f"Share of samples hit, at {SNR_DB} dB SNR", xscale="log")
    left.legend(fontsize="small", loc="lower left")
    left.set_xticks(_SNRS_DB)
    where = f"SER at {SNR_DB} dB and {IMPULSE_RATE:.0%} impulses"
    return Outcome(figure, [Row(f"{where}, {name}", f"{ser:.1e}") for name, ser in middle.items()])
