# SPDX-License-Identifier: GPL-3.0-or-later
"""auto_equalizer on bursts, gaps, preambles and training sequences."""

import itertools

import numpy as np
import pytest
from auto_links import aligned, auto, oversampled_link
from gnuradio import correntropy, digital
from gnuradio.correntropy.scoring import decide, symmetries
from gnuradio.correntropy.simulation import simulate_link, white_noise
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.signal import lfilter
from signals import mer, stream, tag

# Enough interference to cause errors without an equalizer.
CHANNEL = {
    "bpsk": [1, 0.65, 0.4],
    "4pam": [1, 0.3, -0.15],
    "qpsk": [1, 0.5j, -0.3],
    "16qam": [1, 0.2j, -0.1],
}


def symbols(constellation, length, rng):
    return rng.choice(correntropy.constellation_points(constellation), length)


def received(constellation, sent, rng, snr_db=30):
    points = correntropy.constellation_points(constellation)
    clean = np.convolve(sent, CHANNEL[constellation])[: len(sent)]
    deviation = np.std(points) * 10 ** (-snr_db / 20)
    return clean + deviation * white_noise(rng, len(sent), np.iscomplexobj(points))


def errors(constellation, output, sent):
    points = correntropy.constellation_points(constellation)
    return int(np.sum(decide(output, points) != decide(sent, points)))


@pytest.mark.parametrize("constellation", CHANNEL)
@pytest.mark.parametrize("gap_level", [0, 0.01, 1, 10])
def test_short_bursts_are_right_from_their_start(constellation, gap_level):
    rng = np.random.default_rng(1)
    parts, bursts = [], []
    for _ in range(100):
        sent = symbols(constellation, 400, rng)
        burst = 10 ** rng.uniform(-0.3, 0.3) * received(constellation, sent, rng)
        gap = gap_level * white_noise(rng, rng.integers(700, 3000), np.iscomplexobj(burst))
        bursts.append((sum(map(len, parts)) + len(gap), sent))
        parts += [gap, burst]
    output = aligned(auto(constellation), np.concatenate(parts))
    # The outermost symbols share their taps with the gap.
    wrong = [errors(constellation, output[at + 8 : at + 392], sent[8:392]) for at, sent in bursts]
    # In noise of its own level, a burst gives no sign of where it starts.
    assert np.count_nonzero(wrong) <= (5 if gap_level == 1 else 3)


@pytest.mark.parametrize("constellation", ["4pam", "16qam"])
@pytest.mark.parametrize("what", ["silence", "noise", "alternating", "idle", "coloured"])
def test_taps_survive_what_lies_between_data(constellation, what):
    rng = np.random.default_rng(2)
    points = correntropy.constellation_points(constellation)
    between = {
        "alternating": np.resize([points[0], -points[0]], 50_000),
        "idle": np.resize(symbols(constellation, 8, rng), 50_000),
        "coloured": np.repeat(symbols(constellation, 12_500, rng), 4),
    }.get(what, np.zeros(50_000))
    sent = np.concatenate(
        [symbols(constellation, 6000, rng), between, symbols(constellation, 1000, rng)]
    )
    x = received(constellation, sent, rng)
    if what == "noise":
        x[6000:56_000] *= 300
    block = auto(constellation)
    block.process(x[:6000])
    before = block.taps()
    block.process(x[6000:55_000])
    assert np.linalg.norm(block.taps() - before) < 0.1 * np.linalg.norm(before)
    output = aligned(block, x[55_000:])[1008:-8]
    assert (
        min(errors(constellation, turn * output, sent[56_008:-8]) for turn in symmetries(points))
        == 0
    )


@pytest.mark.parametrize("constellation", ["bpsk", "4pam"])
def test_data_after_a_long_alternating_preamble_keeps_delay_and_polarity(constellation):
    peak = correntropy.constellation_points(constellation).max()
    for seed in range(10):
        rng = np.random.default_rng(seed)
        preamble = np.resize([peak, -peak], rng.integers(100, 3000))
        data = symbols(constellation, 1000, rng)
        x = received(constellation, np.concatenate([np.zeros(900), preamble, data]), rng)
        assert errors(constellation, aligned(auto(constellation), x)[-1000:-8], data[:-8]) == 0


