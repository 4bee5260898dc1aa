"""The figures that `equalize` prints."""

from __future__ import annotations

import json
import math
import statistics
from dataclasses import asdict, dataclass
from typing import Any

from .monitor import Monitor


@dataclass(frozen=True)
class Report:
    """None stands for a figure that is not known. Figures are taken over the time in lock."""

    symbols: int
    locked: bool
    lock_symbol: int | None
    lock_seconds: float | None
    locked_share: float
    reacquisitions: int | None
    mer_db: float | None
    snr_db: float | None
    clock_error: float | None
    frequency_offset: float | None
    frequency_offset_hz: float | None
    impulse_rate: float | None
    erased_samples: int
    frames: int | None
    input_snrs_db: list[float] | None

    def json(self, chosen: dict[str, Any] | None = None) -> str:
        """Return the figures as JSON, which has no NaN or infinity."""
        figures = (asdict(self) | {"chosen": chosen}).items()
        return json.dumps(
            {
                key: None if isinstance(each, float) and not math.isfinite(each) else each
                for key, each in figures
            }
        )

    def text(self) -> str:
        """Return the figures as lines for people to read."""
        rows = [("Symbols", f"{self.symbols}")]
        if self.lock_symbol is None:
            rows.append(("Locked", "never"))
        else:
            seconds = "" if self.lock_seconds is None else f" ({self.lock_seconds:.4g} s)"
            rows.append(("Locked", f"from symbol {self.lock_symbol}{seconds}"))
            rows.append(("Time in lock", f"{self.locked_share:.0%}"))
        if self.frames is not None:
            rows.append(("Frames", f"{self.frames}"))
        elif self.reacquisitions:
            rows.append(
                ("Re-acquisitions", f"{self.reacquisitions} (each may change the rotation)")
            )
        return "\n".join(f"{name:<18}{value}" for name, value in rows + self._measured_rows())

    def _measured_rows(self) -> list[tuple[str, str]]:
        rows = []
        if self.mer_db is not None:
            rows.append(("MER", f"{self.mer_db:.1f} dB"))
        if self.snr_db is not None:
            rows.append(("Es/N0", f"{self.snr_db:.1f} dB"))
        if self.input_snrs_db:
            rows.append(("Inputs' Es/N0", ", ".join(f"{snr:.1f} dB" for snr in self.input_snrs_db)))
        if self.clock_error is not None:
            rows.append(("Clock error", f"{1e6 * self.clock_error:+.1f} ppm"))
        if self.frequency_offset is not None:
            hertz = self.frequency_offset_hz
            suffix = "" if hertz is None else f" ({hertz:+.4g} Hz)"
            rows.append(("Frequency offset", f"{self.frequency_offset:+.2e} cycles/symbol{suffix}"))
        if self.impulse_rate is not None:
            rows.append(("Impulse rate", f"{self.impulse_rate:.2%}"))
        if self.erased_samples:
            rows.append(("Erased samples", f"{self.erased_samples} (NaN, infinite or huge)"))
        return rows


def make_report(
    monitor: Monitor, symbol_rate: float | None, is_complex: bool, frames: int | None
) -> Report:
    """Sum up a finished run."""
    first = monitor.first_lock()
    in_lock = [reading for reading in monitor.readings if reading.locked]
    # A burst can fall between two readings; the equalizer keeps its last figures in lock.
    counted = in_lock or ([] if first is None else monitor.readings[-1:])

    def median(name: str) -> float | None:
        values = [value for each in counted if (value := getattr(each, name)) is not None]
        return float(statistics.median(values)) if values else None

    has_antennas = hasattr(monitor.block, "antennas") and monitor.block.antennas() > 1
    offset = median("frequency_offset") if is_complex else None
    return Report(
        symbols=monitor.symbols,
        locked=first is not None,
        lock_symbol=first,
        lock_seconds=first / symbol_rate if symbol_rate and first is not None else None,
        locked_share=monitor.locked_share(),
        reacquisitions=monitor.reacquisitions(),
        mer_db=median("mer"),
        snr_db=median("snr"),
        clock_error=median("clock_error"),
        frequency_offset=offset,
        frequency_offset_hz=offset * symbol_rate if symbol_rate and offset is not None else None,
        impulse_rate=median("impulse_rate"),
        erased_samples=monitor.block.erased_samples(),
        frames=frames,
        input_snrs_db=monitor.block.input_snrs() if has_antennas and first is not None else None,
    )
