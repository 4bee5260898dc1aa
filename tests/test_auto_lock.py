# SPDX-License-Identifier: GPL-3.0-or-later
"""auto_equalizer locks blind, says so truthfully, and gets the lock back."""

import numpy as np
import pytest
from auto_links import aligned, auto, gap_to_wiener, lock_trace, off_air, oversampled_link
from gnuradio import correntropy, gr
from gnuradio.correntropy.scoring import decide
from gnuradio.correntropy.simulation import simulate_link, white_noise
from signals import noise, simd_target, stream

SEEDS = range(40)


def assert_locks(gaps, share=0.95):
    assert np.mean(np.array(gaps) < 3) >= share
    assert abs(np.median(gaps)) < 1


@pytest.mark.parametrize(
    ("constellation", "snr_db", "impulse_rate", "start"),
    [
        ("bpsk", 15, 0.03, 1000),
        ("4pam", 30, 0.03, 1000),
        ("8pam", 35, 0.01, 3000),
        ("qpsk", 20, 0.03, 1000),
        ("8psk", 25, 0.03, 1000),
        ("16qam", 30, 0.03, 1000),
        ("16qam", 25, 0, 1000),
        ("16apsk", 30, 0.03, 1000),
        ("32qam", 32, 0.03, 1000),
        ("32apsk", 33, 0.01, 3000),
        ("64qam", 35, 0.01, 3000),
        ("128qam", 38, 0.01, 6000),
    ],
)
def test_locks_within_3_db_of_wiener(constellation, snr_db, impulse_rate, start):
    gaps = []
    for seed in SEEDS:
        link = simulate_link(
            constellation, start + 2700, snr_db=snr_db, impulse_rate=impulse_rate, seed=seed
        )
        gaps.append(gap_to_wiener(link, auto(constellation).process(off_air(link, seed)), start))
    assert_locks(gaps)


@pytest.mark.parametrize("constellation", ["bpsk", "4pam"])
def test_locks_on_real_points_in_a_complex_stream(constellation):
    gaps = []
    for seed in SEEDS:
        channel = simulate_link("qpsk", 1, seed=seed).channel
        link = simulate_link(constellation, 3700, impulse_rate=0.03, channel=channel, seed=seed)
        output = auto(constellation, is_complex=True).process(off_air(link, seed))
        gaps.append(gap_to_wiener(link, output, 1000))
    assert_locks(gaps)


@pytest.mark.parametrize("constellation", ["4pam", "qpsk", "16qam"])
@pytest.mark.parametrize("sps", [2, 4])
def test_locks_at_any_timing_phase(constellation, sps):
    gaps = []
    for seed in SEEDS:
        link, x, best = oversampled_link(constellation, 3700, sps, seed / len(SEEDS) * sps, seed)
        block = auto(constellation, num_taps=10 * sps + 1, sps=sps)
        gaps.append(best - link.score(block.process(x), 1000, 3000).mer)
    assert_locks(gaps, 0.95 if sps == 2 else 0.9)


@pytest.mark.parametrize("constellation", ["4pam", "qpsk", "16qam"])
def test_locks_through_impulses_at_two_samples_a_symbol(constellation):
    gaps = []
    for seed in SEEDS:
        link, x, best = oversampled_link(constellation, 3700, 2, seed / 20, seed)
        rng = np.random.default_rng(seed)
        hit = rng.random(len(x)) < 0.015
        link.hit[:] = hit.reshape(-1, 2).any(axis=1)
        x += hit * np.sqrt(10) * x.std() * white_noise(rng, len(x), np.iscomplexobj(x))
        gaps.append(best - link.score(auto(constellation, sps=2).process(x), 1000, 3000).mer)
    assert_locks(gaps)


@pytest.mark.parametrize(
    "model",
    [
        correntropy.class_a(variance=0.3, impulsive_index=0.03, gaussian_ratio=1e-3),
        correntropy.alpha_stable(alpha=1.3, scale=0.005),
    ],
    ids=["class_a", "alpha_stable"],
)
def test_locks_in_other_impulsive_noise(model):
    gaps = []
    for seed in SEEDS:
        link = simulate_link("16qam", 3700, seed=seed)
        added = correntropy.impulsive_noise_cc(model, seed).process(np.zeros(3700))
        link.received[:] += added
        link.hit[:] = abs(added) > 0.1
        gaps.append(gap_to_wiener(link, auto("16qam").process(off_air(link, seed)), 1000))
    assert_locks(gaps)