@pytest.mark.parametrize(
    "shares", [[0.12, 0.13, 0.6, 0.15], [0.15, 0.1, 0.15, 0.6], [0.1, 0.4, 0.4, 0.1]]
)
def test_data_that_favours_some_symbols_gets_the_right_gain_and_dc(shares):
    for seed in range(10):
        rng = np.random.default_rng(seed)
        sent = rng.choice([-3.0, -1, 1, 3], 3000, p=shares)
        x = np.convolve(sent, [1, 0.1]) + 0.4 + 0.05 * rng.normal(size=3001)
        assert errors("4pam", aligned(auto("4pam"), x)[500:3000], sent[500:]) == 0


@pytest.mark.parametrize("snr_db", [0, 4, 8, 12])
def test_never_worse_than_correcting_gain_and_dc(snr_db):
    link = simulate_link("bpsk", 100_000, channel=[1], snr_db=snr_db, seed=3)
    output = aligned(auto("bpsk"), link.impaired(0.01, dc=0.5))
    plain = errors("bpsk", link.received, link.sent)
    assert errors("bpsk", output, link.sent) <= 1.06 * plain + 5


def test_a_burst_too_short_to_lock_on_passes_through():
    rng = np.random.default_rng(4)
    sent = symbols("bpsk", 60, rng)
    x = np.concatenate([np.zeros(1000), 1e-3 * sent, np.zeros(1000)])
    assert errors("bpsk", aligned(auto("bpsk"), x)[1000:1060], sent) == 0


def test_restores_the_baseline_after_ac_coupling():
    link = simulate_link("4pam", 30_000, channel=[1], snr_db=40, seed=5)
    coupled = lfilter([1, -1], [1, -0.98], link.received)
    gained = mer(aligned(auto("4pam"), coupled), link.sent, 0, 5000) - mer(
        coupled, link.sent, 0, 5000
    )
    assert gained > 6


def packets(constellation, training, payload, gap, count, rng):
    """Returns samples, and each packet's start and symbols. Each has its own gain and carrier."""
    parts, found = [], []
    for _ in range(count):
        sent = np.concatenate([training, symbols(constellation, payload, rng)])
        x = received(constellation, np.concatenate([sent, np.zeros(gap)]), rng)
        if np.iscomplexobj(x):
            x = x * np.exp(
                2j * np.pi * (rng.random() + rng.uniform(-2e-3, 2e-3) * np.arange(len(x)))
            )
        found.append((sum(map(len, parts)), sent))
        parts.append(x * rng.choice([-1, 1]) * 10 ** rng.uniform(-0.2, 0.2))
    return np.concatenate(parts), found


@pytest.mark.parametrize("constellation", CHANNEL)
@pytest.mark.parametrize("adapt", [True, False])
@pytest.mark.parametrize(
    ("length", "payload", "gap"),
    [(64, 100, 20), (64, 2000, 700), (128, 300, 3000), (1500, 500, 100)],
)
def test_training_settles_rotation_in_every_packet(constellation, adapt, length, payload, gap):
    rng = np.random.default_rng(6)
    training = symbols(constellation, length, rng)
    x, found = packets(constellation, training, payload, gap, 12, rng)
    block = auto(constellation, training=training, adapt_after_training=adapt)
    output = aligned(block, x, training_starts=[at for at, _ in found])
    assert [errors(constellation, output[at : at + len(s)], s) for at, s in found] == [0] * 12


def test_taps_hold_still_after_training_if_asked():
    link = simulate_link("16qam", 20_000, seed=7)
    block = auto("16qam", training=link.sent[:256], adapt_after_training=False)
    block.process(link.received[:1000], training_starts=[1])
    trained = block.taps()
    output = block.process(link.impaired(frequency=1e-4)[1000:])
    assert np.array_equal(block.taps(), trained)
    assert (
        errors("16qam", output[block.delay() + 2001 :], link.sent[3000 : -block.delay() - 1]) == 0
    )


