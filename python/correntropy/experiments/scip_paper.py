"""The experiments of "Simplified Blind Algorithms based on Cross-Information Potential"."""

from __future__ import annotations

from typing import Any

import numpy as np

from .._native import cip, cma, equalizer_ff, mscd, scip
from ..scoring import Array, decibels, mean_power
from ..simulation import Link, published_link
from ..theory import taps_mse
from .outcome import Outcome, Row, panels

SYMBOLS = 20_000
NUM_TAPS = 11
STEP_SIZE, KERNEL_WIDTH, WINDOW = 0.005, 0.6, 20

_READ_EVERY = 100
_SETTLED_READINGS = 20


def _run(rule: Any, link: Link) -> tuple[Array, Array]:
    """Return the output, and the taps after every `_READ_EVERY` symbols."""
    block = equalizer_ff(link.points, rule, NUM_TAPS)
    steps = [(block.process(x), block.taps()) for x in link.received.reshape(-1, _READ_EVERY)]
    outputs, taps = zip(*steps, strict=True)
    return np.concatenate(outputs), np.array(taps)


def learning_curve(rule: Any, trials: int, impulse_rate: float = 0.03) -> Array:
    """Return the taps' mean squared error on the published link, averaged over trials, in dB."""

    def errors(link: Link) -> list[float]:
        power = mean_power(link.points)
        history = _run(rule, link)[1]
        return [taps_mse(taps, link.channel, link.noise_variance, power) for taps in history]

    curves = [errors(published_link(SYMBOLS, seed, impulse_rate)) for seed in range(trials)]
    return np.asarray(decibels(np.mean(curves, axis=0)))


def _settled(curve: Array) -> str:
    return f"{curve[-_SETTLED_READINGS:].mean():.1f} dB"


def scip_noise(_: int) -> Outcome:
    """Figure 2: a sample of the impulsive noise."""
    link = published_link(2000)
    figure, (axes,) = panels("Impulsive noise: variance 50 on 3% of samples, over 0.001")
    axes.plot(link.received - np.convolve(link.sent, link.channel)[: len(link.sent)], linewidth=0.8)
    axes.set(xlabel="Sample", ylabel="Noise")
    return Outcome(figure)


def scip_learning_curves(trials: int) -> Outcome:
    """Figure 3. CMA and MSCD have each other's printed steps, since CMA diverges at its own."""
    published = scip(STEP_SIZE, KERNEL_WIDTH)
    cases = [
        ("SCIP", published, 0.03, "-27 dB"),
        ("CIP", cip(STEP_SIZE, KERNEL_WIDTH, WINDOW), 0.03, "-27.5 dB"),
        ("CMA", cma(1e-5), 0.03, "above -7 dB"),
        ("MSCD", mscd(0.01, 2.8, WINDOW, 10), 0.03, ""),
        ("SCIP, impulse rate 0.003", published, 0.003, ""),
    ]
    figure, (axes,) = panels("Learning curves on the published link")
    rows = []
    for name, rule, impulse_rate, claim in cases:
        curve = learning_curve(rule, trials, impulse_rate)
        axes.plot(_READ_EVERY * np.arange(1, len(curve) + 1), curve, label=name)
        rows.append(Row(f"Final MSE, {name}", _settled(curve), claim))
    floor = decibels(published_link(1).wiener(NUM_TAPS).mse)
    axes.axhline(floor, color="black", linestyle=":", label="Best possible taps")
    axes.set(xlabel="Symbol", ylabel="MSE of the taps without impulses (dB)")
    axes.legend(loc="right", bbox_to_anchor=(1, 0.4), ncols=2, fontsize="small")
    return Outcome(figure, [*rows, Row("MSE of the best 11 taps", f"{floor:.1f} dB")])


def scip_multiplications(_: int) -> Outcome:
    """Figure 4: the paper's count of multiplications a symbol, for M = 4 points."""
    windows, each_output = np.arange(1, 51), 3 * 4
    figure, (axes,) = panels("Multiplications a symbol, as the paper counts them")
    axes.plot(windows, each_output * windows, label="CIP, summed afresh: 3MN")
    axes.plot(windows, np.full(len(windows), each_output), label="SCIP: 3M")
    axes.set(xlabel="Window N", ylabel="Multiplications")
    axes.legend()
    return Outcome(figure)


def scip_error_distribution(trials: int) -> Outcome:
    """Figure 5: the error once settled, adapting on the last 1, 2 and 3 outputs."""
    figure, (axes,) = panels("Error distribution after convergence")
    edges, rows = np.linspace(-0.5, 0.5, 101), []
    for outputs, style in (1, "-"), (2, "--"), (3, ":"):
        errors = []
        for seed in range(trials):
            link = published_link(SYMBOLS, seed)
            output = _run(cip(STEP_SIZE, KERNEL_WIDTH, outputs), link)[0]
            delay = link.score(output, SYMBOLS // 2).delay
            errors.append((output - np.roll(link.sent, delay))[SYMBOLS // 2 :])
        name = f"last {outputs} outputs" if outputs > 1 else "last output (SCIP)"
        density = np.histogram(errors, edges)[0] / (np.size(errors) * np.diff(edges))
        axes.plot((edges[1:] + edges[:-1]) / 2, density, style, label=f"On the {name}")
        median = f"{np.median(np.abs(errors)):.4f}"
        rows.append(Row(f"Median error, adapting on the {name}", median, "alike"))
    axes.set(xlabel="Output less sent symbol", ylabel="Probability density")
    axes.legend()
    return Outcome(figure, rows)


def scip_output_and_centre_tap(_: int) -> Outcome:
    """Figure 6: one run of SCIP."""
    link = published_link(SYMBOLS)
    output, taps = _run(scip(STEP_SIZE, KERNEL_WIDTH), link)
    centre = taps[:, NUM_TAPS // 2]
    figure, (top, bottom) = panels("SCIP's output and centre tap", rows=2, sharex=True)
    top.plot(output, ".", markersize=1)
    top.set(ylabel="Output", ylim=(-10, 10))
    bottom.plot(_READ_EVERY * np.arange(1, len(centre) + 1), centre)
    bottom.set(xlabel="Symbol", ylabel="Centre tap")
    settled = centre[len(centre) // 2 :]
    rows = [
        Row("Settled centre tap", f"{settled.mean():.3f} +- {settled.std():.3f}", "undisturbed"),
        Row("SER of SCIP's output", f"{link.score(output, SYMBOLS // 2).ser:.1%}"),
    ]
    return Outcome(figure, rows)
