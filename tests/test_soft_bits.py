# SPDX-License-Identifier: GPL-3.0-or-later
"""Soft bits are labelled as the standards have it, calibrated, and there at coded SNRs."""

import numpy as np
import pytest
from auto_links import auto, off_air
from gnuradio import blocks, correntropy, digital, dtv, gr
from gnuradio.correntropy.simulation import simulate_link, white_noise
from scipy.special import logsumexp

CODED = [("bpsk", -1), ("qpsk", 2), ("8psk", 9.5), ("16qam", 10), ("64qam", 17)]


def bit_table(count):
    return np.arange(count)[:, None] >> np.arange((count - 1).bit_length())[::-1] & 1


def sent_bits(sent, points):
    return bit_table(len(points))[abs(sent[:, None] - points).argmin(axis=1)]


def exact_bits(y, points, variance):
    logs = -(abs(y[:, None] - points) ** 2) / (variance * (1 if np.iscomplexobj(y) else 2))
    columns = bit_table(len(points)).T
    return np.stack(
        [logsumexp(logs[:, b == 1], 1) - logsumexp(logs[:, b == 0], 1) for b in columns], 1
    )


def information(ratios, bits):
    """Bits a symbol that a decoder gets by taking the ratios at their word."""
    return np.sum(1 - np.logaddexp(0, (1 - 2 * bits) * ratios).mean(axis=0) / np.log(2))


def mild_link(name, snr_db, seed, length=12_000, **keywords):
    echoes = white_noise(np.random.default_rng(seed), 5, True) * [0.12, 0, 0.2, 0.12, 0.06]
    channel = echoes + np.eye(5)[1]
    return simulate_link(
        name,
        length,
        channel=channel / np.linalg.norm(channel),
        snr_db=snr_db,
        seed=seed,
        **keywords,
    )


def received_bits(name, link, x, start):
    """Our soft bits from symbol `start` on, and the sent bits as our rotation labels them."""
    y, ratios = auto(name, is_complex=np.iscomplexobj(x)).process(x, bits=True)
    score = link.score(y, start)
    sent = link.sent[start : len(y) - score.delay] * score.rotation
    return ratios[start + score.delay :], sent_bits(sent, correntropy.labelled_points(name))


@pytest.mark.parametrize("name", correntropy.constellation_names())
def test_labels_are_gray(name):
    points = correntropy.labelled_points(name)
    apart = abs(points[:, None] - points)
    assert abs(points[:, None] - correntropy.constellation_points(name)).min(axis=0).max() < 1e-6
    first, second = np.nonzero((apart > 0) & (apart < 1.01 * apart[apart > 0].min()))
    flips = (bit_table(len(points))[first] != bit_table(len(points))[second]).sum(axis=1)
    assert flips.mean() <= (1.2 if name in ("32qam", "128qam") else 1)


@pytest.mark.parametrize("name", ["16apsk", "32apsk"])
def test_apsk_labels_are_those_of_dvb_s2(name):
    points = correntropy.labelled_points(name)
    kind = getattr(dtv, f"MOD_{name.upper()}")
    modulator = dtv.dvbs2_modulator_bc(dtv.FECFRAME_NORMAL, dtv.C3_4, kind, dtv.INTERPOLATION_OFF)
    top, sink = gr.top_block(), blocks.vector_sink_c()
    top.connect(blocks.vector_source_b(list(range(len(points)))), modulator, sink)
    top.run()
    theirs = np.array(sink.data())
    np.testing.assert_allclose(points, theirs / np.sqrt(np.mean(abs(theirs) ** 2)), atol=1e-5)


@pytest.mark.parametrize("made", [digital.psk_constellation(8), digital.constellation_16qam()])
def test_a_constellation_object_keeps_its_own_labels(made):
    link = simulate_link(made, 3000, channel=[1])
    y, ratios = auto(made).process(link.received, bits=True)
    theirs = [made.calc_soft_dec(complex(value), 0.01) for value in y[1000:1200]]
    assert np.array_equal(ratios[1000:1200] > 0, np.array(theirs) > 0)


@pytest.mark.parametrize(
    ("constellation", "snr_db"),
    [("bpsk", 4), ("4pam", 12), ("8psk", 12), ("16qam", 13), ("32apsk", 19), ([0, 10, 20], 15)],
    ids=str,
)
def test_soft_bits_are_the_exact_ratios_of_the_outputs(constellation, snr_db):
    link = simulate_link(constellation, 12_000, channel=[1], snr_db=snr_db, seed=1)
    y, ratios = auto(constellation).process(link.received, bits=True)
    points = correntropy.labelled_points(constellation)
    exact = exact_bits(y[6000:], points, link.noise_variance)
    unsure = abs(exact) < 5
    assert np.sqrt(np.mean((ratios[6000:] - exact)[unsure] ** 2)) < 0.15 * exact[unsure].std()
    assert np.array_equal(ratios[6000:][~unsure] > 0, exact[~unsure] > 0)


