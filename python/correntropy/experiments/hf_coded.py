"""Coded bit error rates on a poor HF path, in the manner of MIL-STD-188-110 Appendix C."""

from __future__ import annotations

from typing import Any

import numpy as np
from gnuradio import blocks, fec, gr

from .._native import auto_receiver_cc, labelled_points, radio_channel_cc
from ..scoring import Array
from ..simulation import white_noise
from .outcome import Outcome, Row, panels

_SYMBOL_RATE, _SAMPLE_RATE, _BANDWIDTH, _ROLLOFF = 2400, 9600, 3000, 0.25
_PATHS: dict[str, Any] = {
    "delays": [0, 2e-3 * _SYMBOL_RATE],
    "gains": [0.5**0.5] * 2,
    "doppler_spread": 1,
}
_KNOWN, _DATA, _FRAMES = 31, 256, 72
_LEAD = 4  # Frames either side of the block, in place of the standard's preamble.
_CODE = (7, 2, [109, 79])  # Constraint length, 1 / rate and polynomials.
_KEPT = np.array([1, 1, 1, 0, 0, 1], bool)  # Punctured to rate 3/4.
_DECODER_SCALE = 0.25  # The decoder clips its input at about 2.7.

TARGET_SNR_DB = {"qpsk": 14, "8psk": 19, "16qam": 23}
"""In 3 kHz, for a bit error rate of 1e-5."""
_BELOW_TARGET_DB = (4, 2, 0)


def _through(source: gr.basic_block, coder: gr.basic_block) -> Array:
    top, sink = gr.top_block(), blocks.vector_sink_b()
    top.connect(source, coder, sink)
    top.run()
    return np.array(sink.data())


def _encoded(bits: Array) -> Array:
    code = fec.cc_encoder_make(len(bits), *_CODE, mode=fec.CC_TAILBITING)
    coded = _through(blocks.vector_source_b(bits.tolist()), fec.encoder(code, 1, 1))
    return np.compress(np.resize(_KEPT, len(coded)), coded)


def _decoded(soft_bits: Array) -> Array:
    count = len(soft_bits) * 3 // 4
    full = np.zeros(2 * count)
    full[np.resize(_KEPT, len(full))] = _DECODER_SCALE * soft_bits
    code = fec.cc_decoder.make(count, *_CODE, mode=fec.CC_TAILBITING)
    decoder = fec.extended_decoder(code, threading=None, puncpat="11")
    return _through(blocks.vector_source_f(full.tolist()), decoder)


def bit_errors(constellation: str, snr_db: float, seed: int) -> tuple[int, int]:
    """Return the wrong bits and all bits of one interleaver block. A missed frame is erased."""
    rng = np.random.default_rng([seed, 2])
    points = labelled_points(constellation)
    width = len(points).bit_length() - 1
    bits = rng.integers(2, size=_FRAMES * _DATA * width * 3 // 4)
    order = rng.permutation(_FRAMES * _DATA * width)
    labels = _encoded(bits)[order].reshape(_FRAMES, _DATA, width) @ (1 << np.arange(width)[::-1])
    known = np.random.default_rng(0).choice(labelled_points("8psk"), _KNOWN)
    data = points[np.pad(labels, ((_LEAD, _LEAD), (0, 0)), "wrap")]
    sent = np.hstack([np.tile(known, (len(data), 1)), data]).ravel()

    rates = _SAMPLE_RATE, _SYMBOL_RATE
    air = radio_channel_cc(*rates, rolloff=_ROLLOFF, frequency=20, seed=seed, **_PATHS)
    samples = np.concatenate([air.process(sent), air.flush()])
    noise_power = _SAMPLE_RATE / _BANDWIDTH * 10 ** (-snr_db / 10)
    frame = np.append(known, np.full(_DATA, np.nan))
    receiver = auto_receiver_cc(constellation, *rates, rolloff=_ROLLOFF, frame=frame)
    receiver.process(samples + noise_power**0.5 * white_noise(rng, len(samples), True))
    receiver.flush()

    received = np.zeros((len(data), _DATA * width))
    for packet in receiver.packets():
        received[round(packet.place / len(frame))] = packet.bits.ravel()
    soft_bits = np.empty(len(order))
    soft_bits[order] = received[_LEAD:-_LEAD].ravel()
    return int(np.sum(_decoded(soft_bits) != bits)), len(bits)


def hf_coded(trials: int) -> Outcome:
    """The bit error rate at each target's SNR and below it, over `trials` blocks of 8.6 s."""
    figure, (axes,) = panels("Rate-3/4 code on two paths, 2 ms apart and fading at 1 Hz")
    rows = []
    for place, (name, target) in enumerate(TARGET_SNR_DB.items()):
        snrs = [target - below for below in _BELOW_TARGET_DB]
        counts = np.array(
            [
                np.sum([bit_errors(name, snr, seed) for seed in range(trials)], axis=0)
                for snr in snrs
            ]
        )
        wrong, total = counts.T
        colour = f"C{place}"
        axes.semilogy(snrs, np.where(wrong > 0, wrong / total, np.nan), "o-", c=colour, label=name)
        axes.semilogy(snrs, np.where(wrong == 0, 1 / total, np.nan), "v", c=colour)
        axes.semilogy(target, 1e-5, "x", c=colour)
        rows += [
            Row(f"HF bit error rate, {name}, {snr} dB", f"{errors / bits:.1e} ({errors} of {bits})")
            for snr, (errors, bits) in zip(snrs, counts, strict=True)
        ]
    axes.set(xlabel="SNR in 3 kHz, dB (x: target; triangle: no errors)", ylabel="Bit error rate")
    axes.legend()
    return Outcome(figure, rows)
