"""GNU Radio's own equalizer and receive chain, for comparison."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
from gnuradio import blocks, digital, gr
from gnuradio import filter as filters

from ..scoring import Array, mean_power

_STEP_SIZES = (1e-4, 3e-4, 1e-3, 3e-3, 1e-2)
# The timing loop's bandwidth, the equalizer's step and the carrier loop's bandwidth.
_LOOP_SETTINGS = ((0.002, 5e-4, 0.005), (0.005, 2e-3, 0.015))
# Over the signal's RMS. A larger spark can send symbol_sync into an endless loop.
_HEADROOM = 4


def _finite(sink: blocks.vector_sink_c) -> Array:
    """A setting that has diverged gives NaN or Inf, which counts as no output."""
    output = np.array(sink.data())
    return np.where(np.abs(output) < 1e6, output, 0)


def stock_outputs(samples: Array, points: Array, num_taps: int) -> Iterator[Array]:
    """Yield `linear_equalizer`'s output from a unit centre tap, for each rule and several steps."""
    scale = mean_power(points) ** 0.5
    unit_points = points.astype(complex) / scale
    constellation = digital.constellation_calcdist(
        unit_points.tolist(), [], 1, 1, digital.constellation.NO_NORMALIZATION
    ).base()
    start = np.zeros(num_taps, complex)
    start[num_taps // 2] = 1
    source = blocks.vector_source_c((samples.astype(complex) / scale).tolist())

    top, sinks = gr.top_block(), []
    for step in _STEP_SIZES:
        for algorithm in (
            digital.adaptive_algorithm_cma(constellation, step, mean_power(unit_points**2)),
            digital.adaptive_algorithm_lms(constellation, step),
            digital.adaptive_algorithm_nlms(constellation, step * num_taps),
        ):
            equalizer = digital.linear_equalizer(num_taps, 1, algorithm.base())
            equalizer.set_taps(start.tolist())
            sinks.append(blocks.vector_sink_c())
            top.connect(source, equalizer, sinks[-1])
    top.run()
    for sink in sinks:
        yield scale * _finite(sink)


def stock_receiver_outputs(
    samples: Array, points: Array, sps: float, rolloff: float
) -> Iterator[Array]:
    """Yield the output of a matched filter, symbol sync, CMA and a Costas loop, slow and fast.

    The samples are tuned already, and their signal has a power of 1.
    """
    unit_points = points / mean_power(points) ** 0.5
    pulse = filters.firdes.root_raised_cosine(1, sps, 1, rolloff, int(16 * sps) | 1)
    top, sinks = gr.top_block(), []
    filtered = np.convolve(samples, pulse)
    filtered /= np.maximum(1, np.abs(filtered) / _HEADROOM)
    matched = blocks.vector_source_c(filtered.tolist())
    for timing, step, loop in _LOOP_SETTINGS:
        constellation = digital.constellation_qpsk().base()
        rule = digital.adaptive_algorithm_cma(constellation, step, mean_power(unit_points**2))
        equalizer = digital.linear_equalizer(21, 2, rule.base())
        equalizer.set_taps(np.eye(21, dtype=complex)[10].tolist())
        sync = digital.symbol_sync_cc(digital.TED_GARDNER, sps, timing, 1, 1.1 / sps, sps / 500, 2)
        sinks.append(blocks.vector_sink_c())
        top.connect(matched, sync, equalizer, digital.costas_loop_cc(loop, 4), sinks[-1])
    top.run()
    return (_finite(sink) for sink in sinks)
