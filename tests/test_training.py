# SPDX-License-Identifier: GPL-3.0-or-later
"""Training and decision feedback in `equalizer`, some of it beside GNU Radio's own equalizers."""

import numpy as np
import pytest
from gnuradio import correntropy, digital
from gnuradio.correntropy.scoring import decide
from hypothesis import given, settings
from hypothesis import strategies as st
from signals import (
    CONSTELLATION,
    RULES,
    SUPERVISED,
    TYPES,
    block,
    link,
    mer,
    noise,
    rule,
    stream,
    tag,
)

PROAKIS_B = [0.407, 0.815, 0.407]
STOCK_QPSK = digital.constellation_qpsk()


def errors(y, sent, delay, constellation):
    """Which sent symbols came out wrong."""
    points = correntropy.constellation_points(constellation)
    got = y[delay:]
    return decide(got, points) != decide(sent[: len(got)], points)


@pytest.mark.parametrize("kind", TYPES)
@pytest.mark.parametrize("name", RULES)
def test_training_settles_polarity_and_rotation(kind, name):
    sent, x = link(kind, 4000)
    ours = block("equalizer", kind, CONSTELLATION[kind], rule(name), training=sent[100:1600])
    y = ours.process(x * (-1 if kind == "ff" else 1j), [100])
    assert not errors(y, sent, ours.delay(), CONSTELLATION[kind])[1600:].any()


@pytest.mark.parametrize("name", ["scip", "nlms", "mccc_vc_rls"])
@pytest.mark.parametrize("adapt", [False, True])
def test_adapt_after_training(name, adapt):
    sent, x = link("cc", 2000)
    ours = correntropy.equalizer_cc(
        "qpsk", rule(name), training=sent[:200], adapt_after_training=adapt
    )
    ours.process(x[:205], [0])
    trained = ours.taps()
    ours.process(x[205:])
    assert np.any(ours.taps() != trained) == adapt


@pytest.mark.parametrize("name", ["scip", "lms", "mccc_vc_rls"])
def test_until_a_tag_comes_it_adapts_as_with_no_training(name):
    sent, x = link("cc", 6000)
    ours = correntropy.equalizer_cc("qpsk", rule(name), training=sent[:200])
    y = ours.process(x)
    np.testing.assert_array_equal(y, correntropy.equalizer_cc("qpsk", rule(name)).process(x))
    assert mer(y, sent, ours.delay(), 4000) > 32

    held = correntropy.equalizer_cc(
        "qpsk", rule(name), training=sent[:200], adapt_after_training=False
    )
    np.testing.assert_array_equal(held.process(x)[held.delay() :], x[: -held.delay()])


@pytest.mark.parametrize("name", ["rls", "mccc_vc_rls"])
def test_a_short_first_sequence_overrules_the_decisions_before_it(name):
    sent, x = link("cc", 4000)
    ours = correntropy.equalizer_cc("qpsk", rule(name), training=sent[3000:3040])
    assert not errors(ours.process(1j * x, [3000]), sent, ours.delay(), "qpsk")[3040:].any()


@pytest.mark.parametrize("name", ["scip", "rls", "mccc_vc_rls"])
@pytest.mark.parametrize("gap_level", [0, 0.05])
def test_each_burst_trains_on_its_own_channel_and_level(name, gap_level):
    preamble = link("cc", 100, seed=99)[0]
    ours = correntropy.equalizer_cc("qpsk", rule(name), training=preamble)
    for seed, gain in enumerate([1, -1j, 0.2 + 0.2j, -4, 0.01]):
        sent = np.concatenate([preamble, link("cc", 300, seed=seed)[0]])
        burst = gain * np.convolve(sent, [1, 0.25 * 1j**seed, 0.1])
        x = np.concatenate([gap_level * abs(gain) * noise("cc", 700, seed), burst, np.zeros(10)])
        y = ours.process(x + gap_level * 0.2 * abs(gain) * noise("cc", len(x), 50), [700])
        assert not errors(y[700:1105], sent, ours.delay(), "qpsk")[100:].any()


@pytest.mark.parametrize("name", ["scip", "mccc_vc_rls"])
def test_a_short_preamble_is_enough_when_repeated(name):
    preamble = np.array([1, 1, 1, 1, 1, -1, -1, 1, 1, -1, 1, -1, 1.0])
    sent = link("ff", 3000, "bpsk")[0].reshape(-1, 50)
    sent[:, :13] = preamble
    x = np.convolve(sent.ravel(), [-1, 0.3])[:3000] + 0.02 * noise("ff", 3000)
    ours = correntropy.equalizer_ff("bpsk", rule(name), 7, training=preamble)
    y = ours.process(x, range(0, 3000, 50))
    assert not errors(y, sent.ravel(), ours.delay(), "bpsk")[500:].any()


