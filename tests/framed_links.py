"""Frames as bursts or back to back, for the tests of frames and fading."""

from dataclasses import dataclass

import numpy as np
from gnuradio import correntropy
from gnuradio.correntropy.simulation import white_noise

SPS = 4


def layout(name, *runs, seed=1):
    """A frame of known and unknown runs, in turn."""
    known = np.random.default_rng(seed).choice(correntropy.modulation_points(name), sum(runs))
    return np.where(np.repeat(np.arange(len(runs)) % 2, runs), np.nan, known)


def filled(rng, name, frame, count):
    """`count` such frames with random data, by [frame, symbol]."""
    data = rng.choice(correntropy.modulation_points(name), (count, len(frame)))
    return np.where(np.isnan(frame), data, frame)


def through_air(name, symbols, **channel):
    keying = name if name in ("oqpsk", "pi4qpsk") else "plain"
    air = correntropy.radio_channel_cc(SPS, 1, keying=keying, **channel)
    return np.concatenate([air.process(symbols.astype(np.complex64)), air.flush()])


def with_noise(rng, name, samples, snr_db):
    power = np.mean(abs(correntropy.modulation_points(name)) ** 2)
    noise = white_noise(rng, len(samples), np.iscomplexobj(samples))
    return samples + np.sqrt(SPS * power * 10 ** (-snr_db / 10)) * noise


@dataclass
class Bursts:
    frames: np.ndarray
    samples: np.ndarray
    starts: list
    gains_db: list
    offsets: list


def bursts(name, frame, count, snr_db, seed=0, widest_offset=0.45, spread_db=15, gap=None):
    """Each has its own level, from `snr_db` up, and its own echo, clock and carrier."""
    rng = np.random.default_rng(seed)
    made = Bursts(filled(rng, name, frame, count), np.empty(0), [], [], [])
    for sent in made.frames:
        made.starts.append(len(made.samples) / SPS + 8)
        made.gains_db.append(rng.uniform(0, spread_db))
        made.offsets.append(rng.uniform(-widest_offset, widest_offset))
        turns = np.exp(2j * np.pi * rng.random(2))
        burst = through_air(
            name,
            np.pad(sent, (8, gap - 8 if gap else rng.integers(8, 200))),
            frequency=made.offsets[-1],
            clock_error=rng.uniform(-3e-3, 3e-3),
            delays=[0, rng.uniform(0.5, 3)],
            gains=10 ** (made.gains_db[-1] / 20) * turns * [1, 0.3],
        )
        made.samples = np.append(made.samples, burst)
    made.samples = with_noise(rng, name, made.samples, snr_db).astype(np.complex64)
    return made


def chain(name, frame, count, snr_db, seed=0, **channel):
    """Frames back to back, and their samples."""
    rng = np.random.default_rng(seed)
    frames = filled(rng, name, frame, count)
    samples = through_air(name, np.pad(frames.ravel(), 20), seed=seed, **channel)
    return frames, with_noise(rng, name, samples, snr_db).astype(np.complex64)


def run(block, samples, **wanted):
    parts = block.process(samples, **wanted), block.flush(**wanted)
    return (
        [np.concatenate(each) for each in zip(*parts, strict=True)]
        if wanted
        else np.concatenate(parts)
    )


def decided(name, symbols):
    points = correntropy.modulation_points(name)
    return abs(np.asarray(symbols)[..., None] - points).argmin(axis=-1)


def error_rates(name, frame, frames, packets):
    """Of each packet against its frame's payload, with no rotation forgiven."""
    assert len(packets) == len(frames)
    got = np.array([packet.symbols for packet in packets])
    return np.mean(decided(name, got) != decided(name, frames[:, np.isnan(frame)]), axis=1)
