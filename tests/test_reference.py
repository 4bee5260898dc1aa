# SPDX-License-Identifier: GPL-3.0-or-later
"""Every rule, structure and instruction set against the float64 reference."""

import numpy as np
import pytest
import reference
from gnuradio import correntropy
from hypothesis import given, settings
from hypothesis import strategies as st
from signals import (
    CONSTELLATION,
    RULES,
    SUPERVISED,
    TYPES,
    block,
    link,
    noise,
    rule,
    simd_target,
    system,
)

# The largest difference from the reference: of outputs over their RMS, and of taps.
TOLERANCE = 1e-4
LENGTH = 1100  # symbols, which passes the first refresh of the running sums

STRUCTURES = {
    "5 taps": {"num_taps": 5},
    "19 taps": {"num_taps": 19},
    "32 taps, 2 sps": {"num_taps": 32, "sps": 2},
    "held for 32": {"num_taps": 11, "update_every": 32},
    "held for 7, 3 sps": {"num_taps": 37, "sps": 3, "update_every": 7},
    "feedback": {"num_taps": 13, "feedback_taps": 6},
    "long feedback, held": {"num_taps": 7, "feedback_taps": 30, "update_every": 5},
}


def with_impulses(samples, seed=5):
    hit = np.random.default_rng(seed).random(len(samples)) < 0.01
    kind = "cc" if np.iscomplexobj(samples) else "ff"
    return samples + hit * noise(kind, len(samples), seed) * np.std(samples)


def assert_matches(make, run, expected, wanted):
    for target in correntropy.simd_targets():
        with simd_target(target):
            ours = make()
        y = run(ours)
        weights = np.concatenate([ours.taps(), getattr(ours, "feedback", list)()])
        assert np.max(abs(y - wanted)) < TOLERANCE * np.std(wanted), target
        assert np.max(abs(weights - expected.weights)) < TOLERANCE, target
        if expected.width is not None:
            assert ours.kernel_width() == pytest.approx(expected.width, rel=1e-3), target
            assert ours.centre() == pytest.approx(expected.centre, abs=TOLERANCE), target


def check_equalizer(kind, chosen, constellation, structure, training_length=0, length=LENGTH):
    points = correntropy.constellation_points(constellation)
    sent, x = link(kind, length, points, sps=structure.get("sps", 1))
    if "feedback_taps" not in structure:  # The reference does not revise its decisions.
        x = with_impulses(x)
    training = sent[:training_length]

    def make():
        return block("equalizer", kind, points, chosen, training=training, **structure)

    expected = reference.Filter(make().rule(), points=points, **structure)
    first_taps = expected.weights
    wanted = expected.run(x, training)
    assert np.max(abs(expected.weights - first_taps)) > 10 * TOLERANCE, "the taps hardly moved"
    starts = [0] if training_length else []
    assert_matches(make, lambda ours: ours.process(x, starts), expected, wanted)


def check_adaptive_filter(kind, chosen, num_taps, update_every):
    _, x, d = system(kind, LENGTH, num_taps, deviation=0.3)
    d = with_impulses(d) + 0.5

    def make():
        return block("adaptive_filter", kind, num_taps, chosen, update_every)

    def run(ours):
        y, e = ours.process(x, d)
        np.testing.assert_array_equal(e, d - y)
        return y

    expected = reference.Filter(make().rule(), num_taps, update_every=update_every)
    assert_matches(make, run, expected, expected.run(x, d))


@pytest.mark.parametrize("kind", TYPES)
@pytest.mark.parametrize(
    ("name", "structure"),
    [
        (name, label)
        for name in RULES
        for label, structure in STRUCTURES.items()
        if not (name in ("cma", "mscd") and "feedback_taps" in structure)
    ],
)
def test_equalizer(kind, name, structure):
    training_length = 300 if name in SUPERVISED else 0
    # The offset keeps the first outputs, which are zero, from lying midway between two points.
    points = correntropy.constellation_points(CONSTELLATION[kind]) + 0.01
    points = points + 0.01j if kind == "cc" else points
    check_equalizer(kind, rule(name), points, STRUCTURES[structure], training_length)


@pytest.mark.parametrize("name", SUPERVISED)
@pytest.mark.parametrize(("kind", "constellation"), [("ff", "4pam"), ("cc", "8psk")])
def test_decision_directed_from_the_start(name, kind, constellation):
    check_equalizer(kind, rule(name), constellation, {"num_taps": 9})


@pytest.mark.parametrize("kind", TYPES)
@pytest.mark.parametrize("name", SUPERVISED)
@pytest.mark.parametrize(("num_taps", "update_every"), [(3, 1), (16, 1), (45, 1), (70, 20)])
def test_adaptive_filter(kind, name, num_taps, update_every):
    check_adaptive_filter(kind, rule(name), num_taps, update_every)


@pytest.mark.parametrize("update_every", [1, 32])
@pytest.mark.parametrize(
    ("kind", "constellation"),
    [
        *[("cc", name) for name in ["bpsk", "8psk", "16qam", "32apsk", "128qam", "256qam"]],
        ("ff", "16pam"),
        ("ff", [-2.0, -0.5, 1.0, 4.0]),
        ("ff", [0.0, 1.0]),
    ],
)
def test_scip_on_any_constellation(kind, constellation, update_every):
    structure = {"num_taps": 11, "update_every": update_every}
    check_equalizer(kind, correntropy.scip(), constellation, structure, length=320)


@pytest.mark.parametrize("kind", TYPES)
@pytest.mark.parametrize(
    "chosen",
    [
        correntropy.scip(kernel_width=0.8),
        correntropy.cip(window=1),
        correntropy.cip(window=300),
        correntropy.mscd(window=2),
        correntropy.mscd(window=25, lags=21),
    ],
    ids=repr,
)
def test_blind_parameters(kind, chosen):
    check_equalizer(kind, chosen, CONSTELLATION[kind], {"num_taps": 7})


@pytest.mark.parametrize("kind", TYPES)
@pytest.mark.parametrize(
    "chosen",
    [
        correntropy.mccc_vc(centre="mean", width_step=0.01),
        correntropy.mccc_vc(window=7, width_step=0.01),
        correntropy.mccc_vc(window=32, kernel_width=1),
        correntropy.mckrsl(kernel_width=1, risk=1),
        correntropy.rls(0.97),
        correntropy.mccc_vc_rls(1),
    ],
    ids=repr,
)
def test_supervised_parameters(kind, chosen):
    check_adaptive_filter(kind, chosen, 10, 1)


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.sampled_from(TYPES), st.integers(1, 140), st.integers(1, 5), st.booleans())
def test_frozen_taps_convolve(kind, num_taps, sps, adapt_first):
    taps, x = noise(kind, num_taps, 1), noise(kind, 700 * sps)
    ours = block("equalizer", kind, CONSTELLATION[kind], num_taps=num_taps, sps=sps)
    skipped = 100 if adapt_first else 0
    ours.process(x[: skipped * sps])
    ours.set_taps(taps)
    ours.freeze()
    wanted = np.convolve(x, taps.astype(np.result_type(taps, float)))[: len(x) : sps][skipped:]
    np.testing.assert_allclose(ours.process(x[skipped * sps :]), wanted, atol=1e-5 * num_taps)
    np.testing.assert_array_equal(ours.taps(), taps)