@pytest.mark.parametrize("target", correntropy.simd_targets())
@pytest.mark.parametrize("constellation", ["4pam", "16apsk"])
def test_every_instruction_set_equalizes_and_repairs(target, constellation):
    link = simulate_link(constellation, 8000, impulse_rate=0.02, channel="h1", seed=1)
    with simd_target(target):
        output = auto(constellation).process(off_air(link, 1))
    assert gap_to_wiener(link, output, 2000) < 0.5
    assert link.score(output, 2000).ser < link.score(link.wiener_output(), 2000).ser / 20


@pytest.mark.parametrize("num_taps", [1, 2, 5, 32, 63, 200])
def test_any_tap_count_locks(num_taps):
    link = simulate_link("qpsk", 20000, channel=[1, 0.2j], seed=num_taps)
    block = auto("qpsk", num_taps=num_taps)
    score = link.score(aligned(block, off_air(link, 0)), 15000, 19000)
    assert len(block.taps()) == num_taps
    assert score.delay == 0
    assert score.mer > link.wiener(num_taps).mer - 3


@pytest.mark.parametrize("frequency", [-0.02, -1e-3, 0, 0.007, 0.02])
@pytest.mark.parametrize("constellation", ["qpsk", "8psk", "16qam", "32apsk"])
def test_reads_frequency_offset_and_mer(constellation, frequency):
    for seed in range(10):
        link = simulate_link(constellation, 6000, seed=seed)
        block = auto(constellation)
        score = link.score(block.process(link.impaired(frequency=frequency)), 4000)
        assert block.frequency_offset() == pytest.approx(frequency, abs=2e-5)
        assert block.mer() == pytest.approx(score.mer, abs=0.7)
        assert score.ser < 1e-3


@pytest.mark.parametrize("gain", [1e-10, 1, 1e10])
@pytest.mark.parametrize("points", [[0, 1], [-300, -100, 100, 300], [0.001, 0.002, 0.004]])
def test_output_is_on_the_scale_of_the_points(points, gain):
    link = simulate_link(points, 4000, channel=[1, 0.3], snr_db=40, seed=3)
    output = aligned(auto(points), link.impaired(gain, dc=20 * max(points)))
    assert np.array_equal(
        decide(output, link.points)[500:3500], decide(link.sent, link.points)[500:3500]
    )


def not_a_signal(what, length, is_complex):
    rng = np.random.default_rng(5)
    gaussian = white_noise(rng, length, is_complex)
    tone = np.exp(2j * np.pi * 0.0731 * np.arange(length))
    samples = {
        "noise": lambda: gaussian,
        "coloured noise": lambda: np.convolve(gaussian, np.hanning(9), "same"),
        "impulsive noise": lambda: gaussian * (1 + 30 * (rng.random(length) < 0.03)),
        "uniform noise": lambda: rng.uniform(-1, 1, 2 * length).view(complex),
        "random phase": lambda: np.exp(2j * np.pi * rng.random(length)),
        "silence": lambda: np.zeros(length),
        "nan": lambda: np.full(length, np.nan),
        "dc": lambda: 1 + 0.01 * gaussian,
        "carrier": lambda: tone + 0.03 * gaussian,
        "slow carrier": lambda: np.exp(2e-3j * np.arange(length)) + 0.03 * gaussian,
        "quarter-rate carrier": lambda: 1j ** np.arange(length) * (1 + 1j) + 0.03 * gaussian,
    }[what]()
    return samples.astype(np.complex64) if is_complex else samples.real.astype(np.float32)


def ever_locks(block, x):
    block.process(x)
    return block.first_lock() is not None


@pytest.mark.parametrize("constellation", ["bpsk", "4pam", "qpsk", "16qam"])
@pytest.mark.slow
def test_no_lock_in_ten_million_samples_of_noise(constellation):
    block = auto(constellation)
    kind = "cc" if block.name().endswith("cc") else "ff"
    assert not any(ever_locks(block, noise(kind, 1_000_000, seed)) for seed in range(10))


@pytest.mark.parametrize("constellation", ["bpsk", "4pam", "qpsk", "8psk", "16qam", "64qam"])
@pytest.mark.parametrize(
    "what",
    ["coloured noise", "impulsive noise", "uniform noise", "dc", "carrier", "quarter-rate carrier"],
)
def test_no_lock_on_other_things(constellation, what):
    block = auto(constellation)
    assert not ever_locks(block, not_a_signal(what, 200_000, block.name().endswith("cc")))


@pytest.mark.parametrize("constellation", ["qpsk", "8psk", "16qam"])
def test_no_lock_on_a_ring(constellation):
    assert not ever_locks(auto(constellation), not_a_signal("random phase", 200_000, True))


@pytest.mark.parametrize(
    ("sent", "expected"), [("bpsk", "4pam"), ("bpsk", "qpsk"), ("qpsk", "8psk"), ("qpsk", "16qam")]
)
def test_no_lock_on_a_collapsed_constellation(sent, expected):
    assert not ever_locks(auto(expected), simulate_link(sent, 50_000, channel=[1, 0.1]).received)


