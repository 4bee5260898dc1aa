# SPDX-License-Identifier: GPL-3.0-or-later
"""auto_receiver in sparks and bursts of noise, as a radio delivers them."""

import numpy as np
import pytest
from gnuradio import correntropy
from gnuradio.correntropy.simulation import simulate_raw_link, white_noise

LENGTH = 9000
AIR = {"frequency": 0.1, "clock_error": 5e-4, "delays": [0, 1.4], "gains": [1, 0.25j]}


def link_for(name="16qam", sps=5, snr_db=25, **more):
    return simulate_raw_link(name, LENGTH, sps=sps, snr_db=snr_db, **{**AIR, **more})


def receive(x, name="16qam", sps=5, **options):
    """Returns the receiver, the symbols and the soft bits."""
    ours = correntropy.auto_receiver_cc(name, sps, 1, **options)
    parts = zip(ours.process(x, bits=True), ours.flush(bits=True), strict=True)
    return ours, *map(np.concatenate, parts)


def mer(link, x, name="16qam", sps=5, start=2000, **options):
    return link.score(receive(x, name, sps, **options)[1], start, LENGTH - 100).mer


@pytest.mark.parametrize(
    ("name", "sps", "snr_db", "rate"),
    [
        ("16qam", 4.3, 25, 0.02),
        ("64qam", 3.2, 30, 0.005),
        ("16qam", 2.4, 18, 0.02),
        ("16qam", 11, 25, 0.02),
        ("16qam", 37, 25, 0.02),
        ("oqpsk", 5, 15, 0.02),
        ("qpsk", 6, 12, 0.1),
    ],
)
def test_sparks_cost_under_a_decibel(name, sps, snr_db, rate):
    quiet, link = (link_for(name, sps, snr_db, spark_rate=each, seed=1) for each in (0, rate))
    assert mer(link, link.samples, name, sps) > mer(quiet, quiet.samples, name, sps) - 1


def test_sparks_do_not_delay_the_lock_and_the_first_are_removed_too():
    link = link_for(spark_rate=0.02)
    ours, symbols, _ = receive(link.samples)
    assert ours.first_lock() < 20
    assert ours.impulse_rate() == pytest.approx(0.02, rel=0.35)
    assert ours.restarts() == 0
    assert link.score(symbols, 20, 1000).mer > 21


@pytest.mark.parametrize(("name", "snr_db"), [("bpsk", 0), ("16qam", 14), ("256qam", 45)])
def test_with_no_sparks_removal_costs_nothing(name, snr_db):
    # With no echo, sequence detection has nothing to add.
    link = link_for(name, snr_db=snr_db, delays=[0], gains=[1])
    on, off = (mer(link, link.samples, name, remove_impulses=each) for each in (True, False))
    assert on > off - 0.05


def test_sparks_that_clip_the_converter():
    link = link_for(sps=6, snr_db=20, spark_rate=0.02)
    clipped = np.clip(link.samples.view(np.float32), -6, 6).view(np.complex64)
    assert mer(link, clipped, sps=6) > 17.5


def test_sparks_that_share_no_shape():
    link = link_for(sps=6, snr_db=20)
    x = correntropy.impulsive_noise_cc(correntropy.noise_bursts(0, 0.002, 4, 400))
    assert mer(link, x.process(link.samples), sps=6) > 18.5


def test_sparks_that_a_neighbour_dwarfs():
    link = link_for(sps=7, snr_db=22, spark_rate=0.02)
    neighbour = simulate_raw_link("qpsk", LENGTH + 50, sps=7, snr_db=99, frequency=2.2, seed=9)
    assert mer(link, link.samples + 60 * neighbour.samples[: len(link.samples)], sps=7) > 20


def test_the_decisions_teach_the_shape_within_the_signals_band():
    link = link_for("64qam", 3, 34, spark_rate=0.004, seed=2)
    blanker = correntropy.impulse_blanker_cc()
    blanked = np.append(blanker.process(link.samples), blanker.flush())[blanker.delay() :]
    blind = mer(link, blanked, "64qam", 3, remove_impulses=False)
    assert mer(link, link.samples, "64qam", 3) > blind + 0.5


@pytest.mark.parametrize("burst_db", [0, 25])
@pytest.mark.parametrize(("name", "sps"), [("16qam", 3.5), ("16qam", 20), ("oqpsk", 5)])
def test_bursts_of_noise_are_erased_and_the_lock_holds(name, sps, burst_db):
    link, rng = link_for(name, sps, 18), np.random.default_rng(3)
    x, starts = link.samples.copy(), range(2500, LENGTH - 500, 1111)
    for start in starts:
        hit = x[int(start * sps) : int((start + 50) * sps)]
        hit += (sps * 10 ** (burst_db / 10)) ** 0.5 * white_noise(rng, len(hit), True)
    ours, symbols, bits = receive(x, name, sps)
    assert ours.restarts() == 0
    assert link.score(symbols, 2000, LENGTH - 100).ser < 0.06
    for start in starts:
        assert not bits[start + 8 : start + 45].any()
        assert bits[start + 75 : start + 400].all()


@pytest.mark.parametrize("sps", [4, 10, 40])
def test_any_split_gives_the_same_bits_in_sparks_and_bursts(sps):
    link = simulate_raw_link("16qam", 4000, sps=sps, snr_db=22, spark_rate=0.03)
    bursts = correntropy.noise_bursts(0, 1e-3 / sps, 30 * sps, 10 * sps)
    x = correntropy.impulsive_noise_cc(bursts).process(link.samples)
    ours = correntropy.auto_receiver_cc("16qam", sps, 1)
    parts = [ours.process(part) for part in np.array_split(x, 313)]
    whole = receive(x, sps=sps)[1]
    np.testing.assert_array_equal(np.concatenate([*parts, ours.flush()]), whole)
    assert len(whole) == pytest.approx(4000, abs=2)


@pytest.mark.parametrize("sps", [4, 40])
def test_switching_removal_loses_no_symbols(sps):
    link = link_for(sps=sps)
    ours, parts = correntropy.auto_receiver_cc("16qam", sps, 1), []
    for count, part in enumerate(np.array_split(link.samples, 29)):
        ours.set_remove_impulses(count % 3 != 0)
        parts.append(ours.process(part))
    assert link.score(np.concatenate([*parts, ours.flush()]), 20, LENGTH - 20).ser == 0


def test_the_shape_is_kept_from_one_stream_to_the_next():
    ours = correntropy.auto_receiver_cc("16qam", 4, 1)
    link = link_for(sps=4, spark_rate=0.01)
    short = link.samples[: 4 * 600]
    fresh = link.score(np.append(ours.process(short), ours.flush()), 10, 590).mer
    ours.process(link.samples[4 * 600 :])
    ours.flush()
    assert link.score(np.append(ours.process(short), ours.flush()), 10, 590).mer > fresh + 0.5
