# SPDX-License-Identifier: GPL-3.0-or-later
"""auto_equalizer spoils no good signal, claims no false lock, and hides no slip."""

import numpy as np
import pytest
from auto_links import aligned, auto, oversampled_link
from gnuradio import correntropy, gr
from gnuradio.correntropy.scoring import decide, symmetries
from gnuradio.correntropy.simulation import simulate_link, white_noise
from scipy.signal import resample, resample_poly
from signals import stream

DATA = {
    "small integers": lambda rng: rng.integers(40, size=3000).astype("<i2"),
    "20% ones": lambda rng: np.packbits(rng.random(48_000) < 0.2),
    "letters": lambda rng: rng.integers(97, 123, 6000).astype(np.uint8),
    "random": lambda rng: rng.integers(256, size=6000).astype(np.uint8),
}


def modulated(name, data, rng):
    points = correntropy.labelled_points(name)
    width = len(points).bit_length() - 1
    bits = np.unpackbits(DATA[data](rng).view(np.uint8)).reshape(-1, width)
    return points[bits @ (1 << np.arange(width)[::-1])][:8000]


def noisy(x, snr_db, rng):
    level = np.sqrt(np.mean(abs(x) ** 2))
    return x + level * 10 ** (-snr_db / 20) * white_noise(rng, len(x), np.iscomplexobj(x))


def wrong_share(got, sent, name):
    points = correntropy.constellation_points(name)
    return min(
        np.mean(decide(turn * got, points) != decide(sent, points)) for turn in symmetries(points)
    )


def lock_tags(block, x):
    tags = stream(block, [x]).tags()
    return [(tag.offset - block.delay(), gr.pmt.to_bool(tag.value)) for tag in tags]


@pytest.mark.parametrize("name", ["bpsk", "4pam", "qpsk", "8psk", "16qam"])
@pytest.mark.parametrize("data", list(DATA)[:3])
def test_unscrambled_data_on_a_perfect_link_comes_out_right_and_locked(name, data):
    for seed in range(10):
        rng = np.random.default_rng(seed)
        sent = modulated(name, data, rng)
        block = auto(name)
        assert wrong_share(aligned(block, noisy(sent, 26, rng)), sent, name) < 1e-3
        assert block.first_lock() < 1000


def test_a_packet_after_a_long_idle_pattern_is_equalized():
    wrong = 0
    for seed in range(40):
        rng = np.random.default_rng(seed)
        sent = rng.choice([-1.0, 1.0], 200)
        x = np.pad(np.convolve([*([1] * 7 + [-1]) * 150, *sent], [1, 0.55, 0.3]), 1000)
        y = aligned(auto("bpsk"), x + 0.1 * rng.standard_normal(len(x)))
        wrong += np.any(np.sign(y[2200:2400]) != sent)
    assert wrong <= 2


@pytest.mark.parametrize("name", ["qpsk", "16qam"])
@pytest.mark.parametrize("before", [0, 60, 200])
def test_a_short_midamble_settles_the_rotation_and_costs_nothing(name, before):
    rates = []
    for seed in range(20):
        link = simulate_link(name, before + 611, snr_db=26, channel=[1, 0.25j, -0.12], seed=seed)
        x = noisy(np.pad(link.impaired(1j, frequency=2e-3), 700), 36, np.random.default_rng(seed))
        block = auto(name, training=link.sent[before:][:11])
        y = aligned(block, x, training_starts=[700 + before])[700:-700]
        rates.append(np.mean(decide(y, link.points) != decide(link.sent, link.points)))
    assert np.mean(rates) < 0.005


def staggered(link):
    fine = resample_poly(link.received, 2, 1, window=("kaiser", 12))
    return (fine.real + 1j * np.roll(fine.imag, 1))[::2]


@pytest.mark.parametrize(
    ("name", "make", "cause"),
    [
        ("64qam", lambda: simulate_link("16qam", 20_000).received, "some of the points"),
        ("16qam", lambda: simulate_link("8psk", 20_000).received, "probably"),
        ("16qam", lambda: simulate_link("16apsk", 20_000).received, "do not scatter"),
        (
            "16qam",
            lambda: np.exp(1j * np.pi * (np.arange(20_000) % 128) ** 2 / 128),
            "do not scatter",
        ),
        (
            "16qam",
            lambda: simulate_link("16qam", 20_000).impaired(frequency=0.125),
            "constellation",
        ),
        ("qpsk", lambda: oversampled_link("qpsk", 10_000, 2, 0, 1)[1], "more than once"),
        (
            "qpsk",
            lambda: np.repeat(simulate_link("qpsk", 5000, channel=[1]).sent, 3),
            "more than once",
        ),
        ("qpsk", lambda: staggered(simulate_link("qpsk", 20_000, channel=[1])), "OQPSK"),
    ],
)
def test_the_wrong_signal_gets_no_lock_and_a_likely_cause(name, make, cause):
    block = auto(name)
    _, reliability, bits = block.process(make(), reliability=True, bits=True)
    assert block.first_lock() is None
    assert not reliability.any()
    assert not bits.any()
    assert cause in block.diagnosis()


NAMES = ["bpsk", "qpsk", "8psk", "16qam", "16apsk", "32qam", "64qam"]


