# SPDX-License-Identifier: GPL-3.0-or-later
"""The automatic blocks on channels that no linear equalizer can open."""

import numpy as np
import pytest
from auto_links import aligned, auto, off_air
from gnuradio import correntropy
from gnuradio.correntropy.simulation import simulate_link, simulate_raw_link, white_noise
from signals import receive
from test_soft_bits import received_bits

PROAKIS_B = [0.407, 0.815, 0.407]
PROAKIS_C = [0.227, 0.46, 0.688, 0.46, 0.227]
TWO_PATHS = [0.707, 0, 0, 0.707j]
LENGTH = 8000
START = 4000


def null_link(name="16qam", snr_db=25, channel=PROAKIS_B, length=LENGTH, **keywords):
    return simulate_link(name, length, snr_db=snr_db, channel=channel, **keywords)


def error_rate(link, output, start=START, stop=None):
    return link.score(output, start, stop or len(link.sent) - 600).ser


@pytest.mark.parametrize(
    ("name", "snr_db", "channel"),
    [
        ("qpsk", 16, PROAKIS_B),
        ("4pam", 25, PROAKIS_B),
        ("8psk", 23, PROAKIS_B),
        ("16qam", 25, PROAKIS_B),
        ("16apsk", 27, PROAKIS_B),
        ("64qam", 33, PROAKIS_B),
        ("bpsk", 18, PROAKIS_C),
        ("qpsk", 21, PROAKIS_C),
        ("16qam", 22, TWO_PATHS),
    ],
)
def test_errors_are_far_rarer_than_a_linear_equalizers(name, snr_db, channel):
    for seed in range(3):
        link = null_link(name, snr_db, channel, seed=seed)
        block = auto(name)
        y = block.process(off_air(link, seed))
        assert error_rate(link, y) < error_rate(link, link.wiener_output()) / 50
        assert block.locked()
        # A soft output has all of its symbol's energy, and the noise that comes with that.
        assert link.score(y, START, LENGTH - 600).mer == pytest.approx(snr_db, abs=1)
        assert block.mer() == pytest.approx(snr_db, abs=1)


def test_impulses_and_erased_samples_are_ridden_through():
    rates = []
    for seed in range(4):
        link = null_link("qpsk", 20, impulse_rate=0.03, seed=seed)
        x = off_air(link, seed)
        x[::201] = np.nan
        x[100::307] = 1e12
        block = auto("qpsk")
        rates.append(error_rate(link, block.process(x)))
        assert block.impulse_rate() == pytest.approx(0.033, rel=0.3)
    assert np.mean(rates) < 4e-3


@pytest.mark.parametrize(("name", "snr_db"), [("qpsk", 13), ("16qam", 20), ("4pam", 20)])
def test_soft_bits_are_calibrated(name, snr_db):
    link = null_link(name, snr_db, length=24_000)
    ratios, bits = received_bits(name, link, off_air(link, 0), START)
    support = ratios * (2 * bits - 1)
    expected = np.sum(1 / (1 + np.exp(np.minimum(np.abs(ratios), 50))))
    assert 10 < np.sum(support < 0) < 2 * expected < 4 * np.sum(support < 0)


@pytest.mark.parametrize(("name", "snr_db"), [("16qam", 25), ("4pam", 25), ("qpsk", 30)])
@pytest.mark.parametrize("channel", [PROAKIS_B, [0.2, 1, -0.3]])
def test_channel_gives_the_response_to_the_input(name, snr_db, channel):
    block = auto(name)
    assert len(block.channel()) == 0
    block.process(50 * null_link(name, snr_db, channel).received)
    block.flush()
    expected = np.pad(channel, 14)
    assert np.abs(block.channel() / 50 - expected).max() < 0.02


def test_taps_are_the_linear_equalizer_and_the_delay_is_the_same():
    link = null_link()
    block = auto("16qam")
    assert link.score(block.process(link.received), START, 7000).delay == block.delay() + 1
    linear = link.score(np.convolve(link.received, block.taps()), START, 7000)
    assert linear.mer > link.score(link.wiener_output(), START, 7000).mer - 0.5


