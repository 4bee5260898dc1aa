"""Finds the AX.25 frames in soft symbols that have G3RUH scrambling and NRZI coding."""

from __future__ import annotations

import binascii
import re

import numpy as np

from ..scoring import Array

_BETWEEN_FLAGS = re.compile(b"(?<=01111110)(?=(.*?)01111110)")
_SHORTEST = 17 * 8  # Two addresses, the control byte and the check.
_GOOD_REMAINDER = 0x1D0F


def frames_in(symbols: Array) -> set[bytes]:
    """Return the frames whose CRC is right. The symbols' polarity does not matter."""
    line = np.real(symbols) > 0
    plain = line[17:] ^ line[5:-12] ^ line[:-17]
    text = np.where(plain[1:] == plain[:-1], b"1", b"0").tobytes()
    frames = set()
    for stuffed in _BETWEEN_FLAGS.findall(text):
        bits = np.frombuffer(stuffed.replace(b"111110", b"11111"), np.uint8) & 1
        # Bytes are sent low bit first, so the CRC runs over them packed the other way round.
        is_whole = len(bits) >= _SHORTEST and len(bits) % 8 == 0
        if is_whole and binascii.crc_hqx(np.packbits(bits).tobytes(), 0xFFFF) == _GOOD_REMAINDER:
            frames.add(np.packbits(bits[:-16], bitorder="little").tobytes())
    return frames
