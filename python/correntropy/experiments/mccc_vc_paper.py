"""The experiments of "Complex Correntropy with Variable Center"."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from .. import theory
from .._native import (
    adaptive_filter_cc,
    lms,
    mccc,
    mccc_vc,
    mccc_vc_kalman,
    mccc_vc_nlms,
    mccc_vc_rls,
    mckrsl,
)
from ..scoring import Array, decibels
from ..simulation import white_noise
from .outcome import Outcome, Row, panels

SAMPLES = 30_000
NUM_TAPS = 10
INPUT_POWER = 2
NOISE_MEAN = 3 + 3j

_READ_EVERY = 250
_SETTLED_READINGS = 12

Noise = Callable[[np.random.Generator, int], Array]

# Each draws one axis of the paper's noise cases 1 to 4, before it is divided by sqrt(2).
BACKGROUNDS: dict[str, Noise] = {
    "Gaussian": lambda rng, count: rng.normal(size=count),
    "binary": lambda rng, count: rng.choice([-1.0, 1.0], count),
    "uniform": lambda rng, count: rng.uniform(-1, 1, count),
    "sine": lambda rng, count: np.sin(rng.uniform(0, 2 * np.pi, count)),
}


def paper_noise(background: str, variance: float = 1, outlier_rate: float = 0) -> Noise:
    """Return noise about 3 + 3j, of which a share is replaced by outliers of variance 200."""

    def draw(rng: np.random.Generator, count: int) -> Array:
        axes = BACKGROUNDS[background](rng, 2 * count).view(complex)
        outliers = np.sqrt(200) * white_noise(rng, count, is_complex=True)
        ordinary = NOISE_MEAN + np.sqrt(variance / 2) * axes
        return np.where(rng.random(count) < outlier_rate, outliers, ordinary)

    return draw


def weight_error_curve(rule: Any, noise: Noise, trials: int) -> Array:
    """Identify random systems, and return the mean weight-error power as it falls, in dB."""

    def errors(rng: np.random.Generator) -> list[float]:
        system = np.sqrt(0.2) * white_noise(rng, NUM_TAPS, is_complex=True)
        x = np.sqrt(INPUT_POWER) * white_noise(rng, SAMPLES, is_complex=True)
        d = np.convolve(x, system)[:SAMPLES] + noise(rng, SAMPLES)
        block, powers = adaptive_filter_cc(NUM_TAPS, rule), []
        for part in np.stack([x, d], dtype=np.complex64).reshape(2, -1, _READ_EVERY).swapaxes(0, 1):
            block.process(*part)
            powers.append(np.sum(np.abs(block.taps() - system) ** 2))
        return powers

    curves = [errors(np.random.default_rng(seed)) for seed in range(trials)]
    return np.asarray(decibels(np.mean(curves, axis=0)))


def simulated_emse(noise: Noise, step_size: float, trials: int) -> float:
    """Return MCCC-VC's settled EMSE in dB, with the mean centre that the theory assumes."""
    # The paper's own width step has not settled the width by the end of a run.
    rule = mccc_vc(step_size, 5, width_step=8e-3, window=100, centre="mean")
    curve = weight_error_curve(rule, noise, trials)
    return float(curve[-len(curve) // 3 :].mean() + decibels(INPUT_POWER))


def predicted_emse(noise: Noise, step_size: float, *, as_printed: bool = False) -> float:
    """Return what the theory gives for `simulated_emse`."""
    samples, trace = noise(np.random.default_rng(0), 100_000), NUM_TAPS * INPUT_POWER
    emse = theory.steady_state_emse(samples, step_size, trace, as_printed=as_printed)
    return float(decibels(emse))


def mccc_vc_cost_surfaces(_: int) -> Outcome:
    """Figure 1: the costs for one tap of 5 + 5j, in noise of mean 6 + 6j."""
    rng, system, mean, width = np.random.default_rng(0), 5 + 5j, 6 + 6j, 2.0
    x = np.sqrt(INPUT_POWER) * white_noise(rng, 4000, is_complex=True)
    d = system * x + mean + white_noise(rng, len(x), is_complex=True)
    axis = np.linspace(-7, 17, 49)
    taps = axis + 1j * axis[:, None]
    peak = theory.correntropy([0j], width)

    figure, both = panels("Cost against the one tap; the cross is the true system", columns=2)
    rows = []
    cases = ("MCCC-VC", mean, "at the system"), ("MCCC", 0, "elsewhere")
    for axes, (name, centre, claim) in zip(both, cases, strict=True):
        cost = np.array([peak - theory.correntropy(d - w * x, width, centre) for w in taps.flat])
        figure.colorbar(axes.contourf(axis, axis, cost.reshape(taps.shape), 20), ax=axes)
        axes.plot(system.real, system.imag, "rx")
        axes.set(title=name, xlabel="Real part", ylabel="Imaginary part", aspect="equal")
        distance = abs(taps.flat[cost.argmin()] - system)
        rows.append(Row(f"{name}'s least cost, distance from the system", f"{distance:.1f}", claim))
    return Outcome(figure, rows)


def mccc_vc_steady_state(trials: int) -> Outcome:
    """Figures 2 to 5: theory against simulation."""
    figure, axes = panels("Steady-state EMSE of MCCC-VC", rows=2, columns=2)
    # Each point is its place on the axis, the noise variance and the step size.
    sweeps: dict[str, list[tuple[float, float, float]]] = {
        "Noise variance (step 0.002)": [(v, v, 0.002) for v in (0.6, 0.8, 1, 1.2, 1.4)],
        "Step size (noise variance 1)": [(s, 1, s) for s in (0.001, 0.002, 0.003, 0.004, 0.005)],
    }
    rows, panel = [], iter(axes)
    for background in "Gaussian", "binary":
        gaps = []
        for label, points in sweeps.items():
            cases = [(paper_noise(background, variance), step) for _, variance, step in points]
            simulated = np.array([simulated_emse(*case, trials) for case in cases])
            corrected = np.array([predicted_emse(*case) for case in cases])
            printed = np.array([predicted_emse(*case, as_printed=True) for case in cases])
            swept, plot = [point[0] for point in points], next(panel)
            plot.plot(swept, printed, "--", label="Equation (50) as printed")
            plot.plot(swept, corrected, label="Corrected theory")
            plot.plot(swept, simulated, "ko", label="Simulated")
            plot.set(title=f"{background.title()} noise", xlabel=label, ylabel="EMSE (dB)")
            plot.locator_params("x", nbins=5)
            gaps.append([corrected - simulated, printed - simulated])
        for name, gap, claim in zip(
            ("Corrected", "Printed"), np.hstack(gaps), ("", "a close match"), strict=True
        ):
            spread = f"{gap.min():+.1f} to {gap.max():+.1f} dB"
            rows.append(Row(f"{name} EMSE less simulated, {background} noise", spread, claim))
    axes[0].legend()
    return Outcome(figure, rows)


def mccc_vc_noise_cases(trials: int) -> Outcome:
    """Figures 6 to 9, with the settings of Table 1, and beside them our scale-free forms."""
    rules = {
        "LMS": lms(4.8e-4),
        "MCCC": mccc(1e-3, 5),
        "MCKRSL": mckrsl(1.8e-4, 5, 3),
        "MCCC-VC": mccc_vc(4.8e-4, 5, 4e-4, 100),
        "mccc_vc_nlms()": mccc_vc_nlms(),
        "mccc_vc_rls(1)": mccc_vc_rls(1),
        "mccc_vc_kalman()": mccc_vc_kalman(),
    }
    figure, axes = panels("Noise of mean 3 + 3j with 5% outliers", rows=2, columns=2, sharey=True)
    finals: dict[str, list[str]] = {name: [] for name in rules}
    for case, (plot, background) in enumerate(zip(axes, BACKGROUNDS, strict=True), 1):
        for name, rule in rules.items():
            curve = weight_error_curve(rule, paper_noise(background, outlier_rate=0.05), trials)
            plot.plot(_READ_EVERY * np.arange(1, len(curve) + 1), curve, label=name)
            finals[name].append(f"{curve[-_SETTLED_READINGS:].mean():.1f}")
        plot.set(title=f"Case {case}: {background}", xlabel="Sample", ylabel="Weight error (dB)")
    axes[0].legend(ncols=3, fontsize="small")
    claims = {"MCCC-VC": "below MCCC and MCKRSL"}
    rows = [
        Row(f"Weight error in cases 1 to 4, {name}", f"{', '.join(each)} dB", claims.get(name, ""))
        for name, each in finals.items()
    ]
    return Outcome(figure, rows)