def test_freezing_holds_the_channel_and_given_taps_are_linear():
    link = null_link(length=12_000)
    x = link.impaired(frequency=1e-3)
    block = auto("16qam")
    first = block.process(x[:4000])
    block.freeze()
    taps = block.taps()
    y = np.concatenate([first, block.process(x[4000:8000])])
    assert error_rate(link, y, stop=7400) < 1e-3
    np.testing.assert_array_equal(block.taps(), taps)
    block.set_taps(taps)
    assert error_rate(link, np.concatenate([y, block.process(x[8000:])]), 8000) > 0.2


def test_without_impulse_removal_the_output_stays_linear():
    link = null_link("qpsk", 16)
    y = auto("qpsk", remove_impulses=False).process(link.received)
    assert error_rate(link, y) > 0.03


def test_any_split_gives_the_same_output():
    x = off_air(null_link(impulse_rate=0.01, length=4000), 0)
    block = auto("16qam")
    parts = np.split(x, np.sort(np.random.default_rng(0).integers(len(x), size=60)))
    y = np.concatenate([*(block.process(part) for part in parts), block.flush()])
    np.testing.assert_array_equal(y, receive(auto("16qam"), x))
    assert block.locked()


def test_a_null_comes_and_goes_with_no_slip():
    link = null_link("16qam", 22, [1], length=60_000)
    echo = 0.2 + 0.8 * np.sin(np.linspace(0, np.pi, len(link.sent))) ** 2
    x = link.received + 1j * echo * np.roll(link.sent, 2)
    block = auto("16qam")
    y = aligned(block, x.astype(np.complex64))
    assert error_rate(link, y, 1000) < 1e-3
    assert block.restarts() <= 1  # the end


def test_the_lock_ends_with_the_signal_and_comes_back():
    link = null_link(length=10_000)
    x = link.received.copy()
    x[4000:5500] = 0.056 * white_noise(np.random.default_rng(1), 1500, True)
    block = auto("16qam")
    y, reliability = np.array(block.process(x, reliability=True))[:, block.delay() :]
    assert reliability[3000:3950].real.mean() > 0.99
    assert not reliability[4050:5450].any()
    assert error_rate(link, y, 7500, 9000) < 1e-3


def test_training_settles_the_rotation():
    link = null_link()
    for turn in (1, 1j, -1):
        block = auto("16qam", training=link.sent[:200])
        y = block.process(turn * link.received, training_starts=[1])
        result = link.score(y, START, 7000)
        assert result.ser < 1e-3
        assert result.rotation == pytest.approx(1)


@pytest.mark.parametrize(
    ("told", "sent", "channel"),
    [
        ("16qam", "qpsk", TWO_PATHS),
        ("qpsk", "8psk", PROAKIS_B),
        ("16qam", "8psk", PROAKIS_B),
        ("8psk", "bpsk", PROAKIS_B),
        ("8psk", "16psk", PROAKIS_B),
        ("4pam", "bpsk", [0.707, 0, 0, 0.707]),
        ("qpsk", "noise", PROAKIS_C),
    ],
)
def test_the_search_makes_no_lock_of_a_wrong_signal(told, sent, channel):
    block = auto(told)
    if sent == "noise":
        x = np.convolve(white_noise(np.random.default_rng(0), 5000, True), channel)
    else:
        x = null_link(sent, 30, channel, 5000).impaired(frequency=1e-3 * (told != "4pam"))
    block.process(x)
    assert block.first_lock() is None


@pytest.mark.parametrize(
    ("name", "snr_db", "delays", "gains"),
    [
        ("qpsk", 15, [0, 1, 2], PROAKIS_B),
        ("16qam", 23, [0, 1, 2], PROAKIS_B),
        ("16qam", 21, [0, 2.4], [1, 1j]),
        ("pi4qpsk", 16, [0, 1.5], [1, -1]),
        ("8psk", 20, [0, 0.9, 2.1, 3], [0.5, -0.6j, 0.7, 0.4]),
    ],
)
def test_the_receiver_finds_clock_and_carrier_under_a_null(name, snr_db, delays, gains):
    air = {"delays": delays, "gains": gains, "frequency": 0.21, "clock_error": 1e-3}
    link = simulate_raw_link(name, 14_000, sps=4.3, snr_db=snr_db, **air)
    receiver = correntropy.auto_receiver_cc(name, 4.3, 1)
    assert link.score(receive(receiver, link.samples), 200, 13_900).ser < 1e-3
    assert (receiver.locked(), receiver.restarts()) == (True, 0)
    assert receiver.snr() == pytest.approx(snr_db, abs=1.5)
