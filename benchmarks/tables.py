# SPDX-License-Identifier: GPL-3.0-or-later
"""Each method of `Benchmark` measures one table."""

from __future__ import annotations

import resource
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import captures
import numpy as np
import receiver
from cases import (
    AUTO,
    AUTO_SEARCHING,
    AUTO_WITH_IMPULSES,
    CHANNEL,
    CONSTELLATIONS,
    DEFAULT_FILTER,
    DTYPES,
    EVERY_CASE,
    HELD_SCIP,
    KINDS,
    SCIP,
    Case,
    received,
)
from gnuradio import blocks, correntropy
from peers import Peers
from timing import Samples, Timer, simd_target

Row = list[str]

TARGET_TAPS = (11, 31, 101)
AUTO_TAPS = 21
# The ratios to the faster peer that each case should reach, real and complex.
TARGETS = {
    SCIP: (5, 4),
    Case("equalizer", "cma"): (5, 4),
    HELD_SCIP: (20, 20),
    Case("adaptive_filter", "mccc_vc_nlms"): (3, 3),
    Case("equalizer", "cip"): (2, 2),
    Case("adaptive_filter", "mccc_vc"): (2, 2),
    Case("equalizer", "mscd"): (1, 1),
}
AUTO_TARGETS = {AUTO: 5, AUTO_WITH_IMPULSES: 2, AUTO_SEARCHING: 0.5}
# They include each length at which the canceller changes its block or its method.
CANCELLER_TAPS = (1, 4, 16, 32, 33, 64, 65, 256, 257, 2048, 16_384)
SPEEX_TAPS, SPEEX_TARGET = 2048, 3


def figure(value: float) -> str:
    return f"{value:.0f}" if value >= 100 else f"{value:.1f}" if value >= 1 else f"{value:.2f}"


def against(rate: float, peer: float, target: float) -> str:
    return f"{figure(rate)} ({rate / peer:.1f}x{'' if rate >= target * peer else ', short'})"


