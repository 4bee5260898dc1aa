# SPDX-License-Identifier: GPL-3.0-or-later
"""Each noise model against its characteristic function, which fixes the whole distribution."""

import numpy as np
import pytest
from gnuradio import correntropy
from scipy.signal import welch
from signals import DTYPE, NOISE_MODELS, TYPES, block, noise

LENGTH = 400_000


def draw(kind, model, seed=0):
    return block("impulsive_noise", kind, model, seed).process(np.zeros(LENGTH, DTYPE[kind]))


def assert_distribution(samples, characteristic):
    """Along several directions, since complex noise must be isotropic."""
    for turn in (1, 1j, np.exp(0.8j)) if np.iscomplexobj(samples) else (1,):
        axis = (samples * turn).real.astype(float)
        for t in (0.1, 0.5, 2, 10):
            assert np.mean(np.exp(1j * t * axis)) == pytest.approx(characteristic(t), abs=0.005)


def gaussian(kind, variance, t):
    return np.exp(-variance * t**2 / (4 if kind == "cc" else 2))


@pytest.mark.parametrize(("kind", "mean"), [("ff", -2), ("cc", 3 + 1j)])
def test_bernoulli_gaussian(kind, mean):
    samples = draw(kind, correntropy.bernoulli_gaussian(0.1, 0.2, 50, mean)) - mean
    assert_distribution(
        samples, lambda t: gaussian(kind, 0.1, t) * (0.8 + 0.2 * gaussian(kind, 50, t))
    )


@pytest.mark.parametrize("kind", TYPES)
@pytest.mark.parametrize("index", [0.05, 1, 30])
def test_class_a(kind, index):
    samples = draw(kind, correntropy.class_a(2.2, index, 0.1))
    assert_distribution(
        samples,
        lambda t: gaussian(kind, 0.2, t) * np.exp(index * (gaussian(kind, 2 / index, t) - 1)),
    )


@pytest.mark.parametrize("kind", TYPES)
@pytest.mark.parametrize("alpha", [0.3, 1, 1.5, 1.99, 2])
def test_alpha_stable(kind, alpha):
    samples = draw(kind, correntropy.alpha_stable(alpha, 0.4))
    assert_distribution(samples, lambda t: np.exp(-((0.4 * t) ** alpha)))


def test_the_heaviest_tails_stay_finite():
    assert np.all(np.isfinite(draw("cc", correntropy.alpha_stable(0.1, 1e12))))


@pytest.mark.parametrize("kind", TYPES)
def test_noise_is_white_added_to_the_input_and_set_by_the_seed(kind):
    model = correntropy.bernoulli_gaussian(1, 0)
    x, first = noise(kind, LENGTH), draw(kind, model, 1)
    np.testing.assert_array_equal(block("impulsive_noise", kind, model, 1).process(x), x + first)
    for other in draw(kind, model, 2), np.roll(first, 1):
        assert abs(np.vdot(first, other)) / LENGTH < 0.01


def test_a_refused_model_leaves_the_old_one():
    ours = correntropy.impulsive_noise_ff(correntropy.class_a())
    with pytest.raises(ValueError, match="mean"):
        ours.set_model(correntropy.bernoulli_gaussian(mean=1j))
    assert ours.model() == correntropy.class_a()
    ours.set_model(correntropy.bernoulli_gaussian(0, 0, mean=4))
    np.testing.assert_array_equal(ours.process([1, 2]), [5, 6])


def response_of(name, bandwidth, frequencies):
    """The power gain of a sixth-order Butterworth, or of an ideal low-pass."""
    ratio = abs(frequencies) / bandwidth
    return 1 / (1 + ratio**12) if name == "analogue" else (ratio < 1).astype(float)


@pytest.mark.parametrize("kind", TYPES)
@pytest.mark.parametrize("response", ["digital", "analogue"])
@pytest.mark.parametrize("bandwidth", [0.02, 0.3])
def test_rung_sparks_have_their_power_and_the_filters_spectrum(kind, response, bandwidth):
    samples = draw(kind, correntropy.rung_sparks(0, 0.02, 50, bandwidth, response))
    assert np.mean(abs(samples) ** 2) == pytest.approx(1, rel=0.08)
    frequencies, density = welch(samples, nperseg=2048, return_onesided=False, detrend=False)
    gains = response_of(response, bandwidth, frequencies)
    for low, high in (0, 0.5), (1.4, 1.6):
        band = (abs(frequencies) >= low * bandwidth) & (abs(frequencies) < high * bandwidth)
        ratio = density[band].mean() * gains.mean()
        assert ratio == pytest.approx(gains[band].mean(), rel=0.25, abs=1e-3)


@pytest.mark.parametrize("kind", TYPES)
@pytest.mark.parametrize("jitter", [0, 0.25])
def test_mains_sparks_come_once_a_period(kind, jitter):
    period = 120.37
    samples = draw(kind, correntropy.mains_sparks(0, period, jitter))
    assert np.sum(abs(samples) ** 2) == pytest.approx(1000 * LENGTH / period, rel=0.08)
    phases = (np.flatnonzero(samples) + 1.001) % period
    ringing = 20  # Samples, at the default bandwidth.
    assert phases.max() == pytest.approx(jitter * period + ringing, abs=1)


@pytest.mark.parametrize("kind", TYPES)
def test_noise_bursts_have_their_rate_length_and_variance(kind):
    samples = draw(kind, correntropy.noise_bursts(0, 1e-3, 40, 9))
    lengths = np.diff(np.flatnonzero(np.diff(samples != 0, prepend=False)))[::2]
    assert lengths.min() == np.median(lengths) == 40
    assert len(lengths) == pytest.approx(1e-3 * LENGTH, rel=0.2)
    assert np.mean(abs(samples[samples != 0]) ** 2) == pytest.approx(9, rel=0.05)


@pytest.mark.parametrize("name", NOISE_MODELS)
def test_any_split_and_a_reset_give_the_same_noise(name):
    ours = correntropy.impulsive_noise_cc(getattr(correntropy, name)())
    silence = np.zeros(30_000, np.complex64)
    whole = ours.process(silence)
    ours.reset()
    parts = [ours.process(part) for part in np.array_split(silence, 997)]
    np.testing.assert_array_equal(np.concatenate(parts), whole)
