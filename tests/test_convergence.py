# SPDX-License-Identifier: GPL-3.0-or-later
"""What the rules reach with their default parameters, scored against what was sent."""

import numpy as np
import pytest
from gnuradio import correntropy
from gnuradio.correntropy.experiments.mccc_vc_paper import paper_noise
from signals import (
    DTYPE,
    RULES,
    SUPERVISED,
    TYPES,
    block,
    decibels,
    link,
    mer,
    noise,
    rule,
    system,
    weight_error,
)

H1 = [0.26, 0.93, 0.26]
ROBUST = ["mccc_vc_nlms", "mccc_vc_rls"]


@pytest.mark.parametrize(("kind", "name"), [("ff", "4pam"), ("cc", "qpsk"), ("cc", "16qam")])
@pytest.mark.parametrize("num_taps", [7, 20, 63])
@pytest.mark.parametrize("scale", [1e-4, 1, 3e3])
def test_scip_converges_at_any_scale(kind, name, num_taps, scale):
    points = scale * correntropy.constellation_points(name)
    sent, x = link(kind, 30_000, points, channel=H1)
    ours = block("equalizer", kind, points, num_taps=num_taps)
    assert mer(ours.process(x), sent, ours.delay() + 1, 25_000) > 27
    assert ours.locked()


@pytest.mark.parametrize("kind", TYPES)
@pytest.mark.parametrize("name", [name for name in RULES if name != "mscd"])
@pytest.mark.parametrize(("sps", "update_every"), [(1, 1), (2, 32), (1, 1024)])
def test_every_rule_opens_the_eye_untrained(kind, name, sps, update_every):
    sent, x = link(kind, 30_000, sps=sps)
    ours = block("equalizer", kind, np.unique(sent), rule(name), 11 * sps, sps, update_every)
    measured = mer(ours.process(x), sent, ours.delay(), 29_000)
    assert measured > (22 if name == "cma" else 32)
    assert ours.mer() == pytest.approx(measured, abs=1)


@pytest.mark.parametrize(("kind", "name"), [("ff", "4pam"), ("cc", "16qam")])
@pytest.mark.parametrize("num_taps", [11, 31, 101])
def test_holding_scips_taps_costs_under_half_a_decibel(kind, name, num_taps):
    sent, x = link(kind, 80_000, name, channel=H1)

    def final(update_every):
        ours = block("equalizer", kind, name, num_taps=num_taps, update_every=update_every)
        return mer(ours.process(x), sent, ours.delay() + 1, 70_000)

    assert final(32) > max(final(1) - 0.5, 28)


@pytest.mark.parametrize("kind", TYPES)
@pytest.mark.parametrize("name", SUPERVISED)
@pytest.mark.parametrize("update_every", [32, 1024])
def test_default_steps_stay_stable_on_a_tone(kind, name, update_every):
    tone = np.exp(0.05j * np.arange(60_000))
    x = tone if kind == "cc" else 2**0.5 * tone.real
    ours = block("adaptive_filter", kind, 40, rule(name), update_every)
    _, e = ours.process(x, 0.5 * np.roll(x, 3) + 0.01 * noise(kind, len(x)))
    assert decibels(e[-2000:]) < -30
    assert ours.restarts() == 0


def noise_case_1(seed, length):
    taps, x, _ = system("cc", length, 10, seed=seed)
    taps, x = 2**0.5 * taps, 2**0.5 * x
    disturbance = paper_noise("Gaussian", outlier_rate=0.05)(
        np.random.default_rng([1, seed]), length
    )
    return taps, x, np.convolve(x, taps)[:length] + disturbance


def mean_weight_error(chosen, length, trials, x_scale=1, d_scale=1):
    errors = []
    for seed in range(trials):
        taps, x, d = noise_case_1(seed, length)
        ours = correntropy.adaptive_filter_cc(10, chosen)
        ours.process(x * x_scale, d * d_scale)
        errors.append(np.linalg.norm(ours.taps() * x_scale / d_scale - taps))
    return decibels(np.array(errors))


@pytest.mark.parametrize("name", ROBUST)
@pytest.mark.parametrize(
    ("x_scale", "d_scale"), [(1e-4, 1e-4), (1e4, 1e4), (1e-4, 1e4), (1e4, 1e-4)]
)
def test_scale_free_rules_ignore_the_scale(name, x_scale, d_scale):
    at_unit_scale = mean_weight_error(rule(name), 8000, 3)
    assert at_unit_scale < -20
    scaled = mean_weight_error(rule(name), 8000, 3, x_scale, d_scale)
    assert scaled == pytest.approx(at_unit_scale, abs=0.01)


