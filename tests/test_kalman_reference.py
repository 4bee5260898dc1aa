# SPDX-License-Identifier: GPL-3.0-or-later
"""mccc_vc_kalman against its float64 reference, and several references against one."""

import kalman_reference
import numpy as np
import pytest
from gnuradio import correntropy
from signals import DTYPE, SUPERVISED, TYPES, block, decibels, noise, rule, simd_target, stream, tag

BLOCKS = 70


def through(x, taps):
    return sum(np.convolve(row, path)[: x.shape[1]] for row, path in zip(x, taps, strict=True))


def paths(kind, references, num_taps, seed=0):
    taps = noise(kind, references * num_taps, seed + 50).reshape(references, -1)
    return taps / np.linalg.norm(taps)


def alike(kind, references, length):
    """Coloured references that share half of their power, each at its own level."""
    white = noise(kind, (references + 1) * length, 1).reshape(-1, length)
    rows = [np.convolve(own + white[0], [1, 0.6], "same") for own in white[1:]]
    return (rows * np.logspace(0, -1, references)[:, None]).astype(DTYPE[kind])


@pytest.mark.parametrize("kind", TYPES)
@pytest.mark.parametrize(
    ("references", "num_taps"), [(1, 1), (1, 37), (3, 5), (1, 65), (1, 600), (3, 50), (2, 270)]
)
def test_it_learns_as_the_reference_does(kind, references, num_taps):
    length = kalman_reference.block_length(references, num_taps)
    x = alike(kind, references, BLOCKS * length) + np.float32(0.1)
    first, change = paths(kind, references, num_taps), paths(kind, references, num_taps, 1)
    late = np.arange(x.shape[1]) > 30 * length
    hit = np.random.default_rng(0).random(len(late)) < 0.01
    d = through(x, first) + 0.4 * late * through(x, change) + 0.5
    d = (d + np.where(hit, 10, 0.05) * noise(kind, len(d), 2)).astype(DTYPE[kind])

    wanted = list(kalman_reference.learn(x, d.astype(np.result_type(d, float)), num_taps))
    assert max(growth for *_, growth in wanted) > 1.1, "the drift detector was not reached"
    for target in correntropy.simd_targets():
        with simd_target(target):
            ours = block("adaptive_filter", kind, num_taps, references=references)
        for index, (taps, centre, _) in enumerate(wanted):
            part = slice(index * length, (index + 1) * length)
            ours.process(x[:, part], d[part])
            assert np.linalg.norm(ours.taps() - taps.ravel()) < 1e-3, (target, index)
            assert ours.centre() == pytest.approx(centre, abs=1e-3), (target, index)


@pytest.mark.parametrize("kind", TYPES)
@pytest.mark.parametrize(("references", "num_taps"), [(1, 9), (2, 100), (1, 1000), (1, 4100)])
def test_each_output_is_the_convolution_with_the_taps_as_they_stand(kind, references, num_taps):
    x = alike(kind, references, 5 * num_taps + 3000)
    d = through(x, paths(kind, references, num_taps)) + 0.01 * noise(kind, x.shape[1])
    ours = block("adaptive_filter", kind, num_taps, references=references)
    start = x.shape[1] - 600
    ours.process(x[:, :start], d[:start])
    for k in range(start, x.shape[1]):
        wanted = np.sum(ours.taps().reshape(references, -1) * x[:, k : k - num_taps : -1])
        y, e = ours.process(x[:, k : k + 1], d[k : k + 1])
        assert y[0] == pytest.approx(wanted, abs=1e-4)
        assert e[0] == d[k] - y[0]


@pytest.mark.parametrize("kind", TYPES)
@pytest.mark.parametrize("update_every", [1, 8])
@pytest.mark.parametrize("name", [*SUPERVISED, "mccc_vc_kalman"])
def test_every_rule_takes_several_references(kind, name, update_every):
    x = noise(kind, 3 * 20_000).reshape(3, -1)
    taps = paths(kind, 3, 4)
    d = (through(x, taps) + 0.01 * noise(kind, x.shape[1], 9)).astype(DTYPE[kind])
    x[1, 5000], d[6000] = np.nan, np.inf

    def make():
        return block("adaptive_filter", kind, 4, rule(name), update_every, references=3)

    ours = make()
    y, _ = ours.process(x, d)
    assert decibels(ours.taps() - taps.ravel()) < -30
    assert (ours.references(), ours.erased_samples(), ours.restarts()) == (3, 2, 0)
    sink = stream(make(), [*x, d], [tag(7), tag(900)], max_items=301)
    np.testing.assert_array_equal(sink.data(), y)
    assert [t.offset for t in sink.tags()] == [7, 900]

    ours.set_taps(taps.ravel()[::-1])
    ours.freeze()
    y, _ = ours.process(x[:, :100], np.zeros(100))
    np.testing.assert_allclose(y[3:], through(x[:, :100], taps[::-1, ::-1])[3:], atol=1e-5)
