"""GNU Radio's own equalizer, for comparison."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
from gnuradio import blocks, digital, gr

from ..scoring import Array, mean_power

_STEP_SIZES = (1e-4, 3e-4, 1e-3, 3e-3, 1e-2)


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
        output = scale * np.array(sink.data())
        # A setting that has diverged gives NaN or Inf, which counts as no output.
        yield np.where(np.abs(output) < 1e6, output, 0)
