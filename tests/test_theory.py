import numpy as np
import pytest
from gnuradio.correntropy import theory
from gnuradio.correntropy.scoring import decibels
from gnuradio.correntropy.simulation import simulate_link, white_noise

H1 = [0.26, 0.93, 0.26]
RNG = np.random.default_rng(0)
GAUSSIAN = 3 + 3j + white_noise(RNG, 200_000, is_complex=True)
BINARY = 3 + 3j + np.array([1 + 1j, 1 - 1j, -1 + 1j, -1 - 1j]) / np.sqrt(2)


def test_wiener_floor_of_the_published_link():
    best = theory.wiener_equalizer(H1, 0.001, num_taps=11, symbol_power=5)
    assert best.delay == 6
    assert decibels(best.mse) == pytest.approx(-26.9, abs=0.05)
    assert theory.taps_mse(best.taps, H1, 0.001, 5) == pytest.approx(best.mse)


@pytest.mark.parametrize("constellation", ["4pam", "16qam"])
def test_wiener_mer_is_what_its_taps_give(constellation):
    link = simulate_link(constellation, 20_000, snr_db=20, seed=3)
    result = link.score(link.wiener_output(), 100)
    assert result.delay == link.wiener().delay
    assert result.mer == pytest.approx(link.wiener().mer, abs=0.2)


@pytest.mark.parametrize(
    ("noise", "squared_width"), [(GAUSSIAN, 0.5), (BINARY, 0.8903), (GAUSSIAN.real, 0.5)]
)
def test_steady_kernel_width(noise, squared_width):
    assert theory.steady_kernel_width(noise) ** 2 == pytest.approx(squared_width, rel=0.01)


@pytest.mark.parametrize(
    ("noise", "step", "corrected", "printed"),
    [
        (GAUSSIAN, 0.001, -23.5, -20.0),
        (GAUSSIAN, 0.005, -16.6, -13.0),
        (BINARY, 0.005, -12.2, -9.4),
    ],
)
def test_steady_state_emse(noise, step, corrected, printed):
    assert decibels(theory.steady_state_emse(noise, step, 20)) == pytest.approx(corrected, abs=0.1)
    as_printed = theory.steady_state_emse(noise, step, 20, as_printed=True)
    assert decibels(as_printed) == pytest.approx(printed, abs=0.1)


@pytest.mark.parametrize("noise", [GAUSSIAN, GAUSSIAN.real])
def test_a_wide_kernel_gives_the_theory_of_lms(noise):
    load = 0.01 * 20
    emse = theory.steady_state_emse(noise, 0.01, 20, kernel_width=1e3)
    assert emse == pytest.approx(load * np.var(noise) / (2 - load), rel=1e-3)
    assert theory.step_size_bound(noise, 0, 20, kernel_width=1e3) == pytest.approx(0.1, rel=1e-3)


def test_correntropy_is_the_density_of_the_smoothed_error():
    # A kernel of width 1 on complex noise of variance 1 gives a Gaussian of 1.5 on each axis.
    assert theory.correntropy(GAUSSIAN, 1, 3 + 3j) == pytest.approx(1 / (3 * np.pi), rel=0.01)
    assert theory.correntropy(GAUSSIAN.real, 1, 3) == pytest.approx((3 * np.pi) ** -0.5, rel=0.01)
    assert theory.correntropy(GAUSSIAN, 1) < 0.001