@settings(max_examples=25, derandomize=True, deadline=None)
@given(
    st.sampled_from(["scip", "nlms", "mccc_vc_rls"]),
    st.lists(st.integers(0, 1199), max_size=6),
    st.sampled_from([1, 7, 64, 1000]),
)
def test_tags_anywhere_match_positions_and_lose_nothing(name, starts, max_items):
    sent, x = link("cc", 600, sps=2)

    def make():
        return correntropy.equalizer_cc(
            "qpsk", rule(name), 12, 2, training=sent[:70], training_tag="start"
        )

    tags = [tag(start, "start") for start in sorted(starts * 2)]
    sink = stream(make(), [x], tags, max_items)
    ours = make()
    np.testing.assert_array_equal(sink.data(), [*ours.process(x, starts), *ours.flush()])
    assert len(sink.data()) == 600 + ours.delay()
    assert len(sink.tags()) == len(tags)


def test_a_tag_during_training_starts_it_again():
    sent, x = link("cc", 1500)
    ours = correntropy.equalizer_cc("qpsk", correntropy.mccc_vc_rls(), training=sent[150:350])
    assert mer(ours.process(-x, [100, 150]), sent, ours.delay(), 350) > 32


@pytest.mark.parametrize("sps", [1, 2, 4])
@pytest.mark.parametrize("name", ["scip", "mccc_vc_rls"])
def test_straight_after_corr_est(sps, name):
    sent, x = link("cc", 3000, sps=sps)
    preamble = sent[501:629]
    shaped = link("cc", 3000, sps=sps, channel=[1], snr_db=200)[1][501 * sps : 629 * sps]
    finder = digital.corr_est_cc(shaped, sps, 1, 0.7, digital.THRESHOLD_ABSOLUTE)
    ours = correntropy.equalizer_cc(
        "qpsk", rule(name), 7 * sps, sps, training=preamble, training_tag="corr_est"
    )
    sink = stream([finder, ours], [np.append(np.zeros(1, x.dtype), x * np.exp(2j))])
    (first,) = {t.offset for t in sink.tags() if str(t.key) == "corr_est"}
    assert mer(np.array(sink.data()), sent[501:], first, 128) > 28


def stock_mer(stock, x, sent, start, tags=()):
    """At the delay that suits it best."""
    y = np.array(stream(stock, [x], tags).data())
    return max(mer(y, sent, delay, start) for delay in range(12))


@pytest.mark.parametrize("name", ["scip", "cma", *SUPERVISED])
def test_identity_on_qpsk_of_power_four(name):
    sent = link("cc", 3000, STOCK_QPSK)[0]
    ours = correntropy.equalizer_cc(STOCK_QPSK, rule(name), 4)
    y = np.array(stream(ours, [sent]).data())
    tolerance = 0.02 if name == "scip" else 1e-5  # SCIP feels the neighbouring points' kernels.
    np.testing.assert_allclose(y[ours.delay() :], sent, atol=tolerance)


def test_decision_directed_lms_is_level_with_stock():
    sent, x = link("cc", 8000, STOCK_QPSK, snr_db=30)
    algorithm = digital.adaptive_algorithm_lms(STOCK_QPSK.base(), 0.002)
    stock = digital.linear_equalizer(11, 1, algorithm.base())
    stock.set_taps(np.eye(11)[5].astype(complex).tolist())
    ours = correntropy.equalizer_cc(STOCK_QPSK, correntropy.lms(0.002))
    theirs = stock_mer(stock, x, sent, 2000)
    assert theirs > 25
    assert mer(ours.process(x), sent, ours.delay(), 2000) == pytest.approx(theirs, abs=0.5)


@pytest.mark.parametrize(
    "chosen", [correntropy.nlms(0.5), correntropy.mccc_vc_rls(), correntropy.scip()], ids=repr
)
def test_a_preamble_at_four_samples_a_symbol_then_frozen(chosen):
    sent, x = link("cc", 2000, STOCK_QPSK, sps=4, snr_db=30)
    x, training = x * np.complex64(0.8j), sent[50:178]
    algorithm = digital.adaptive_algorithm_nlms(STOCK_QPSK.base(), 0.5)
    theirs = max(
        stock_mer(
            digital.linear_equalizer(16, 4, algorithm.base(), False, training, "start"),
            x,
            sent,
            200,
            [tag(at, "start")],
        )
        for at in (200, 204, 208)
    )
    ours = correntropy.equalizer_cc(
        STOCK_QPSK,
        chosen,
        16,
        4,
        training=training,
        training_tag="start",
        adapt_after_training=False,
    )
    if chosen.name == "nlms":
        ours.set_taps(np.zeros(16))  # where stock starts, which a gradient rule remembers
    y = np.array(stream(ours, [x], [tag(200, "start")]).data())
    assert not errors(y, sent, ours.delay(), STOCK_QPSK)[178:].any()
    assert mer(y, sent, ours.delay(), 200) > theirs - 0.5 > 20


