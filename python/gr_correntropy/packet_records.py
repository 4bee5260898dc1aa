"""Frames for `equalize`: the frame that its options give, and a line of JSON for each packet."""

from __future__ import annotations

import argparse
import json
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from gnuradio import correntropy
from gnuradio.correntropy.scoring import Array

from .errors import CommandError
from .formats import format_of
from .points import Modulation


def check_frame_options(arguments: argparse.Namespace) -> None:
    """Refuse options that do not go with --sync, or need it."""
    if (arguments.sync is None) != (arguments.length is None):
        raise CommandError("--sync and --length go together")
    if arguments.sync is None:
        return
    if arguments.rule:
        raise CommandError("a bare rule finds no frames: leave out --rule or --sync")
    if arguments.output_format or format_of(arguments.output):
        raise CommandError("with --sync, OUT is a line of JSON for each frame: name it OUT.jsonl")


def frame_for(modulation: Modulation, arguments: argparse.Namespace) -> list[complex]:
    """Return the frame of --sync and --length, which is empty without them."""
    if arguments.sync is None:
        return []
    try:
        points = modulation.name or modulation.points
        return correntropy.make_frame(points, arguments.sync, arguments.length)
    except ValueError as error:
        raise CommandError(str(error)) from error


class PacketRecords:
    """Turns a block's packets into lines, and counts them."""

    def __init__(
        self, block: Any, symbol_rate: float | None, arguments: argparse.Namespace
    ) -> None:
        self.count = 0
        self._block, self._symbol_rate = block, symbol_rate
        self._length, self._is_soft = arguments.length, arguments.bits == "soft"
        is_equalizer = hasattr(block, "delay")
        self._delay = block.delay() if is_equalizer else 0
        self._offset_unit = (symbol_rate or 1) if is_equalizer else 1

    def lines(self, outputs: Iterable[Array]) -> Iterator[bytes]:
        """Run through the block's outputs, and yield the lines for the packets among them."""
        for _ in outputs:
            packets = self._block.packets()
            self.count += len(packets)
            yield "".join(f"{json.dumps(self._record(each))}\n" for each in packets).encode()

    def _record(self, packet: correntropy.Packet) -> dict[str, Any]:
        bits, place = packet.bits.ravel()[: self._length], packet.place - self._delay
        record = {
            "place": place,
            "seconds": place / self._symbol_rate if self._symbol_rate else None,
            "level_db": round(packet.level, 2),
            "mer_db": round(packet.mer, 2),
            "offset": packet.offset * self._offset_unit,
            "data": np.packbits(bits > 0).tobytes().hex(),
        }
        return record | (
            {"soft_bits": bits.astype(float).round(3).tolist()} if self._is_soft else {}
        )
