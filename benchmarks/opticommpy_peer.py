# SPDX-License-Identifier: GPL-3.0-or-later
"""Runs OptiCommPy's equalizer for antennas.py. It needs a newer NumPy than GNU Radio takes."""

import sys
import time

import numpy as np
from optic.dsp.equalization import mimoAdaptEqualizer
from optic.utils import parameters

TRAINING = 20_000  # symbols

job, domain, result = sys.argv[1:]
with np.load(job) as arrays:
    x, sent = arrays["x"].T.copy(), arrays["sent"].T.copy()
settings = parameters()
settings.M, settings.domain, settings.prgsBar = 16, domain, False
settings.alg, settings.mu = ["nlms", "dd-lms"], [2e-2, 2e-4]
settings.L = [TRAINING, len(sent) - TRAINING - 100]
seconds = []
for _ in range(3):  # The first try compiles it.
    began = time.process_time()
    symbols = mimoAdaptEqualizer(x, settings, sent)
    seconds.append(time.process_time() - began)
np.savez(result, symbols=symbols.T, seconds=min(seconds))