def is_locked_and_wrong(seed, data):
    """On a link whose constellation, rate or carrier may not be what the block is told."""
    rng = np.random.default_rng(seed)
    sent_as = str(rng.choice(NAMES))
    told = str(rng.choice([sent_as, rng.choice(NAMES)]))
    sps = rng.choice([1, 1, 1, 1.5, 2, 3])
    frequency = rng.choice([0, 0.003, 0.019, 0.04, 0.07, 0.09])
    sent = modulated(sent_as, data, rng) + 0j
    x = resample(np.convolve(sent, [1, 0.1j])[:8000], round(8000 * sps))[:8000]
    x = noisy(x * np.exp(2j * np.pi * (rng.random() + frequency * np.arange(8000))), 32, rng)
    block = auto(told, is_complex=True)
    y, reliability = np.array(block.process(x, reliability=True))[:, block.delay() :]
    parts = [slice(first, first + 250) for first in range(0, len(y) - 250, 250)]
    return any(
        (told, sps) != (sent_as, 1) or wrong_share(y[part], sent[part], told) > 0.02
        for part in parts
        if np.mean(reliability[part] != 0) > 0.9
    )


@pytest.mark.slow
def test_no_stretch_of_scrambled_data_is_locked_and_wrong():
    assert [seed for seed in range(200) if is_locked_and_wrong(seed, "random")] == []


@pytest.mark.parametrize("data", list(DATA)[:3])
@pytest.mark.slow
def test_the_aliases_of_unscrambled_data_are_rare(data):
    assert sum(is_locked_and_wrong(seed, data) for seed in range(60)) <= 3


@pytest.mark.parametrize("name", ["qpsk", "16qam"])
@pytest.mark.parametrize("step", [0.5, 1, 1.3, 2, 2.7])
def test_a_phase_step_is_tagged_where_it_falls_and_loses_no_symbol(name, step):
    link = simulate_link(name, 6000, channel=[1], seed=3)
    at = 3000 + round(20 * step)
    x = link.received * np.exp(1j * step * (np.arange(6000) >= at))
    block = auto(name)
    (_, first), (lost, second), (found, third) = lock_tags(block, x)
    assert (first, second, third, block.restarts()) == (True, False, True, 1)
    assert at - 64 < lost < found < at + 16
    y = aligned(auto(name), x)
    assert wrong_share(y[:at], link.sent[:at], name) < 1e-3
    assert wrong_share(y[at:], link.sent[at:], name) < 1e-3


def test_a_drifting_clock_slips_no_symbol_without_a_tag():
    link, x, _ = oversampled_link("qpsk", 60_000, 2, 0, seed=4)
    x = resample(x, len(x) + 60)
    tags = [at for at, _ in lock_tags(auto("qpsk", sps=2), x)]
    y = aligned(auto("qpsk", sps=2), x)
    slips = 0
    for first in range(1000, 58_000, 500):
        before, after = (
            link.score(np.pad(y, (40, 0)), at, at + 100) for at in (first, first + 500)
        )
        if before.delay != after.delay:
            slips += 1
            assert any(first - 100 < at < first + 700 for at in tags)
    assert slips > 0


@pytest.mark.parametrize(("name", "length"), [("qpsk", 400), ("16qam", 600), ("bpsk", 300)])
@pytest.mark.parametrize("gap", [50, 100, 200])
def test_close_bursts_from_different_transmitters_are_right(name, length, gap):
    rng = np.random.default_rng(gap)
    sent = rng.choice(correntropy.constellation_points(name), (100, length)) + 0j
    turns = rng.random((100, 1)) + rng.uniform(-2e-3, 2e-3, (100, 1)) * np.arange(length)
    bursts = (sent + 0.2 * np.roll(sent, 1, axis=1)) * np.exp(2j * np.pi * turns)
    x = np.pad(bursts * 2 ** rng.uniform(-1, 1, (100, 1)), ((0, 0), (gap, 0))).ravel()
    got = aligned(auto(name, is_complex=True), noisy(x, 34, rng)).reshape(100, -1)[:, gap:]
    assert sum(wrong_share(a, b, name) > 0.02 for a, b in zip(got, sent, strict=True)) <= 1


def best_costas_mer(x, link, phase):
    """Of decision-directed loops with many bandwidths, each started on the true carrier."""
    gains = np.tile([0.01, 0.03, 0.06, 0.12, 0.2, 0.3, 0.45], 2)
    frequency_gains = gains**2 / np.repeat([4, 40], 7)
    angle, step, total = np.full(14, phase[0]), np.full(14, phase[1] - phase[0]), np.zeros(14)
    for value, sent in zip(x, link.sent, strict=True):
        y = value * np.exp(-1j * angle)
        error = np.imag(y * link.points[abs(y[:, None] - link.points).argmin(axis=1)].conj())
        step += frequency_gains * error
        angle += step + gains * error
        total += abs(y - sent) ** 2
    return -10 * np.log10(total.min() / len(x))


@pytest.mark.parametrize(
    ("name", "snr_db", "walk", "sweep", "steps"),
    [
        ("16qam", 30, 0.02, 0, 0),
        ("16qam", 20, 0.02, 0, 0),
        ("qpsk", 10, 0.03, 0, 0),
        ("64qam", 30, 0.01, 0, 0),
        ("bpsk", 10, 0, 7e-5, 0),
        ("16qam", 25, 0, 1e-5, 0),
        ("bpsk", 9, 0, 0, 2e-3),
    ],
)
def test_the_carrier_is_followed_as_well_as_by_the_best_costas_loop(
    name, snr_db, walk, sweep, steps
):
    time, ours = np.arange(6000), []
    for seed in range(10):
        rng = np.random.default_rng(seed)
        link = simulate_link(name, 6000, channel=[1j], snr_db=snr_db, seed=seed)
        frequency = sweep * time + steps * np.repeat(rng.choice([-0.5, 0.5], 20), 300)
        phase = np.cumsum(2 * np.pi * frequency + walk * rng.standard_normal(6000))
        x = link.received * np.exp(1j * phase) / 1j
        ours.append(link.score(auto(name, is_complex=True).process(x), 1000).mer)
    assert min(ours) > best_costas_mer(x, link, phase) - 0.4
