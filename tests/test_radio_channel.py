# SPDX-License-Identifier: GPL-3.0-or-later
"""radio_channel against its formula, and its fading against the Watterson model."""

import numpy as np
import pytest
from gnuradio import correntropy
from gnuradio.correntropy.simulation import simulate_raw_link
from signals import decibels, receive

SENT = correntropy.symbol_source("qpsk").process(300)


def pulse(times, rolloff):
    """From the spectrum that defines it."""
    f = (np.arange(400) + 0.5) / 400
    gain = np.cos(np.pi / 2 * np.clip((f - (1 - rolloff) / 2) / rolloff, 0, 1))
    grid = np.linspace(0, 40, 8001)
    return np.interp(abs(times), grid, np.cos(2 * np.pi * np.outer(grid, f)) @ gain / 200, right=0)


@pytest.mark.parametrize("keying", ["plain", "oqpsk", "pi4qpsk"])
def test_the_samples_follow_the_formula(keying):
    delays, gains = [0, 2.3], [1, 0.4j]
    ours = correntropy.radio_channel_cc(
        3700, 1000, 150, 0.3, 0.01, sweep=40, delays=delays, gains=gains, keying=keying
    )
    samples = receive(ours, SENT)
    seconds = np.arange(np.ceil(300 * 3.7 / 1.01)) / 3700
    sent = SENT * np.exp(1j * np.pi / 4 * np.arange(300) * (keying == "pi4qpsk"))
    apart = 1010 * seconds[:, None] - np.arange(300)
    expected = sum(
        gain * pulse(apart - delay - late, 0.3) @ part
        for delay, gain in zip(delays, gains, strict=True)
        for late, part in [(0, sent.real), (0.5 * (keying == "oqpsk"), 1j * sent.imag)]
    ) * np.exp(2j * np.pi * (150 + 20 * seconds) * seconds)
    assert decibels(samples - expected) < -45


def test_fading_is_rayleigh_with_a_gaussian_spectrum():
    def gains(seed):
        ours = correntropy.radio_channel_cc(1, 1, gains=[2], doppler_spread=0.02, seed=seed)
        return receive(ours, np.ones(2000))[50:-50]

    runs = np.array([gains(seed) for seed in range(30)])
    powers = abs(runs) ** 2
    assert powers.mean() == pytest.approx(4, rel=0.1)
    assert np.mean(powers < 0.4) == pytest.approx(1 - np.exp(-0.1), abs=0.02)
    likeness = np.mean(runs[:, 20:] * runs[:, :-20].conj()) / powers.mean()
    assert likeness == pytest.approx(np.exp(-2 * (np.pi * 0.01 * 20) ** 2), abs=0.06)
    np.testing.assert_array_equal(gains(3), runs[3])


def test_a_new_frequency_keeps_the_phase():
    ours = correntropy.radio_channel_cc(4, 1, 0.1)
    first = ours.process(np.ones(101))
    ours.set_frequency(-0.2)
    samples = np.concatenate([first, ours.process(np.ones(100))])
    steps = np.angle(samples[1:] / samples[:-1]) * 4 / (2 * np.pi)
    expected = np.where(np.arange(len(steps)) < len(first), 0.1, -0.2)
    np.testing.assert_allclose(steps[100:], expected[100:], atol=1e-4)


def test_a_raw_link_has_the_stated_snr():
    noisy, clean = (
        simulate_raw_link("4pam", 5000, sps=3, snr_db=snr, gains=[2]).samples for snr in (10, 200)
    )
    assert decibels(clean) - decibels(noisy - clean) + decibels(3**0.5) == pytest.approx(
        10, abs=0.2
    )


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"sample_rate": 0.5}, "sample_rate / symbol_rate must be from 1"),
        ({"frequency": 3}, "frequency"),
        ({"rolloff": 0}, "rolloff"),
        ({"clock_error": np.nan}, "clock_error"),
        ({"delays": [-1]}, "delays"),
        ({"delays": [0, 1]}, "gains must hold 2"),
        ({"delays": "long"}, "delays"),
        ({"doppler_spread": -1}, "doppler_spread"),
        ({"keying": "fsk"}, "keying"),
        ({"seed": -1}, "seed"),
    ],
)
def test_a_bad_argument_is_named(arguments, cause):
    with pytest.raises((TypeError, ValueError), match=cause):
        correntropy.radio_channel_cc(**{"sample_rate": 4, "symbol_rate": 1, **arguments})
