# SPDX-License-Identifier: GPL-3.0-or-later
"""adaptive_filter as a canceller, scored against the echo or interferer that was added."""

import subprocess
import sys

import numpy as np
import pytest
from gnuradio import correntropy
from gnuradio.correntropy.experiments import cancelling
from gnuradio.correntropy.experiments.mccc_vc_paper import (
    BACKGROUNDS,
    paper_noise,
    weight_error_curve,
)
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import signal
from signals import DTYPE, SUPERVISED, TYPES, block, decibels, noise, rule, system, weight_error

SCENES = {scene.name: scene for scene in cancelling.scenes(seed=0)}
MENDED = ["nlms", "mccc_vc_nlms", "rls", "mccc_vc_rls"]


def echo_of(x, num_taps, seed=0):
    kind = "cc" if np.iscomplexobj(x) else "ff"
    path = noise(kind, num_taps, seed + 70) * np.exp(-4 * np.arange(num_taps) / num_taps)
    return signal.fftconvolve(x, path / np.linalg.norm(path))[: len(x)]


def score(num_taps, x, unwanted, wanted, chosen=None):
    scene = cancelling.Scene("", num_taps, x, unwanted, wanted)
    return scene.score(scene.cancel(chosen))


@pytest.mark.parametrize(
    ("name", "least"),
    [
        ("Speech with long pauses", 39),
        ("Speech in a room", 45),
        ("Both ends talk", 35),
        ("The room changes", 42),
        ("Clicks on the microphone", 45),
        ("Low-pass noise in steps", 50),
        ("Jammer", 55),
        ("Jammer, on and off", 50),
        ("Two jammers, two antennas", 50),
    ],
)
def test_the_documented_scenes(name, least):
    removed, harm = SCENES[name].score(SCENES[name].cancel())
    assert removed > least
    assert harm < 3


@pytest.mark.parametrize("background", BACKGROUNDS)
def test_it_ends_below_the_papers_tuned_rule(background):
    disturbance = paper_noise(background, outlier_rate=0.05)
    ours, tuned = (
        weight_error_curve(chosen, disturbance, 4)[-12:].mean()
        for chosen in (correntropy.mccc_vc_kalman(), correntropy.mccc_vc(4.8e-4, 5, 4e-4, 100))
    )
    assert ours < tuned - 2


@settings(max_examples=30, derandomize=True, deadline=None)
@given(
    kind=st.sampled_from(TYPES),
    num_taps=st.sampled_from([1, 2, 17, 64, 65, 256, 257, 700]),
    x_power=st.integers(-10, 10),
    d_power=st.integers(-10, 10),
    offset=st.sampled_from([0, 3]),
    seed=st.integers(0, 1000),
)
def test_any_length_and_scale(kind, num_taps, x_power, d_power, offset, seed):
    x = noise(kind, 32_000, seed)
    hit = np.random.default_rng(seed).random(len(x)) < 0.01
    wanted = offset + np.where(hit, 10, 0.01) * noise(kind, len(x), seed + 1)
    scale = 10.0**d_power
    removed, harm = score(num_taps, x * 10.0**x_power, scale * echo_of(x, num_taps), scale * wanted)
    assert removed > 45
    assert harm < 1


@pytest.mark.parametrize("kind", TYPES)
def test_the_longest_filter(kind):
    x = noise(kind, 480_000)
    removed, harm = score(16_384, x, echo_of(x, 16_384), 0.01 * noise(kind, len(x), 1))
    assert removed > 38
    assert harm < 1


@pytest.mark.parametrize("kind", TYPES)
@pytest.mark.parametrize("num_taps", [1, 16, 512])
def test_a_tone(kind, num_taps):
    tone = 30 * np.exp(0.077j * np.arange(96_000))
    x = tone if kind == "cc" else tone.real
    assert score(num_taps, x, echo_of(x, min(num_taps, 5)), noise(kind, len(x)))[0] > 48


@pytest.mark.parametrize("num_taps", [16, 300])
def test_sparks_that_the_reference_hears_are_cancelled(num_taps):
    sparks = 300 * noise("cc", 96_000) * (np.random.default_rng(1).random(96_000) < 0.002)
    x = sparks + 0.01 * noise("cc", len(sparks), 2)
    assert score(num_taps, x, echo_of(sparks, 6), noise("cc", len(x), 3))[0] > 35


