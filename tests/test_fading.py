"""`auto_receiver` on paths that fade, with known symbols and without."""

import numpy as np
import pytest
from framed_links import (
    SPS,
    chain,
    decided,
    error_rates,
    filled,
    layout,
    run,
    through_air,
    with_noise,
)
from gnuradio import correntropy
from gnuradio.correntropy.experiments.hf_coded import bit_errors
from scipy.signal import correlate

HF_FRAME = layout("8psk", 80, 32, 16, 32, 16, 32, 16, 32)


def two_paths(delay, hertz):
    return {
        "delays": [0, delay],
        "gains": [0.707] * 2,
        "doppler_spread": hertz / 2400,
        "frequency": 0.03,
    }


@pytest.mark.parametrize(("delay", "hertz"), [(2.4, 0.5), (4.8, 1), (7.2, 10)])
def test_every_frame_comes_through_a_watterson_channel(delay, hertz):
    frames, samples = chain("8psk", HF_FRAME, 40, 25, **two_paths(delay, hertz))
    receiver = correntropy.auto_receiver_cc("8psk", SPS, 1, frame=HF_FRAME)
    run(receiver, samples)
    packets = receiver.packets()
    assert error_rates("8psk", HF_FRAME, frames, packets).mean() < 0.005
    assert set(np.diff([packet.place for packet in packets])) == {len(HF_FRAME)}
    assert abs(receiver.carrier_frequency() - 0.03) < 0.005


def test_the_count_holds_and_the_soft_bits_weaken_through_a_deep_fade():
    frames, clean = chain("8psk", HF_FRAME, 30, 100, delays=[0, 3], gains=[1, 0.5j])
    time = np.arange(len(clean)) / SPS
    gain = np.tanh((time - 4000) / 1200) ** 3 * (1 + 0.4 * np.sin(time / 300))
    receiver = correntropy.auto_receiver_cc("8psk", SPS, 1, frame=HF_FRAME)
    run(receiver, with_noise(np.random.default_rng(0), "8psk", gain * clean, 25))
    packets = receiver.packets()
    rates = error_rates("8psk", HF_FRAME, frames, packets)
    assert rates[15] > 0.5
    assert not rates[:9].any()
    assert not rates[21:].any()
    assert abs(packets[15].bits).mean() < 0.5 < 5 < abs(packets[5].bits).mean()


def differential_errors(name, got, sent):
    steps = [np.exp(1j * np.angle(each[1:] * each[:-1].conj())) for each in (got, sent)]
    delay = abs(correlate(np.pad(steps[0], 64), steps[1][:2000], "valid")[:128]).argmax()
    aligned = np.pad(steps[0], 64)[delay:][: len(steps[1])]
    return np.sum(abs(np.angle(aligned * steps[1][: len(aligned)].conj()))[500:-500] > np.pi / 4)


@pytest.mark.parametrize("name", ["qpsk", "pi4qpsk"])
def test_blind_it_beats_a_differential_detector(name):
    ours = plain = 0
    for seed in range(3):
        frames, samples = chain(name, layout(name, 0, 10_000), 1, 20, seed, doppler_spread=2e-3)
        symbols = run(correntropy.auto_receiver_cc(name, SPS, 1), samples)
        points = correntropy.modulation_points(name)
        ours += differential_errors(name, points[decided(name, symbols)], frames[0])
        pulse = through_air("bpsk", np.pad([1.0], 8)).real[: 16 * SPS + 1]
        matched = np.convolve(samples, pulse)[8 * SPS :: SPS]  # Its timing is exact.
        turns = np.exp(-0.25j * np.pi * np.arange(len(matched)) * (name == "pi4qpsk"))
        plain += differential_errors(name, matched * turns, frames[0])
    assert ours < plain


@pytest.mark.parametrize(
    ("sent", "told"), [("8psk", "qpsk"), ("16qam", "qpsk"), ("qpsk", "8psk"), ("qpsk", "16qam")]
)
def test_fading_does_not_hide_a_wrong_constellation(sent, told):
    _, samples = chain(sent, layout(sent, 0, 6000), 1, 28, doppler_spread=2e-3)
    receiver = correntropy.auto_receiver_cc(told, SPS, 1)
    run(receiver, samples)
    assert receiver.locked_symbols() < 600


def test_a_chain_that_starts_wrong_does_not_stay_lost():
    assert bit_errors("8psk", 19, seed=27)[0] == 0


@pytest.mark.parametrize("seed", [*range(14), 44, 122, 192])
def test_a_weak_chain_settles_on_neither_a_false_spread_nor_a_false_carrier(seed):
    frame = np.append(layout("8psk", 31), np.full(256, np.nan))
    rng = np.random.default_rng(seed)
    frames = filled(rng, "qpsk", frame, 30)
    paths = two_paths(4.8, 1) | {"frequency": 0.008}
    clean = through_air("qpsk", frames.ravel(), seed=seed, **paths)
    receiver = correntropy.auto_receiver_cc("qpsk", SPS, 1, frame=frame)
    run(receiver, with_noise(rng, "qpsk", clean, 12))
    packets = receiver.packets()
    places = [round(packet.place / len(frame)) for packet in packets]
    assert np.sum(error_rates("qpsk", frame, frames[places], packets) < 0.5) >= 27
    levels = np.mean(abs(clean[: SPS * frames.size].reshape(30, -1)) ** 2, axis=1)
    losses = 12 + 10 * np.log10(levels[places]) - [packet.mer for packet in packets]
    assert np.median(losses) < 1