@pytest.mark.parametrize(("name", "snr_db"), CODED)
def test_within_0_3_db_of_exact_bits_after_the_wiener_equalizer(name, snr_db):
    points, good = correntropy.labelled_points(name), 0
    for seed in range(10):
        link = mild_link(name, snr_db, seed)
        ours = information(*received_bits(name, link, off_air(link, seed), 4000))
        sent = link.sent[4000 : -auto(name).delay() - 1]
        # The same noise as ours had, and 0.3 dB more of it.
        wiener = link.wiener_output()[4000 + link.score(link.wiener_output()).delay :][: len(sent)]
        errors = (wiener - sent) * 10 ** (0.3 / 20)
        good += ours > information(
            exact_bits(sent + errors, points, errors.var()), sent_bits(sent, points)
        )
    assert good >= 9


@pytest.mark.parametrize(
    ("name", "snr_db"), [("bpsk", 0), ("qpsk", 5), ("16qam", 14), ("16qam", 22), ("64qam", 22)]
)
def test_no_constant_improves_them_under_impulses(name, snr_db):
    for seed in range(3):
        link = mild_link(name, snr_db, seed, impulse_rate=0.03)
        ratios, bits = received_bits(name, link, link.received, 4000)
        plain = information(ratios, bits)
        assert plain > 0.5 * bits.shape[1]
        assert (
            max(information(scale * ratios, bits) for scale in (0.5, 0.7, 0.85, 1.2, 1.5))
            < plain + 0.02
        )


@pytest.mark.parametrize(("name", "snr_db"), [*CODED, ("16qam", 14), ("4pam", 12)])
def test_mer_is_honest_and_nothing_slips_at_low_snr(name, snr_db):
    link = simulate_link(name, 100_000, channel=[1j], snr_db=snr_db, seed=2)
    block = auto(name, is_complex=True)
    readings = []
    for part in np.split(link.impaired(frequency=3e-3), 20):
        block.process(part)
        readings.append(block.mer())
    assert block.locked()
    assert block.restarts() == 0
    assert np.mean(readings[2:]) == pytest.approx(snr_db, abs=0.3)


@pytest.mark.parametrize(
    ("name", "shaping", "snr_db"), [("16qam", 1, 20), ("64qam", 1.2, 17), ("64qam", 1.5, 26)]
)
def test_shaped_qam_locks_on_the_scale_of_its_points(name, shaping, snr_db):
    points = correntropy.constellation_points(name)
    odds = np.exp(-shaping * abs(points) ** 2)
    for seed in range(4):
        rng = np.random.default_rng(seed)
        sent = rng.choice(points, 14_000, p=odds / odds.sum())
        x = np.convolve(sent, [1, 0.25j, -0.1])[:14_000]
        x += x.std() * 10 ** (-snr_db / 20) * white_noise(rng, 14_000, True)
        block = auto(name)
        y = block.process(7 * x)[block.delay() :][10_000:]
        assert block.locked()
        assert np.mean(abs(y - sent[10_000:][: len(y)]) ** 2) < sent.var() * 10 ** (
            -(snr_db - 1) / 10
        )


def test_bits_are_zero_without_a_lock_and_weak_for_a_lost_symbol():
    link = simulate_link("16qam", 6000, channel=[1], snr_db=20)
    x = np.concatenate([link.received, white_noise(np.random.default_rng(0), 3000, True)])
    x[3000] = np.nan
    block = auto("16qam")
    ratios = np.concatenate([block.process(x, bits=True)[1], block.flush(bits=True)[1]])
    assert not ratios[: block.delay()].any()
    ratios = ratios[block.delay() :]
    assert len(ratios) == len(x)
    assert abs(ratios[3000]).max() < 1 < abs(ratios[3001:5990]).max(axis=1).min()
    assert not ratios[6100:].any()


def test_a_weak_signal_has_soft_bits_to_the_end_of_its_stream():
    for seed in range(20):
        block = auto("qpsk")
        block.process(
            simulate_link("qpsk", 5000 + 7 * seed, channel=[1], snr_db=3, seed=seed).received
        )
        assert block.flush(bits=True)[1].any(axis=1).all()


def test_the_third_port_gives_what_process_does():
    x = simulate_link("8psk", 3000, impulse_rate=0.02).received
    top, sink = gr.top_block(), blocks.vector_sink_f(3)
    block = auto("8psk")
    top.connect(blocks.vector_source_c(x), block, blocks.null_sink(8))
    top.connect((block, 1), blocks.null_sink(4))
    top.connect((block, 2), sink)
    top.run()
    block = auto("8psk")
    parts = block.process(x, reliability=True, bits=True), block.flush(reliability=True, bits=True)
    assert np.array_equal(np.reshape(sink.data(), (-1, 3)), np.concatenate([p[2] for p in parts]))
