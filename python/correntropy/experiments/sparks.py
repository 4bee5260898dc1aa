"""Loss against spark rate on raw captures: our blocks beside the stock chain and a clipper."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

import numpy as np

from .._native import auto_receiver_cc, impulse_blanker_cc
from ..scoring import Array, decibels, mean_power
from ..simulation import simulate_raw_link
from ..theory import best_linear_mer
from .outcome import Outcome, Row, panels
from .stock import stock_receiver_outputs

LINKS = {"16-QAM at 25 dB": ("16qam", 25), "QPSK at 15 dB": ("qpsk", 15)}
RATES = (0, 0.001, 0.005, 0.02, 0.1)
HEADLINE_RATE = 0.02

_SYMBOLS, _SETTLING = 12_000, 3000
_ROLLOFF = 0.35
_CLIP_LEVELS = (1.25, 1.75, 2.5)  # Over the RMS without sparks.


def clipped(samples: Array, rms: float) -> Iterator[Array]:
    """Yield the samples with their magnitude limited at each of several levels."""
    for level in _CLIP_LEVELS:
        yield samples / np.maximum(1, np.abs(samples) / (level * rms))


def measure(constellation: str, snr_db: float, rate: float, seed: int) -> dict[str, float]:
    """Return each receiver's loss on one link, and each cleaner's error over the signal, in dB."""
    rng = np.random.default_rng([seed, 2])
    sps = rng.uniform(3, 9)
    delays = np.append(0, rng.uniform(0.3, 3, 2))
    gains = np.append(1, np.exp(2j * np.pi * rng.random(2)) * [0.3, 0.15])
    link, quiet = (
        simulate_raw_link(
            constellation, _SYMBOLS, sps=sps, snr_db=snr_db, spark_rate=each, seed=seed,
            frequency=1e-4, clock_error=2e-4, delays=delays, gains=gains,
        )
        for each in (rate, 0)
    )  # fmt: skip
    ideal = best_linear_mer(delays, gains, _ROLLOFF, snr_db)
    power = mean_power(quiet.samples)

    def loss(outputs: Iterable[Array]) -> float:
        scores = (link.score(each, _SETTLING, _SYMBOLS - 100, fit_gain=True) for each in outputs)
        # An output that has nothing of the signal has lost all that there was.
        return ideal - max(0, *(score.mer for score in scores))

    def stock(samples: Array) -> Iterator[Array]:
        return stock_receiver_outputs(samples / power**0.5, link.points, sps, _ROLLOFF)

    def error(samples: Array) -> float:
        return decibels(mean_power(samples - quiet.samples) / power) if rate else np.nan

    receiver, blanker = auto_receiver_cc(constellation, sps, 1), impulse_blanker_cc()
    blanked = np.append(blanker.process(link.samples), blanker.flush())[blanker.delay() :]
    clips = list(clipped(link.samples, power**0.5))
    return {
        "Stock": loss(stock(link.samples)),
        "Stock behind the best clipper": min(loss(stock(each)) for each in clips),
        "Stock behind impulse_blanker": loss(stock(blanked)),
        "auto_receiver": loss([np.append(receiver.process(link.samples), receiver.flush())]),
        "Untouched": error(link.samples),
        "The best clipper": min(map(error, clips)),
        "impulse_blanker": error(blanked),
    }


def sparks(trials: int) -> Outcome:
    """The medians over links, at each rate."""
    title = "Rung sparks on raw captures, each with 25 dB more energy than a symbol"
    figure, (*receiving, cleaning) = panels(title, columns=len(LINKS) + 1)
    rows = []
    for axes, (link, (constellation, snr_db)) in zip(receiving, LINKS.items(), strict=True):
        runs = [[measure(constellation, snr_db, r, seed) for seed in range(trials)] for r in RATES]
        for place, name in enumerate(runs[0][0]):
            medians = [float(np.median([run[name] for run in at_rate])) for at_rate in runs]
            is_loss = place < 4
            if is_loss or axes is receiving[0]:
                style = {"marker": "sD^osD^"[place], "color": f"C{place % 4}", "label": name}
                (axes if is_loss else cleaning).plot(medians, **style)
                what = "dB lost" if is_loss else "Error over the signal in dB"
                at = medians[RATES.index(HEADLINE_RATE)]
                rows.append(Row(f"{what}, {link}, {HEADLINE_RATE:.0%} sparks, {name}", f"{at:.1f}"))
        axes.set(title=link, ylabel="dB lost against an ideal linear receiver")
    cleaning.set(title=f"The samples of {next(iter(LINKS))}", ylabel="Error over the signal (dB)")
    for axes in (*receiving, cleaning):
        axes.set_xticks(range(len(RATES)), [f"{100 * rate:g}" for rate in RATES])
        axes.set(xlabel="Sparks in 100 symbols")
    receiving[-1].legend(fontsize="small")
    cleaning.legend(fontsize="small")
    return Outcome(figure, rows)
