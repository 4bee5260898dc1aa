# SPDX-License-Identifier: GPL-3.0-or-later
"""auto_equalizer takes impulses out of its output, and does no harm where there are none."""

import numpy as np
import pytest
from auto_links import aligned, auto, off_air, oversampled_link
from gnuradio.correntropy.scoring import decide
from gnuradio.correntropy.simulation import published_link, simulate_link, white_noise

LENGTH = 25_000
START = 4000


def ser(link, output):
    return link.score(output, START).ser


def factor_below_wiener(links):
    ours = [ser(link, auto(link.points).process(off_air(link, 0))) for link in links]
    return np.mean([ser(link, link.wiener_output()) for link in links]) / np.mean(ours)


def test_published_link_has_100_times_fewer_errors():
    assert factor_below_wiener([published_link(LENGTH, seed) for seed in range(10)]) > 100


@pytest.mark.parametrize(
    ("constellation", "snr_db", "impulse_rate", "factor"),
    [
        ("4pam", 30, 0.03, 25),
        ("qpsk", 20, 0.03, 25),
        ("16qam", 30, 0.03, 20),
        ("16apsk", 30, 0.03, 20),
        ("64qam", 35, 0.01, 20),
        ("16qam", 17, 0, 0.85),
    ],
)
def test_errors_on_random_channels(constellation, snr_db, impulse_rate, factor):
    links = [
        simulate_link(constellation, LENGTH, snr_db=snr_db, impulse_rate=impulse_rate, seed=seed)
        for seed in range(20)
    ]
    assert factor_below_wiener(links) > factor


@pytest.mark.parametrize("constellation", ["4pam", "qpsk", "16qam"])
@pytest.mark.parametrize("run", [1, 2])
@pytest.mark.parametrize("value", [np.nan, 3, -1e6])
def test_runs_of_hit_or_erased_samples_are_rebuilt(constellation, run, value):
    link = simulate_link(constellation, 10_000, snr_db=35, channel=[0.3, 0.9, 0.25, 0.1], seed=1)
    x = link.received.copy()
    for offset in range(run):
        x[START - 1000 + offset :: 101] += value * x.std()
    assert ser(link, auto(constellation).process(x)) <= (run - 1) * 1e-3


@pytest.mark.parametrize("constellation", ["4pam", "16qam"])
def test_impulses_are_removed_at_two_samples_a_symbol(constellation):
    totals = np.zeros(2)
    for seed in range(6):
        link, x, _ = oversampled_link(constellation, LENGTH, 2, seed / 3, seed)
        rng = np.random.default_rng(seed)
        x += (
            3
            * x.std()
            * (rng.random(len(x)) < 0.015)
            * white_noise(rng, len(x), np.iscomplexobj(x))
        )
        totals += [
            ser(link, auto(constellation, sps=2, remove_impulses=on).process(x)) for on in (0, 1)
        ]
    assert totals[1] < totals[0] / 10


@pytest.mark.parametrize("constellation", ["bpsk", "4pam", "qpsk", "16qam"])
@pytest.mark.parametrize("snr_db", [6, 10, 14, 18, 22, 30])
def test_no_harm_without_impulses(constellation, snr_db):
    totals = np.zeros(2)
    for seed in range(6):
        link = simulate_link(constellation, LENGTH, snr_db=snr_db, seed=seed)
        totals += [
            ser(link, auto(constellation, remove_impulses=on).process(link.received))
            for on in (0, 1)
        ]
    assert totals[1] <= 1.001 * totals[0] + 2 / LENGTH


def test_away_from_impulses_the_output_is_the_linear_one():
    link = simulate_link("16qam", LENGTH, impulse_rate=0.005, seed=2)
    linear, repaired = (aligned(auto("16qam", remove_impulses=on), link.received) for on in (0, 1))
    away = np.convolve(link.hit, np.ones(41), "same") == 0
    assert np.mean(abs(linear - repaired)[away] < 1e-5) > 0.995
    assert np.abs(linear).max() > 3
    assert np.mean(abs(repaired - link.points[decide(repaired, link.points)]) < 1e-4) < 1e-3


def test_the_switch_works_while_running():
    link = published_link(3 * LENGTH, seed=3)
    block = auto("4pam")
    outputs = []
    for part, on in zip(np.split(link.received, 3), (True, False, True), strict=True):
        block.set_remove_impulses(on)
        outputs.append(block.process(part))
    output = np.concatenate(outputs)
    rates = [link.score(output, n * LENGTH + START, (n + 1) * LENGTH - 600).ser for n in range(3)]
    assert rates[1] > 50 * max(rates[0], rates[2])


@pytest.mark.parametrize("rate", [0, 0.003, 0.03])
def test_reads_the_impulse_rate(rate):
    block = auto("16qam")
    block.process(simulate_link("16qam", 50_000, impulse_rate=rate, seed=4).received)
    assert block.impulse_rate() == pytest.approx(rate, rel=0.3, abs=3e-4)


@pytest.mark.parametrize(
    ("channel", "snr_db", "flagged"), [([1], 30, 0.7), ([1, 0.04], 30, 0.7), ("h1", 23, 0.3)]
)
@pytest.mark.parametrize("constellation", ["4pam", "16qam"])
def test_what_cannot_be_rebuilt_is_limited_and_flagged(constellation, channel, snr_db, flagged):
    # An impulse that moves a symbol onto another point, with neighbours lost in noise, is unseen.
    link = simulate_link(
        constellation, LENGTH, snr_db=snr_db, impulse_rate=0.02, impulse_db=20, channel=channel
    )
    block = auto(constellation)
    delay = block.delay() + int(abs(link.channel).argmax())
    output, reliability = (
        a[START + delay :] for a in block.process(link.received, reliability=True)
    )
    wrong = decide(output, link.points) != decide(link.sent[START:-delay], link.points)
    assert wrong.sum() > 20
    assert abs(output).max() < 1.6 * abs(link.points).max()
    assert np.mean(reliability[wrong] < 0.5) > flagged
    assert np.mean(reliability[~wrong] < 0.5) < 0.04
