"""Public recordings of real signals: our blocks beside gr-satellites' demodulators."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import soundfile
from gnuradio import blocks, gr
from scipy import signal

from .. import _native as ours
from ..scoring import Array, decibels, decide, mean_power
from .ax25 import frames_in
from .outcome import Outcome, Row, panels

BAUD_RATES = {
    "BPSK": dict.fromkeys(("picsat_9k6", "il01", "entrysat", "zhou_enlai"), 9600)
    | dict.fromkeys(("gr01", "kr01"), 1200),
    "FSK": dict.fromkeys(("aalto1", "irazu", "koyo", "se01", "us01", "us04"), 9600),
}
DPMR = "dpmr.s16"
FILES = [*(f"{name}.wav" for names in BAUD_RATES.values() for name in names), DPMR]

_SAMPLE_RATE = 48_000
_PEER = "gr-satellites"
_NOMINAL_CARRIERS = {1200: 1500, 9600: 12_000}  # By the baud rate, as gr-satellites has them.
_SPARKS_A_SYMBOL = 0.01
_LEVELS_DB = (-30.0, 30.0)  # Where the noise's power is looked for, over the recording's.
_HALVINGS, _CALIBRATING_TRIALS = 8, 9
_STRONGER_DB = 20
_DPMR_BAUD, _DPMR_ROLLOFF, _DPMR_WINDOW = 2400, 0.2, 480

Receiver = Callable[[Array], Array]


class RecordingError(ValueError):
    """A file is not the recording of that name."""


def _audio(path: Path) -> Array:
    try:
        audio, rate = soundfile.read(path, dtype="float32")
    except soundfile.LibsndfileError as error:
        raise RecordingError(str(error)) from error
    if rate != _SAMPLE_RATE or audio.shape[0] < rate or audio.ndim != 1:
        raise RecordingError(f"{path} must be a second or more of mono at {_SAMPLE_RATE} Hz")
    return np.asarray(audio)


def _whole(block: Any, samples: Array) -> Array:
    return np.append(block.process(samples), block.flush())


@dataclass(frozen=True)
class Recording:
    """A satellite's AX.25 frames, as BPSK in SSB audio or as FSK after a discriminator."""

    audio: Array
    kind: str
    baud: int

    @cached_property
    def carrier(self) -> float:
        """Where a user would tune: the strongest line in the squared signal, halved."""
        squared = signal.hilbert(self.audio) ** 2
        doubled, power = signal.welch(squared, _SAMPLE_RATE, nperseg=4096, return_onesided=False)
        carriers = doubled % _SAMPLE_RATE / 2
        is_near = np.abs(carriers - _NOMINAL_CARRIERS[self.baud]) < self.baud / 4
        return float(carriers[np.argmax(power * is_near)])

    def demodulate(self, audio: Array) -> Array:
        """Return the soft symbols of gr-satellites."""
        from satellites.components.demodulators import bpsk_demodulator, fsk_demodulator

        if self.kind == "BPSK":
            block = bpsk_demodulator(self.baud, _SAMPLE_RATE, False, self.carrier, options="")
        else:
            block = fsk_demodulator(self.baud, _SAMPLE_RATE, False, options="")
        top, sink = gr.top_block(), blocks.vector_sink_f()
        # The zeros push the last symbols out of its filters.
        top.connect(blocks.vector_source_f(np.pad(audio, (0, 5000)).tolist()), block, sink)
        top.run()
        return np.array(sink.data())

    def receive(self, audio: Array) -> Array:
        """Return those of `auto_receiver`, which is told only the nominal carrier."""
        if self.kind == "FSK":
            return _whole(ours.auto_receiver_ff("bpsk", _SAMPLE_RATE, self.baud), audio)
        carrier = _NOMINAL_CARRIERS[self.baud]
        return _whole(ours.auto_receiver_fc("bpsk", _SAMPLE_RATE, self.baud, carrier), audio)

    def assist(self, audio: Array) -> Array:
        """Return those of gr-satellites between `impulse_blanker` and `auto_equalizer`."""
        symbols = self.demodulate(_whole(ours.impulse_blanker_ff(), audio))
        return _whole(ours.auto_equalizer_ff("bpsk"), symbols)

    def receivers(self) -> dict[str, Receiver]:
        return {
            _PEER: self.demodulate,
            "with our blocks": self.assist,
            "auto_receiver": self.receive,
        }

    @cached_property
    def untouched(self) -> dict[str, set[bytes]]:
        """Each receiver's frames from the audio as it is."""
        return {name: frames_in(each(self.audio)) for name, each in self.receivers().items()}

    @cached_property
    def known(self) -> set[bytes]:
        """All of those. The peer's alone would not do: they depend on the scheduler's buffers."""
        if frames := set().union(*self.untouched.values()):
            return frames
        raise RecordingError(f"one of the {self.kind} recordings has no frames")

    def share_kept(self, receiver: Receiver, noise: str, level_db: float, seeds: range) -> float:
        """Return the mean share of the known frames that come through added noise."""
        power = mean_power(self.audio) * 10 ** (level_db / 10)
        rate = _SPARKS_A_SYMBOL * self.baud / _SAMPLE_RATE
        if noise == "sparks":
            model = ours.rung_sparks(0, rate, power / rate, response="analogue")
        else:
            model = ours.bernoulli_gaussian(power, 0)
        inputs = (ours.impulsive_noise_ff(model, seed).process(self.audio) for seed in seeds)
        kept = [len(frames_in(receiver(audio)) & self.known) for audio in inputs]
        return float(np.mean(kept)) / len(self.known)

    def halving_level(self, noise: str, seeds: range) -> float:
        """Return the level of noise at which gr-satellites loses about half of the frames."""
        low, high = _LEVELS_DB
        for _ in range(_HALVINGS):
            middle = (low + high) / 2
            survives = self.share_kept(self.demodulate, noise, middle, seeds) > 0.5
            low, high = (middle, high) if survives else (low, middle)
        return (low + high) / 2


