# SPDX-License-Identifier: GPL-3.0-or-later
"""impulse_blanker takes out impulses and nothing else."""

import numpy as np
import pytest
from auto_links import oversampled_link
from gnuradio import correntropy
from scipy.signal import hilbert, iirpeak, lfilter
from signals import CONSTELLATION, DTYPE, TYPES, block, decibels, noise

pytestmark = pytest.mark.parametrize("kind", TYPES)


def blanked(kind, x, **keywords):
    blanker = block("impulse_blanker", kind, **keywords)
    return blanker.process(np.concatenate([x, np.zeros(blanker.delay())]))[blanker.delay() :]


def shaped(kind, sps=8):
    return oversampled_link(CONSTELLATION[kind], 5000, sps, 0, seed=1)[1].astype(DTYPE[kind])


@pytest.mark.parametrize("what", ["shaped", "symbols", "rectangular", "tone", "chirp"])
def test_clean_signals_pass_unchanged(kind, what):
    symbols = oversampled_link(CONSTELLATION[kind], 5000, 1, 0, seed=1)[0].sent
    time = np.arange(40_000)
    x = {
        "shaped": shaped(kind),
        "symbols": symbols,
        "rectangular": np.repeat(symbols, 10),
        "tone": np.exp(0.3j * time) + 5,
        "chirp": np.exp(3e-5j * time**2),
    }[what]
    x = (x if kind == "cc" else x.real).astype(DTYPE[kind])
    assert np.array_equal(blanked(kind, x)[:-4], x[:-4])


def test_gaussian_noise_is_hardly_touched(kind):
    x = noise(kind, 1_000_000)
    assert np.mean(blanked(kind, x) != x) < 2e-5


@pytest.mark.parametrize("floor", [0, 1e-4, 0.1])
def test_burst_edges_are_left_alone(kind, floor):
    signal = shaped(kind)
    rng = np.random.default_rng(2)
    x = floor * noise(kind, len(signal))
    inside = np.zeros(len(x), bool)
    for start in range(1000, len(x) - 2000, 1501):
        inside[start : start + rng.integers(100, 700)] = True
    x[inside] += signal[inside]
    assert np.array_equal(blanked(kind, x)[inside], x[inside])


@pytest.mark.parametrize("scale", [1e-12, 1, 1e9])
@pytest.mark.parametrize("size", [3, 30, 1e4])
def test_impulses_are_replaced_by_what_was_under_them(kind, scale, size):
    clean = shaped(kind)
    x = clean.copy()
    x[500::97] += size * clean.std()
    assert decibels(blanked(kind, scale * x) / scale - clean) - decibels(clean) < -35


def test_erased_samples_are_filled_in_and_counted(kind):
    clean = shaped(kind)
    x = clean.copy()
    x[[1000, 2000, 3000]] = np.nan, np.inf, 1e38
    blanker = block("impulse_blanker", kind)
    output = blanker.process(x)[blanker.delay() :]
    assert abs(output - clean[: len(output)]).max() < 0.2 * clean.std()
    assert (blanker.erased_samples(), blanker.blanked_samples()) == (3, 3)


def test_a_lower_threshold_blanks_more(kind):
    x = noise(kind, 100_000)
    shares = [np.mean(blanked(kind, x, threshold=value) != x) for value in (2, 3, 6)]
    assert shares[0] > shares[1] > shares[2] == 0


def voiced_speech(kind, seed):
    """Syllables of pitch pulses through three formants, at 16,000 samples a second."""
    rng, parts = np.random.default_rng(seed), []
    for _ in range(30):
        length = rng.integers(1500, 5000)
        cycles = np.cumsum(np.linspace(*rng.uniform(80, 240, 2), length) / 16_000)
        sound = np.diff(np.floor(cycles), prepend=0) + 0.03 * rng.standard_normal(length)
        for formant in rng.uniform([300, 900, 2300], [800, 2200, 3400]):
            sound = lfilter(*iirpeak(formant, 6, 16_000), sound) + 0.15 * sound
        parts += [np.hanning(length) * sound / sound.std(), np.zeros(rng.integers(2000))]
    speech = np.concatenate(parts)
    speech = hilbert(speech) if kind == "cc" else speech
    return (speech + 0.005 * noise(kind, len(speech), seed)).astype(DTYPE[kind])


