#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-3.0-or-later
"""Send convolutionally coded QPSK through echoes and sparks, and count the frames that are lost.

Auto Equalizer's soft bits go to gnuradio.fec's decoder, beside those of the stock chain.
"""

from __future__ import annotations

import argparse
from typing import Any

import numpy as np
from gnuradio import blocks, correntropy, digital, fec, gr
from numpy.typing import NDArray

FRAME_BITS = 1024
CODE = (7, 2, [109, 79])  # constraint length, 1 / rate and polynomials
QPSK = digital.constellation_qpsk().base()
PREAMBLE = np.random.default_rng(0).choice(correntropy.constellation_points(QPSK), 4000)


def collect(sink: gr.basic_block, *chain: gr.basic_block) -> NDArray[Any]:
    """Run a chain of blocks into `sink`, and return what arrives."""
    top = gr.top_block()
    top.connect(*chain, sink)
    top.run()
    return np.array(sink.data())


def transmit(bits: NDArray[np.uint8], snr_db: float, spark_rate: float) -> NDArray[np.complex64]:
    """Return the received samples: a preamble, then the coded frames, off frequency."""
    code = fec.cc_encoder_make(FRAME_BITS, *CODE, mode=fec.CC_TAILBITING)
    symbols = collect(
        blocks.vector_sink_c(),
        blocks.vector_source_b(bits.ravel().tolist()),
        fec.extended_encoder(code, threading=None, puncpat="11"),
        blocks.pack_k_bits_bb(2),
        digital.constellation_encoder_bc(QPSK),
    )
    sent = np.concatenate([PREAMBLE, symbols, PREAMBLE[:100]])
    sent /= sent.std()
    x = np.convolve(sent, [0.95, 0.25j, -0.15]) * np.exp(2e-3j * np.arange(len(sent) + 2))
    noise = correntropy.bernoulli_gaussian(
        noise_variance=10 ** (-snr_db / 10), impulse_rate=spark_rate, impulse_variance=30
    )
    return correntropy.impulsive_noise_cc(noise, seed=1).process(x)


def decoder() -> gr.basic_block:
    code = fec.cc_decoder.make(FRAME_BITS, *CODE, mode=fec.CC_TAILBITING)
    return fec.extended_decoder(code, threading=None, puncpat="11")


def ours(x: NDArray[np.complex64]) -> NDArray[np.generic]:
    """Return the decoded bits. The start of the preamble settles the rotation."""
    equalizer = correntropy.auto_equalizer_cc(QPSK, training=PREAMBLE[:200], training_tag="start")
    start = gr.tag_utils.python_to_tag((0, gr.pmt.intern("start"), gr.pmt.PMT_T))
    top, sink = gr.top_block(), blocks.vector_sink_b()
    top.connect(blocks.vector_source_c(x.tolist(), tags=[start]), equalizer)
    top.connect((equalizer, 0), blocks.null_sink(gr.sizeof_gr_complex))
    top.connect((equalizer, 1), blocks.null_sink(gr.sizeof_float))
    top.connect(
        (equalizer, 2),
        blocks.skiphead(2 * gr.sizeof_float, equalizer.delay() + len(PREAMBLE)),
        blocks.vector_to_stream(gr.sizeof_float, 2),
        blocks.multiply_const_ff(0.25),  # The decoder clips its input at about 2.7.
        decoder(),
        sink,
    )
    top.run()
    return np.array(sink.data())


def stock(x: NDArray[np.complex64]) -> NDArray[np.generic]:
    """The same from CMA and a Costas loop, whose delay and rotation the preamble gives away."""
    y = collect(
        blocks.vector_sink_c(),
        blocks.vector_source_c(x.tolist()),
        digital.linear_equalizer(11, 1, digital.adaptive_algorithm_cma(QPSK, 1e-5, 1).base()),
        digital.costas_loop_cc(0.005, 4),
    )
    matches = np.correlate(y[2000:4020], PREAMBLE[2000:], "valid")
    delay = int(abs(matches).argmax())
    turn = 1j ** np.round(np.angle(matches[delay]) / (np.pi / 2))
    return collect(
        blocks.vector_sink_b(),
        blocks.vector_source_c((y[len(PREAMBLE) + delay :] / turn).tolist()),
        digital.constellation_soft_decoder_cf(QPSK),
        decoder(),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--snr", type=float, default=6, help="in dB, without the sparks")
    parser.add_argument("--spark-rate", type=float, default=0.03, help="share of symbols hit")
    parser.add_argument("--frames", type=int, default=100)
    arguments = parser.parse_args()

    bits = np.random.default_rng(1).integers(2, size=(arguments.frames, FRAME_BITS), dtype=np.uint8)
    x = transmit(bits, arguments.snr, arguments.spark_rate)
    for name, receive in (("Auto Equalizer", ours), ("Stock chain", stock)):
        frames = receive(x)[: bits.size].reshape(-1, FRAME_BITS)
        whole = np.sum(np.all(frames == bits[: len(frames)], axis=1))
        print(f"{name:<16}{len(bits) - whole} of {len(bits)} frames lost")


if __name__ == "__main__":
    main()