@pytest.mark.parametrize("chosen", [correntropy.lms(0.002), correntropy.mccc_vc_rls()], ids=repr)
def test_decision_feedback_on_a_long_noisy_channel(chosen):
    channel = [1, 0.45j, -0.3, 0.2 + 0.1j, 0, 0.15, -0.1j, 0.08]
    sent, x = link("cc", 12_000, STOCK_QPSK, channel=channel, snr_db=18)
    training = sent[:2000]
    algorithm = digital.adaptive_algorithm_lms(STOCK_QPSK.base(), 0.002)
    stock = digital.decision_feedback_equalizer(7, 8, 1, algorithm.base(), True, training, "start")
    theirs = stock_mer(stock, x, sent, 4000, [tag(3, "start")])
    ours = correntropy.equalizer_cc(STOCK_QPSK, chosen, 7, feedback_taps=8, training=training)
    y = ours.process(x, [0])
    assert not errors(y, sent, ours.delay(), STOCK_QPSK)[2000:].any()
    assert mer(y, sent, ours.delay(), 4000) > theirs - 0.5 > 15


def test_robust_rls_trains_through_impulses_on_a_null_channel():
    good = 0
    for seed in range(100):
        sent, x = link("cc", 4400, channel=PROAKIS_B, snr_db=25, seed=seed)
        rng = np.random.default_rng([1, seed])
        x[rng.choice(400, 4, replace=False)] += 10 * np.exp(2j * np.pi * rng.random(4))
        ours = correntropy.equalizer_cc(
            "qpsk", correntropy.mccc_vc_rls(), 11, feedback_taps=4, training=sent[:400]
        )
        good += errors(ours.process(x, [1]), sent, ours.delay() + 1, "qpsk")[400:].mean() < 1e-3
    assert good >= 90


@pytest.mark.parametrize("frozen", [False, True])
@pytest.mark.parametrize(
    ("kind", "name", "snr_db", "longest"),
    [("cc", "qpsk", 25, 20), ("cc", "16qam", 33, 45), ("ff", "4pam", 33, 45)],
)
def test_an_impulse_starts_no_long_error_burst(kind, name, snr_db, longest, frozen):
    sent, x = link(kind, 42_000, name, channel=PROAKIS_B, snr_db=snr_db)
    hits = np.arange(2000, 41_000, 400)
    x[hits] += 10 * np.std(sent) * noise(kind, len(hits), 3)
    ours = block(
        "equalizer",
        kind,
        name,
        correntropy.mccc_vc_rls(),
        feedback_taps=4,
        training=sent[:1000],
        adapt_after_training=not frozen,
    )
    wrong = errors(ours.process(x, [1]), sent, ours.delay() + 1, name)
    bursts = [np.flatnonzero(wrong[hit - 20 : hit + 380]) for hit in hits]
    assert max(np.ptp(burst) for burst in bursts if len(burst)) < longest


def test_decisions_are_fed_back_while_frozen():
    sent, x = link("ff", 500, channel=[1, 0.9, -0.5], snr_db=200)
    ours = correntropy.equalizer_ff("4pam", num_taps=1, feedback_taps=2)
    ours.freeze()
    ours.set_feedback([-0.9, 0.5])
    np.testing.assert_allclose(ours.process(x), sent, atol=1e-5)
    np.testing.assert_allclose(ours.feedback(), [-0.9, 0.5])


@pytest.mark.parametrize(("name", "step_size"), [("lms", 0.01), ("nlms", 0.01), ("cma", 0.005)])
def test_stock_taps_and_steps_convert_as_the_manual_says(name, step_size):
    points = digital.constellation_8psk()
    x = link("cc", 300, points)[1]
    first_taps = np.array([0.02j, 0.1, 1, -0.05, 0.03])
    ours = correntropy.equalizer_cc(points, rule(name, step_size=step_size), 5)
    extra = [1] if name == "cma" else []
    algorithm = getattr(digital, f"adaptive_algorithm_{name}")(points.base(), 0.01, *extra)
    stock = digital.linear_equalizer(5, 1, algorithm.base())
    stock.set_taps(first_taps[::-1].tolist())
    theirs = np.array(stream(stock, [x]).data())
    # Stock adapts while its delay line fills, so ours starts from where that has led.
    early = digital.linear_equalizer(5, 1, algorithm.base())
    early.set_taps(first_taps[::-1].tolist())
    stream(early, [x[:10]])
    ours.process(x[:10])
    ours.set_taps(early.taps()[::-1])
    np.testing.assert_allclose(ours.process(x[10:]), theirs[10:], atol=1e-4)
    np.testing.assert_allclose(ours.taps(), stock.taps()[::-1], atol=1e-4)
