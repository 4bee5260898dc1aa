"""SpeexDSP's echo canceller, for comparison where its library is installed."""

from __future__ import annotations

import ctypes.util

import numpy as np

from ..acoustics import SAMPLE_RATE
from ..scoring import Array

LIBRARY = ctypes.util.find_library("speexdsp")

_FRAME = 128
_SET_SAMPLING_RATE = 24
_FULL_SCALE = 32767


def cancel(played: Array, heard: Array, num_taps: int) -> Array:
    """Return `heard` less the echo of `played`. Both must be whole frames, within -1 to 1."""
    speex = ctypes.CDLL(LIBRARY)
    speex.speex_echo_state_init.restype = ctypes.c_void_p
    state = ctypes.c_void_p(speex.speex_echo_state_init(_FRAME, num_taps))
    speex.speex_echo_ctl(state, _SET_SAMPLING_RATE, ctypes.byref(ctypes.c_int(SAMPLE_RATE)))
    signals = np.clip([heard, played, np.zeros(len(heard))], -1, 1)
    frames = np.rint(_FULL_SCALE * signals).astype(np.int16).reshape(3, -1, _FRAME)
    for frame in frames.swapaxes(0, 1):
        speex.speex_echo_cancellation(state, *(samples.ctypes for samples in frame))
    speex.speex_echo_state_destroy(state)
    return np.asarray(frames[2].ravel() / _FULL_SCALE)