@pytest.mark.parametrize("constellation", ["4pam", "qpsk", "16qam"])
@pytest.mark.parametrize(
    "event", ["channel", "louder", "quieter", "noise", "silence", "nan", "carrier", "slow carrier"]
)
def test_relocks_within_3000_symbols(constellation, event):
    for seed in range(8):
        first = simulate_link(constellation, 5000, impulse_rate=0.01, seed=seed)
        channel = None if event == "channel" else first.channel
        second = simulate_link(
            constellation, 5700, impulse_rate=0.01, channel=channel, seed=seed + 99
        )
        block = auto(constellation)
        block.process(first.received)
        assert block.locked()
        if event not in ("channel", "louder", "quieter"):
            block.process(not_a_signal(event, 30_000, np.iscomplexobj(first.received)))
            assert not block.locked()
        output = block.process(second.impaired({"louder": 100, "quieter": 0.01}.get(event, 1)))
        assert block.locked()
        assert gap_to_wiener(second, output, 3000) < 3
        path = second.score(output, 3000).delay - block.delay()
        assert abs(second.channel[path]) > 0.85 * abs(second.channel).max()


@pytest.mark.parametrize("constellation", ["4pam", "16qam"])
@pytest.mark.slow
def test_no_slip_in_ten_million_symbols_of_fading(constellation):
    block = auto(constellation)
    points = correntropy.constellation_points(constellation)
    is_complex = np.iscomplexobj(points)
    rng = np.random.default_rng(6)
    chunk = 500_000
    history = points[:2]
    alignments = set()
    for start in range(0, 10_000_000, chunk):
        sent = rng.choice(points, chunk)
        symbols, history = np.concatenate([history, sent]), sent[-2:]
        time = np.arange(start, start + chunk)

        def path(level, period, time=time):
            fading = np.exp(2j * np.pi * time / period)
            return level * (fading if is_complex else fading.real)

        x = path(0.25, 170_000) * symbols[2:] + symbols[1:-1] + path(0.4, -61_000) * symbols[:-2]
        x *= 10 ** np.real(path(1, 900_000)) * (path(1, 3000) if is_complex else 1)
        x += (
            0.03
            * np.std(points)
            * 10 ** np.real(path(1, 900_000))
            * white_noise(rng, chunk, is_complex)
        )
        output = block.process(x)
        for first in range(2000, chunk - 3000, 50_000):
            score = correntropy.scoring.score(output, sent, points, first, first + 2000)
            assert score.ser < 1e-3
            alignments.add((score.delay, np.round(score.rotation, 3)))
    assert len(alignments) == 1
    assert block.restarts() == 0


def test_tags_mark_where_the_lock_is_won_and_lost():
    burst = simulate_link("qpsk", 3000, seed=7).received
    gap = not_a_signal("noise", 3000, True)
    block = auto("qpsk")
    tags = stream(block, [np.concatenate([gap, burst, gap])]).tags()
    assert [(str(tag.key), gr.pmt.to_bool(tag.value)) for tag in tags] == [
        ("locked", True),
        ("locked", False),
    ]
    edges = np.array([tag.offset for tag in tags]) - block.delay()
    assert abs(edges - [3000, 6000]).max() <= 128
    assert block.first_lock() == edges[0]
    assert block.restarts() == 1


def test_locked_follows_the_output_not_the_input():
    block = auto("4pam")
    x = np.concatenate(
        [simulate_link("4pam", 3200, channel="h1").received, np.zeros(1280, np.float32)]
    )
    _, locked = lock_trace(block, x)
    expected = (block.delay() + np.array([0, 3200])) / 64
    assert abs(np.flatnonzero(np.diff(locked)) + 1 - expected).max() <= 2


@pytest.mark.parametrize("constellation", ["qpsk", "16qam"])
def test_keeps_up_with_a_moving_channel(constellation):
    echo = 0.4 * np.exp(2j * np.pi * np.arange(30_000) / 10_000)
    for seed in range(20):
        link = simulate_link(constellation, 30_000, channel=[1], snr_db=35, seed=seed)
        x = link.received + echo * np.exp(1j * seed) * np.roll(link.sent, 1)
        assert link.score(auto(constellation).process(x), 2000).mer > 27


@pytest.mark.parametrize(("constellation", "snr_db"), [("bpsk", 4), ("4pam", 11)])
def test_real_signals_lock_in_heavy_noise(constellation, snr_db):
    for seed in range(10):
        block = auto(constellation)
        link = simulate_link(constellation, 20_000, channel=[1], snr_db=snr_db, seed=seed)
        block.process(link.received)
        assert block.locked()