@pytest.mark.parametrize("num_taps", [16, 2048])
def test_an_unrelated_reference_does_no_harm(num_taps):
    scene = SCENES["Both ends talk"]
    near = np.roll(scene.wanted, len(scene.wanted) // 2)
    assert score(num_taps, scene.reference, 1e-9 * scene.unwanted, near)[1] < 2


@pytest.mark.parametrize("num_taps", [8, 300])
@pytest.mark.parametrize("gain", [0, 0.1, -1])
@pytest.mark.parametrize("when", [3203, 16_010, 32_000])
def test_a_path_that_fades_or_turns_over_does_no_harm(num_taps, gain, when):
    x = noise("ff", 48_000)
    unwanted = echo_of(x, num_taps) * np.where(np.arange(len(x)) < when, 1, gain)
    assert score(num_taps, x, unwanted, 0.003 * noise("ff", len(x), 1))[1] < 3


@pytest.mark.parametrize("num_taps", [8, 300])
@pytest.mark.parametrize("before", [0, 0.9, -1], ids=["appears", "grows", "turns over"])
def test_a_late_change_is_followed(num_taps, before):
    x = noise("cc", 400_000)
    unwanted = echo_of(x, num_taps) * np.where(np.arange(len(x)) < 170_000, before, 1)
    assert score(num_taps, x, unwanted, 0.01 * noise("cc", len(x), 1))[0] > 50


@pytest.mark.parametrize("num_taps", [8, 300])
def test_drift_is_followed_unless_tracking_is_off(num_taps):
    x = noise("cc", 96_000)
    unwanted = echo_of(x, num_taps) * np.exp(5e-6j * np.arange(len(x)))
    arguments = num_taps, x, unwanted, 0.01 * noise("cc", len(x), 1)
    assert score(*arguments)[0] > 36
    assert score(*arguments, correntropy.mccc_vc_kalman(tracking=0))[0] < 25


def test_a_path_after_a_long_delay():
    x = noise("ff", 96_000)
    unwanted = np.concatenate([np.zeros(1800), echo_of(x, 200)])[: len(x)]
    assert score(2048, x, unwanted, 0.01 * noise("ff", len(x), 1))[0] > 42


@pytest.mark.parametrize("kind", TYPES)
@pytest.mark.parametrize("num_taps", [10, 200])
def test_offsets_on_both_inputs(kind, num_taps):
    taps, x, d = system(kind, 40_000, num_taps)
    ours = block("adaptive_filter", kind, num_taps)
    ours.process(x + 5, d + 5 * taps.sum() + 20)
    assert weight_error(ours, taps) < -42
    assert ours.centre() == pytest.approx(20, abs=0.1)
    assert ours.kernel_width() == pytest.approx(0.03 if kind == "ff" else 0.0212, rel=0.3)


@pytest.mark.parametrize("num_taps", [10, 300])
@pytest.mark.parametrize("port", [0, 1])
@pytest.mark.parametrize("fault", ["huge", "muted", "scattered NaN"])
def test_a_fault_on_one_input_loses_nothing(num_taps, port, fault):
    taps, *inputs = system("cc", 30_000, num_taps)
    inputs = np.stack(inputs) * np.float32(1e-3)
    place, value = {
        "huge": (20_000, 1e14),
        "muted": (slice(20_000, 26_000), 0),
        "scattered NaN": (slice(0, None, 1000), np.nan),
    }[fault]
    inputs[port, place] = value
    ours = correntropy.adaptive_filter_cc(num_taps)
    assert np.all(np.isfinite(ours.process(*inputs)[1]))
    assert weight_error(ours, taps) < -40


@pytest.mark.parametrize("num_taps", [10, 300])
@pytest.mark.parametrize("name", SUPERVISED)
def test_changing_rule_leaves_no_mark_on_the_output(num_taps, name):
    _, x, d = system("ff", 21_000, num_taps)
    ours = correntropy.adaptive_filter_ff(num_taps)
    ours.process(x[:20_001], d[:20_001])
    for chosen, part in (
        (rule(name), slice(20_001, 20_011)),
        (rule("mccc_vc_kalman"), slice(20_011, None)),
    ):
        taps = ours.taps()
        ours.set_rule(chosen)
        np.testing.assert_array_equal(ours.taps(), taps)
        assert decibels(ours.process(x[part], d[part])[1]) < -22


def test_the_bits_do_not_depend_on_gnu_radios_own_transforms():
    program = """if True:
        import sys, zlib, numpy as np
        from gnuradio import correntropy, fft
        for forward in [True, False] * int(sys.argv[1]):
            fft.fft_vcc(512, forward, [], nthreads=2)
        x, d = np.random.default_rng(0).normal(size=(2, 4000))
        print(zlib.crc32(correntropy.adaptive_filter_cc(600).process(x, x + d)[0]))"""
    plain, after_planning = (
        subprocess.check_output([sys.executable, "-c", program, count]) for count in "01"
    )
    assert plain == after_planning


@pytest.mark.parametrize("kind", TYPES)
@pytest.mark.parametrize("name", MENDED)
@pytest.mark.parametrize("paused_at_first", [False, True])
def test_a_pausing_reference_does_not_blow_up_the_other_rules(kind, name, paused_at_first):
    on = (np.arange(160_000) // 32_000 + paused_at_first) % 2 == 0
    source = 30 * signal.lfilter(signal.firwin(31, 0.4), 1, noise(kind, len(on))) * on
    x = (source + 0.003 * noise(kind, len(on), 1)).astype(DTYPE[kind])
    assert score(16, x, echo_of(source, 6), noise(kind, len(x), 2), rule(name))[0] > 30


@pytest.mark.parametrize("name", ["nlms", "mccc_vc_nlms"])
def test_low_pass_input_in_steps_does_not_blow_up_the_normalised_rules(name):
    scene = SCENES["Low-pass noise in steps"]
    removed, harm = scene.score(scene.cancel(rule(name)))
    assert removed > 12
    assert harm < 3


@pytest.mark.parametrize("name", MENDED)
def test_the_other_rules_still_learn_after_both_inputs_fall(name):
    ours = correntropy.adaptive_filter_cc(10, rule(name))
    for seed, level in enumerate([1, 1e-3]):
        taps, x, d = system("cc", 30_000, 10, seed=seed)
        ours.process(level * x, level * d)
        assert weight_error(ours, taps) < -35