@pytest.mark.parametrize("sps", [1, 2, 4])
def test_training_through_impulses_at_any_sps(sps):
    rates = []
    for seed in range(10):
        link, x, _ = oversampled_link("16qam", 2000, sps, 0, seed)
        x[np.random.default_rng(seed).random(len(x)) < 0.01] += 5j
        block = auto("16qam", num_taps=10 * sps + 1, sps=sps, training=link.sent[100:228])
        score = link.score(aligned(block, 1j * x, training_starts=[100 * sps]), 228, 1200)
        assert (score.delay, np.round(score.rotation)) == (0, 1)
        rates.append(score.ser)
    assert np.median(rates) < 2e-3
    assert max(rates) < 0.1


def test_duplicate_early_and_false_tags_lose_nothing():
    rng = np.random.default_rng(8)
    training = symbols("qpsk", 100, rng)
    x, found = packets("qpsk", training, 900, 50, 4, rng)
    starts = [at for at, _ in found]
    extra = [starts[0], starts[1] - 30, starts[2] + 40, starts[3] + 500]
    block = auto("qpsk", training=training, training_tag="start")
    tags = [tag(at, "start") for at in starts + extra]
    sink = stream(block, [np.concatenate([x, np.zeros(600)])], tags, max_items=50)
    output = np.array(sink.data())[block.delay() :]
    assert [errors("qpsk", output[at : at + len(s)], s) for at, s in found] == [0] * 4


def test_trains_straight_after_corr_est():
    rng = np.random.default_rng(9)
    training = symbols("qpsk", 128, rng)
    x, found = packets("qpsk", training, 500, 400, 5, rng)
    finder = digital.corr_est_cc(training, 1, 1, 0.2, digital.THRESHOLD_ABSOLUTE)
    block = auto("qpsk", training=training, training_tag="corr_est")
    sink = stream([finder, block], [np.concatenate([np.zeros(300), x, np.zeros(1500)])])
    output = np.array(sink.data())[300 + len(training) + block.delay() :]
    assert [errors("qpsk", output[at : at + len(s)], s) for at, s in found] == [0] * 5


def test_saved_taps_open_a_burst_and_frozen_taps_are_a_plain_filter():
    link = simulate_link("4pam", 8000, channel=[1, 0.7, 0.3], seed=10)
    learner = auto("4pam")
    learner.process(link.received)
    block = auto("4pam", remove_impulses=False)
    block.set_taps(learner.taps())
    block.freeze()
    output = aligned(block, link.received)
    assert errors("4pam", output, link.sent) == 0
    filtered = np.convolve(link.received, learner.taps())[abs(learner.taps()).argmax() :]
    np.testing.assert_allclose(output[30:7000], filtered[30:7000], atol=1e-4)


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.lists(st.integers(0, 12_000), max_size=30), st.integers(1, 3))
def test_any_split_of_an_eventful_stream_gives_the_same_output(cuts, sps):
    rng = np.random.default_rng(11)
    training = symbols("16qam", 64, rng)
    x, found = packets("16qam", training, 2000, 1000, 4, rng)
    x[rng.random(len(x)) < 0.02] += 3
    x[5000:5005] = np.nan
    x, starts = np.repeat(x, sps), np.array([found[1][0], found[2][0]]) * sps
    whole = auto("16qam", sps=sps, training=training).process(x, starts, reliability=True)
    block = auto("16qam", sps=sps, training=training)
    edges = [0, *sorted(cuts), len(x)]
    parts = [
        block.process(x[a:b], starts[(starts >= a) & (starts < b)] - a, reliability=True)
        for a, b in itertools.pairwise(edges)
    ]
    assert np.array_equal(np.concatenate(parts, axis=1), whole)