@pytest.mark.parametrize(
    ("forgetting", "length", "target"), [(None, 750, -20), (1, 750, -20), (1, 30_000, -36)]
)
def test_robust_rls_in_the_papers_noise(forgetting, length, target):
    assert mean_weight_error(correntropy.mccc_vc_rls(forgetting), length, 40) < target


@pytest.mark.parametrize("kind", TYPES)
@pytest.mark.parametrize("name", ROBUST)
def test_scale_free_rules_follow_a_changed_system_and_offset(kind, name):
    ours = block("adaptive_filter", kind, 10, rule(name))
    for seed, offset in enumerate([2, -5]):
        taps, x, d = system(kind, 12_000, 10, seed=seed)
        ours.process(x, d + offset)
        assert weight_error(ours, taps) < -40
        assert ours.centre() == pytest.approx(offset, abs=0.02)
        assert ours.kernel_width() == pytest.approx(0.03 if kind == "ff" else 0.0212, rel=0.3)


@pytest.mark.parametrize(("kind", "points"), [("ff", "bpsk"), ("cc", "bpsk"), ("cc", "qpsk")])
@pytest.mark.parametrize("name", ROBUST)
def test_the_kernel_does_not_close_on_one_cluster_of_errors(kind, points, name):
    for seed in range(200):
        sent, d = link(kind, 3000, points, channel=[1], seed=seed)
        ours = block("adaptive_filter", kind, 4, rule(name))
        ours.process(sent, d)
        assert weight_error(ours, [1, 0, 0, 0]) < -25


@pytest.mark.parametrize("kind", TYPES)
@pytest.mark.parametrize("name", ["rls", "mccc_vc_rls"])
@pytest.mark.parametrize("forgetting", [0.9, 0.99, None])
def test_rls_survives_narrowband_input_and_silence(kind, name, forgetting):
    taps, x, d = system(kind, 12_000, 8)
    tone = np.exp(0.3j * np.arange(200_000))
    tone = (tone if kind == "cc" else tone.real).astype(DTYPE[kind])
    ours = block("adaptive_filter", kind, 8, rule(name, forgetting=forgetting))
    for narrow in tone, np.ones_like(tone), np.zeros_like(tone):
        wanted = np.convolve(narrow, taps)[: len(tone)] + 0.03 * noise(kind, len(tone), 7)
        assert decibels(ours.process(narrow, wanted)[1][-5000:]) < -29
        assert np.linalg.norm(ours.taps()) < 3
        ours.process(x, d)
        assert weight_error(ours, taps) < -22
    assert ours.restarts() == 0


@pytest.mark.parametrize("name", ["rls", "mccc_vc_rls"])
def test_rls_does_not_drift_in_a_long_run(name):
    """At this forgetting the run is as many memory spans long as 1e8 samples at the default."""
    taps, x, d = system("cc", 250_000, 4)
    ours = correntropy.adaptive_filter_cc(4, rule(name, forgetting=0.9))
    for _ in range(10):
        _, e = ours.process(x, d)
    assert decibels(e[-100_000:]) < -28
    assert weight_error(ours, taps) < -25
    assert ours.restarts() == 0


@pytest.mark.parametrize("name", ["scip", "mccc", *ROBUST])
def test_a_huge_but_finite_sample_leaves_robust_rules_alone(name):
    sent, x = link("cc", 8000)
    x[6000] = 1e14
    ours = correntropy.equalizer_cc("qpsk", rule(name))
    assert mer(ours.process(x), sent, ours.delay(), 6020) > 32
    assert ours.restarts() == 0


def test_set_rule_keeps_the_taps():
    ours = correntropy.equalizer_cc("qpsk")
    ours.process(link("cc", 1001)[1])
    taps = ours.taps()
    ours.set_rule(correntropy.cip(window=200))
    np.testing.assert_array_equal(ours.taps(), taps)
    assert ours.rule().window == 200


@pytest.mark.parametrize(
    "x", [noise("cc", 5000), np.full(5000, 0.7 + 0.7j)], ids=["noise", "carrier"]
)
def test_no_lock_without_a_signal(x):
    ours = correntropy.equalizer_cc("qpsk")
    ours.process(x)
    assert not ours.locked()