@pytest.mark.parametrize("seed", range(3))
def test_voiced_speech_is_left_alone_and_clicks_on_it_are_not(kind, seed):
    speech = voiced_speech(kind, seed)
    assert decibels(blanked(kind, speech) - speech + 1e-9) < decibels(speech) - 32
    clicks = 20 * noise(kind, len(speech), 9) * (np.arange(len(speech)) % 499 == 0)
    assert decibels(blanked(kind, speech + clicks) - speech) < decibels(clicks) - 15


def ofdm(kind, size, used, snr_db):
    """Unwindowed, so that it jumps at each symbol."""
    bins = np.zeros((60_000 // size, size), complex)
    bins[:, np.arange(used) - used // 2] = noise("cc", len(bins) * used).reshape(-1, used)
    symbols = np.fft.ifft(bins)
    x = np.hstack([symbols[:, -size // 4 :], symbols]).ravel()
    x = x / x.std() + 10 ** (-snr_db / 20) * noise("cc", len(x), 3)
    return (x if kind == "cc" else x.real).astype(DTYPE[kind])


@pytest.mark.parametrize(("size", "used"), [(64, 52), (256, 64)])
@pytest.mark.parametrize("snr_db", [20, 60])
def test_the_jumps_of_ofdm_are_not_sparks(kind, size, used, snr_db):
    x = ofdm(kind, size, used, snr_db)
    assert np.count_nonzero(blanked(kind, x) != x) <= 2


def with_sparks(kind, clean, model):
    return block("impulsive_noise", kind, model, 4).process(clean)


@pytest.mark.parametrize(
    "model",
    [
        correntropy.rung_sparks(0, 0.003, 2000, 0.4, "digital"),
        correntropy.rung_sparks(0, 0.015, 500, 0.3, "analogue"),
        correntropy.mains_sparks(0, 120.3, 0, 300, 0.25),
    ],
    ids=["digital", "dense", "mains"],
)
@pytest.mark.parametrize("what", ["shaped", "ofdm"])
def test_rung_sparks_leave_far_less_than_the_best_clipper(kind, what, model):
    clean = ofdm(kind, 256, 64, 25) if what == "ofdm" else shaped(kind)
    clean = clean / clean.std() + 0.03 * noise(kind, len(clean), 5)
    x = with_sparks(kind, clean, model)
    clipper = min(decibels(x / np.maximum(1, abs(x) / at) - clean) for at in np.arange(1, 4, 0.25))
    assert decibels(blanked(kind, x) - clean) < clipper - 8


def test_sparks_are_removed_alike_at_any_scale_and_in_any_split(kind):
    x = with_sparks(kind, shaped(kind)[:15_000], correntropy.rung_sparks(0.01, 0.01, 1e4))
    whole = blanked(kind, x)
    ours = block("impulse_blanker", kind)
    parts = [ours.process(part) for part in np.array_split(x, 211)]
    np.testing.assert_array_equal(np.concatenate(parts)[ours.delay() :], whole[: -ours.delay()])
    for scale in 1e-10, 1e10:
        assert decibels(blanked(kind, scale * x) / scale - whole) < decibels(whole) - 25


def test_it_follows_a_change_of_shape(kind):
    clean = np.tile(shaped(kind), 3)
    clean = clean / clean.std() + 0.03 * noise(kind, len(clean), 5)
    first, second = np.split(clean, [len(clean) // 3])
    x = np.append(
        with_sparks(kind, first, correntropy.rung_sparks(0, 0.01, 2000, 0.45, "digital")),
        with_sparks(kind, second, correntropy.rung_sparks(0, 0.01, 2000, 0.25, "analogue")),
    )
    assert decibels((blanked(kind, x) - clean)[-20_000:]) < -22
