# SPDX-License-Identifier: GPL-3.0-or-later
"""Each noise model against its characteristic function, which fixes the whole distribution."""

import numpy as np
import pytest
from gnuradio import correntropy
from signals import DTYPE, TYPES, block, noise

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