@dataclass(frozen=True)
class Benchmark:
    timer: Timer
    peers: Peers
    tap_counts: tuple[int, ...]

    @property
    def is_quick(self) -> bool:
        return self.timer.tries == 1

    @cache  # noqa: B019 - there is one Benchmark, and it lives as long as the program
    def rate(
        self, case: Case, kind: str, taps: int, sps: int = 1, size: int = 0, target: str = ""
    ) -> float:
        """Of process(), once the block has had time to converge."""
        with simd_target(target):
            block = case.make(kind, taps, sps)
        inputs = case.inputs(kind, self.timer.length, sps)
        block.process(*(samples[:4096] for samples in inputs))
        return self.timer.calls(block.process, inputs, size)

    def targets(self) -> Iterator[Row]:
        """Rates of process(), and their ratios to the faster peer"""
        yield ["Path", "Type", "Target", *(f"{taps} taps" for taps in TARGET_TAPS)]
        for kind, word in KINDS.items():
            yield [
                "liquid-dsp eqlms",
                word,
                "",
                *(figure(self.peers.liquid(kind, n)) for n in TARGET_TAPS),
            ]
        yield [
            "linear_equalizer",
            "complex",
            "",
            *(figure(self.peers.stock(n)) for n in TARGET_TAPS),
        ]
        for case, ratios in TARGETS.items():
            for (kind, word), ratio in zip(KINDS.items(), ratios, strict=True):
                cells = [
                    against(self.rate(case, kind, n), self.peers.fastest(kind, n), ratio)
                    for n in TARGET_TAPS
                ]
                yield [str(case), word, f"{ratio}x", *cells]

    def auto_targets(self) -> Iterator[Row]:
        """auto_equalizer at 21 taps against the faster peer, and RLS at 11 against eqrls"""
        yield ["Path", "Target", *KINDS.values()]
        for case, ratio in AUTO_TARGETS.items():
            cells = [
                against(
                    self.rate(case, kind, AUTO_TAPS), self.peers.fastest(kind, AUTO_TAPS), ratio
                )
                for kind in KINDS
            ]
            yield [str(case), f"{ratio}x", *cells]
        for case in Case("equalizer", "rls"), Case("equalizer", "mccc_vc_rls"):
            yield [
                str(case),
                "10x",
                "",
                against(self.rate(case, "cc", 11), self.peers.liquid("cc", 11, "eqrls"), 10),
            ]

    def receiver_targets(self) -> Iterator[Row]:
        """auto_receiver with soft bits at 4 samples a symbol, against the faster peer"""
        yield ["Input", "Target", "process()", "Flowgraph", "process() with AVX2"]
        cases = captures.targeted(self.timer.length * (2 if self.is_quick else 16))
        narrow = "AVX2" if "AVX2" in correntropy.simd_targets() else ""
        easy = cases[0][0].samples[: len(cases[0][0].samples) // 8]
        with ExitStack() as files:
            path = files.enter_context(receiver.saved(easy))
            runs: list[tuple[receiver.Run, Samples]] = [
                (partial(receiver.stock_chain, captures.SPS, path), easy),
                (partial(self.peers.symtrack, easy, captures.SPS), easy),
            ]
            for capture, _ in cases:
                path = files.enter_context(receiver.saved(capture.samples))
                runs += [
                    (partial(receiver.process, capture), capture.samples),
                    (partial(receiver.flowgraph, capture, path), capture.samples),
                    (partial(receiver.process, capture, narrow), capture.samples),
                ]
            stock, liquid, *ours = receiver.best_rates(runs, self.timer.tries)
        yield ["GNU Radio's chain", "", "", figure(stock), ""]
        yield ["liquid-dsp symtrack", "", figure(liquid), "", ""]
        for (capture, target), rates in zip(cases, np.reshape(ours, (-1, 3)), strict=True):
            cells = [against(rate, max(stock, liquid), target) for rate in rates]
            yield [capture.title, f"{target}x", *cells[:2], cells[2] if narrow else ""]

    def receiver(self) -> Iterator[Row]:
        """auto_receiver on other input"""
        paths = ["Stock chain", "process()", "Flowgraph", "Command"]
        yield ["Input", "Samples a symbol", *paths, "Longest call, ms"]
        tries = 1 if self.is_quick else 2
        for capture in captures.assorted(self.timer.length * (2 if self.is_quick else 32)):
            size = min(len(capture.samples), 2 * self.timer.length)
            easy = captures.link(size, sps=capture.sps).samples
            with_command = not self.is_quick and len(capture.frame) == 0
            rates = receiver.interface_rates(capture, easy, tries, with_command)
            cells = [*map(figure, rates), ""][: len(paths)]
            longest = figure(1e3 * receiver.longest_call(capture, tries))
            yield [capture.title, f"{capture.sps:g}", *cells, longest]

    def canceller(self) -> Iterator[Row]:
        """adaptive_filter's default rule, against eqlms (target 1x) and SpeexDSP (3x)"""
        yield ["Taps", "Peer", *KINDS.values()]
        for taps in CANCELLER_TAPS:
            cells = [
                against(self.rate(DEFAULT_FILTER, kind, taps), self.peers.liquid(kind, taps), 1)
                for kind in KINDS
            ]
            yield [str(taps), "liquid-dsp eqlms", *cells]
        rate = self.rate(DEFAULT_FILTER, "ff", SPEEX_TAPS)
        for frame in 128, 256:
            cell = against(rate, self.peers.speex(SPEEX_TAPS, frame), SPEEX_TARGET)
            yield [str(SPEEX_TAPS), f"SpeexDSP, frames of {frame}", cell, ""]

    def by_taps(self) -> Iterator[Row]:
        """Every rule by tap count, real / complex"""
        yield ["Path", *map(str, self.tap_counts)]
        for case in EVERY_CASE:
            yield [
                str(case),
                *(both(self.rate(case, kind, taps) for kind in KINDS) for taps in self.tap_counts),
            ]

    def by_interface(self) -> Iterator[Row]:
        """Interfaces at 11 taps (auto_equalizer: 21), real / complex"""
        has_avx2 = "AVX2" in correntropy.simd_targets()
        longest = self.timer.length
        yield ["Path", f"{longest:,}-sample calls", "64-sample calls", "Flowgraph", "sps=2", "AVX2"]
        for case in EVERY_CASE:
            taps = 11 if case.rule else AUTO_TAPS
            rate = partial(self.rate, case, taps=taps)
            yield [
                str(case),
                both(rate(kind, size=longest) for kind in KINDS),
                both(rate(kind, size=64) for kind in KINDS),
                both(
                    self.timer.flowgraph(case.make(kind, taps), case.inputs(kind, longest))
                    for kind in KINDS
                ),
                both(rate(kind, sps=2) for kind in KINDS)
                if case.block != "adaptive_filter"
                else "",
                both(rate(kind, target="AVX2") for kind in KINDS) if has_avx2 else "",
            ]

    def by_constellation(self) -> Iterator[Row]:
        """Constellations at 11 complex taps"""
        names = ["qpsk", "16qam", "256qam", "8psk", "32apsk", "128qam"]
        yield ["Path", *names]
        for case in SCIP, HELD_SCIP, Case("equalizer", "nlms"):
            rates = (
                self.timer.calls(
                    case.make("cc", 11, constellation=name).process,
                    [received(name, self.timer.length)],
                )
                for name in names
            )
            yield [str(case), *map(figure, rates)]

    def by_input(self) -> Iterator[Row]:
        """Unusual input at 21 complex taps"""
        scales = {"Signal": 1, "Silence": 0, "Denormals": 1e-40, "Near underflow": 1e-14}
        yield ["Path", *scales]
        for case in SCIP, HELD_SCIP, DEFAULT_FILTER, Case("adaptive_filter", "mccc_vc_rls"), AUTO:
            inputs = case.inputs("cc", self.timer.length)
            rates = (
                self.timer.calls(
                    case.make("cc", AUTO_TAPS).process,
                    [(samples.astype(complex) * scale).astype(np.complex64) for samples in inputs],
                )
                for scale in scales.values()
            )
            yield [str(case), *map(figure, rates)]

    def other_blocks(self) -> Iterator[Row]:
        """The other blocks, real / complex"""
        yield ["Block", "process()", "Flowgraph"]
        rates: dict[str, list[tuple[float, float]]] = {}
        for kind in KINDS:
            for name, measured in self._other_rates(kind):
                rates.setdefault(name, []).append(measured)
        for name, pairs in rates.items():
            called, streamed = zip(*pairs, strict=True)
            yield [name, both(called) if all(called) else "", both(streamed)]

    def _other_rates(self, kind: str) -> Iterator[tuple[str, tuple[float, float]]]:
        points, timer = CONSTELLATIONS[kind], self.timer
        x, item_size = received(points, timer.length), np.dtype(DTYPES[kind]).itemsize

        def measure(name: str, inputs: list[Samples], *arguments: Any) -> tuple[float, float]:
            make = partial(getattr(correntropy, f"{name}_{kind}"), *arguments)
            output_size = 4 if name == "link_meter" else 0
            return timer.calls(make().process, inputs), timer.flowgraph(make(), inputs, output_size)

        yield "blocks.copy", (0, timer.flowgraph(blocks.copy(item_size), [x]))
        source = getattr(correntropy, f"symbol_source_{kind[0]}")(points)
        sent = source.process(timer.length)
        yield (
            "symbol_source",
            (
                timer.calls(lambda like: source.process(len(like)), [x]),
                timer.flowgraph(source, [], item_size),
            ),
        )
        yield "isi_channel", measure("isi_channel", [sent], CHANNEL)
        for model in (
            correntropy.bernoulli_gaussian(),
            correntropy.class_a(),
            correntropy.alpha_stable(),
        ):
            yield f"impulsive_noise, {model.name}", measure("impulsive_noise", [x], model)
        yield "impulse_blanker", measure("impulse_blanker", [x])
        yield "link_meter", measure("link_meter", [sent, sent], points)

    def memory(self) -> Iterator[Row]:
        """Resident memory over a long complex stream"""
        yield ["Path", "Samples", "Growth, kB"]
        length = self.timer.length
        streams = [
            (str(case), case.make("cc", 11), case.inputs("cc", length))
            for case in (SCIP, DEFAULT_FILTER, AUTO)
        ]
        # The receiver has to lock afresh each time that its capture repeats.
        for capture, _ in captures.targeted(2 * length):
            streams.append(
                (f"auto_receiver: {capture.title}", capture.receiver(), [capture.samples])
            )
        for title, block, inputs in streams:
            calls = max((1 if self.is_quick else 1000) * length // len(inputs[0]), 1)
            growth = memory_growth(block, inputs, calls)
            yield [title, f"{calls * len(inputs[0]):.0e}", str(growth)]


def both(rates: Any) -> str:
    return " / ".join(map(figure, rates))


def memory_growth(block: Any, inputs: list[Samples], calls: int) -> int:
    """In kilobytes, after a hundredth as many calls to settle."""

    def resident_after(count: int) -> int:
        for _ in range(count):
            block.process(*inputs)
            getattr(block, "packets", list)()
        return resident_kilobytes()

    before = resident_after(calls // 100 + 1)
    return resident_after(calls) - before


def resident_kilobytes() -> int:
    with open("/proc/self/statm") as sizes:
        return int(sizes.read().split()[1]) * resource.getpagesize() // 1024