def _untouched(kind: str, recordings: list[Recording]) -> list[Row]:
    known = sum(len(each.known) for each in recordings)
    return [
        Row(
            f"Frames kept, {kind}, untouched, {name}",
            f"{sum(len(each.untouched[name]) for each in recordings)} of {known}",
        )
        for name in recordings[0].untouched
    ]


def _shares(recording: Recording, trials: int) -> dict[str, dict[str, float]]:
    """Return the share that is kept, by the noise and the receiver."""
    other_seeds = range(trials, trials + _CALIBRATING_TRIALS)
    white, sparks = (recording.halving_level(each, other_seeds) for each in ("white", "sparks"))
    cases = {
        "white noise": ("white", white),
        "weak sparks": ("sparks", sparks),
        f"sparks {_STRONGER_DB} dB stronger": ("sparks", sparks + _STRONGER_DB),
    }
    return {
        case: {
            name: recording.share_kept(receiver, noise, level, range(trials))
            for name, receiver in recording.receivers().items()
        }
        for case, (noise, level) in cases.items()
    }


def _four_level_mer(symbols: Array) -> float:
    """Against decisions, with the gain and DC that suit these symbols best."""
    points = ours.constellation_points("4pam")
    fitted = (symbols - symbols.mean()) * mean_power(points) ** 0.5 / symbols.std()
    for _ in range(10):
        decisions = points[decide(fitted, points)]
        gain, offset = np.polyfit(decisions, symbols, 1)
        fitted = (symbols - offset) / gain
    return float(decibels(mean_power(points) / mean_power(fitted - decisions)))


def _dpmr(path: Path) -> list[Row]:
    audio = np.fromfile(path, "<i2")
    receiver = ours.auto_receiver_ff("4pam", _SAMPLE_RATE, _DPMR_BAUD, rolloff=_DPMR_ROLLOFF)
    extras = {"reliability": True, "unequalized": True}
    outputs = np.hstack([receiver.process(audio, **extras), receiver.flush(**extras)])
    count = outputs.shape[1] // _DPMR_WINDOW
    symbols, reliability, filtered = outputs[:, : count * _DPMR_WINDOW].reshape(3, count, -1)
    in_burst = np.mean(reliability > 0, axis=1) > 0.9
    rows = [Row("dPMR, windows in lock", f"{in_burst.sum()} of {count}")]
    for name, windows in ("matched filter", filtered), ("auto_receiver", symbols):
        mer = np.median([_four_level_mer(window) for window in windows[in_burst]])
        rows.append(Row(f"dPMR, median MER, {name}", f"{mer:.1f} dB"))
    return rows


def on_air(trials: int, folder: Path) -> Outcome:
    """The frames kept of each recording in `folder`, which must hold `FILES`."""
    figure, every = panels("Frames kept in added noise", rows=2, columns=3, sharey=True)
    rows, axes_left = [], iter(every)
    for kind, bauds in BAUD_RATES.items():
        recordings = [
            Recording(_audio(folder / f"{name}.wav"), kind, baud) for name, baud in bauds.items()
        ]
        rows += _untouched(kind, recordings)
        shares = [_shares(recording, trials) for recording in recordings]
        for noise, axes in zip(shares[0], axes_left, strict=False):
            for name, marker in zip(shares[0][noise], "s^o", strict=True):
                kept = [each[noise][name] for each in shares]
                axes.plot(list(bauds), kept, marker, label=name, alpha=0.7)
                rows.append(Row(f"Frames kept, {kind}, {noise}, {name}", f"{np.mean(kept):.0%}"))
            axes.set(title=f"{kind}, {noise}", ylabel="Share of the frames", ylim=(-0.05, 1.05))
    every[0].legend(fontsize="small")
    return Outcome(figure, rows + _dpmr(folder / DPMR))
