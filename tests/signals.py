# SPDX-License-Identifier: GPL-3.0-or-later
"""Seeded signals and block factories that the tests of the C++ blocks share."""

import contextlib

import numpy as np
from gnuradio import blocks, correntropy, gr
from gnuradio.correntropy.simulation import white_noise

RULES = [name for name in correntropy.rule_names() if getattr(correntropy, name)().equalizes]
SUPERVISED = [name for name in RULES if not getattr(correntropy, name)().blind]
NOISE_MODELS = [
    "bernoulli_gaussian",
    "class_a",
    "alpha_stable",
    "rung_sparks",
    "mains_sparks",
    "noise_bursts",
]
TYPES = ["ff", "cc"]
DTYPE = {"ff": np.float32, "cc": np.complex64}
CONSTELLATION = {"ff": "4pam", "cc": "qpsk"}
MILD_CHANNEL = {"ff": [0.99, 0.12, -0.06], "cc": [0.98 + 0.05j, 0.12 - 0.1j, 0.07j]}


def rule(name, **parameters):
    return getattr(correntropy, name)(**parameters)


def block(name, kind, *arguments, **keywords):
    return getattr(correntropy, f"{name}_{kind}")(*arguments, **keywords)


def noise(kind, length, seed=0):
    return white_noise(np.random.default_rng(seed), length, kind == "cc").astype(DTYPE[kind])


def link(kind, length, constellation=None, *, sps=1, channel=None, snr_db=35, seed=0):
    """Returns the sent symbols and the received samples, whose main path is the channel's first."""
    points = correntropy.constellation_points(
        CONSTELLATION[kind] if constellation is None else constellation
    )
    sent = np.random.default_rng(seed).choice(points, length)
    pulses = np.zeros(length * sps, sent.dtype)
    pulses[::sps] = sent
    shaped = np.convolve(pulses, 1 - abs(np.arange(1 - sps, sps)) / sps, "same")
    x = np.convolve(shaped, MILD_CHANNEL[kind] if channel is None else channel)[: length * sps]
    deviation = np.sqrt(np.mean(abs(points) ** 2)) * 10 ** (-snr_db / 20)
    return sent, (x + deviation * noise(kind, len(x), seed + 1000)).astype(DTYPE[kind])


def tone(frequency, length):
    """Of `frequency` cycles a sample."""
    return np.exp(2j * np.pi * frequency * np.arange(length)).astype(np.complex64)


def receive(ours, samples):
    """All that a block makes of one stream."""
    return np.concatenate([ours.process(samples), ours.flush()])


def system(kind, length, num_taps, *, deviation=0.03, seed=0):
    """Returns an unknown system's taps, its input, and its output in Gaussian noise."""
    taps = noise(kind, num_taps, seed + 2000) / np.sqrt(num_taps)
    x = noise(kind, length, seed)
    d = np.convolve(x, taps)[:length] + deviation * noise(kind, length, seed + 1000)
    return taps, x, d.astype(DTYPE[kind])


def decibels(error):
    """Of the mean power."""
    return 10 * np.log10(np.mean(abs(error) ** 2) + 1e-30)


def weight_error(adaptive, taps):
    """The squared distance from `taps`, in dB."""
    return decibels(np.linalg.norm(adaptive.taps() - taps))


def mer(y, sent, delay, start=0):
    """Of the symbols from `start` on, with no gain or rotation forgiven."""
    got = y[start + delay :]
    return decibels(sent) - decibels(got - sent[start : start + len(got)])


@contextlib.contextmanager
def simd_target(name):
    before = correntropy.simd_target()
    correntropy.set_simd_target(name)
    try:
        yield
    finally:
        correntropy.set_simd_target(before)


def tag(offset, key="mark"):
    return gr.python_to_tag((offset, gr.pmt.intern(key), gr.pmt.from_long(offset), gr.pmt.PMT_F))


def stream(chain, inputs, tags=(), max_items=None):
    """Runs arrays through a block, or a list of blocks, in a flowgraph. Returns the sink."""
    chain = chain if isinstance(chain, list) else [chain]
    letter = "c" if np.iscomplexobj(inputs[0]) else "f"
    graph = gr.top_block()
    for port, samples in enumerate(inputs):
        source = getattr(blocks, f"vector_source_{letter}")(samples, False, 1, list(tags))
        graph.connect(source, (chain[0], port))
    sink = getattr(blocks, f"vector_sink_{letter}")()
    graph.connect(*chain, sink)
    graph.run(max_items or 100_000)
    return sink
