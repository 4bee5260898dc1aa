"""Echo and interference removed: `adaptive_filter` beside SpeexDSP."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy import signal

from .._native import adaptive_filter_cc, adaptive_filter_ff, mccc_vc_kalman, mccc_vc_nlms
from ..acoustics import SAMPLE_RATE, random_room, simulate_speech
from ..scoring import Array, decibels
from ..simulation import white_noise
from . import speex
from .outcome import Outcome, Row, panels

_LENGTH = 20 * SAMPLE_RATE
_STRETCH = SAMPLE_RATE // 10


class Figures(NamedTuple):
    """How a canceller did, in dB."""

    removed: float
    """Of the unwanted signal, over the second half."""
    harm: float
    """The most by which a tenth of a second came out louder than it went in."""


def _powers(samples: Array, stretch: int = _STRETCH) -> Array:
    return np.asarray(np.mean(np.abs(samples.reshape(-1, stretch)) ** 2, axis=1))


@dataclass(frozen=True)
class Scene:
    """A canceller is given `reference`, and the sum of `unwanted` and `wanted`."""

    name: str
    num_taps: int
    reference: Array
    """With one row for each, if there are several."""
    unwanted: Array
    wanted: Array
    """With the noise that no canceller can know."""

    def cancel(self, rule: Any = None) -> Array:
        """Return what `adaptive_filter` leaves of the unwanted signal."""
        make = adaptive_filter_cc if np.iscomplexobj(self.reference) else adaptive_filter_ff
        references = len(np.atleast_2d(self.reference))
        block = make(self.num_taps, rule or mccc_vc_kalman(), references=references)
        return self.unwanted - block.process(self.reference, self.unwanted + self.wanted)[0]

    def cancel_with_speex(self) -> Array:
        """Its DC notch changes the wanted signal, which is not held against it."""
        output = speex.cancel(self.reference, self.unwanted + self.wanted, self.num_taps)
        return output - speex.cancel(0 * self.reference, self.wanted, 1)

    def score(self, left: Array) -> Figures:
        """Judge what a canceller left of the unwanted signal."""
        before, after = (_powers(each, len(left) // 2)[1] for each in (self.unwanted, left))
        louder = _powers(left + self.wanted) / _powers(self.unwanted + self.wanted)
        return Figures(float(decibels(before / after)), float(decibels(louder.max())))


def _through(path: Array, samples: Array) -> Array:
    return np.asarray(signal.oaconvolve(samples, path)[: len(samples)])


def _echo_scenes(rng: np.random.Generator) -> Iterator[Scene]:
    hiss = 2e-4 * rng.normal(size=_LENGTH)
    far = simulate_speech(rng, _LENGTH, longest_pause=2)
    yield Scene("Speech with long pauses", 256, far, _through(random_room(rng, 200), far), 5 * hiss)

    far, near = simulate_speech(rng, _LENGTH), simulate_speech(rng, _LENGTH)
    echo, other_echo = (_through(random_room(rng, 1800), far) for _ in range(2))
    later = np.arange(_LENGTH) >= _LENGTH // 4
    clicks = 0.2 * rng.normal(size=_LENGTH) * (rng.random(_LENGTH) < 0.002)
    yield Scene("Speech in a room", 2048, far, echo, hiss)
    yield Scene("Both ends talk", 2048, far, echo, hiss + later * near / 2)
    yield Scene("The room changes", 2048, far, np.where(later, other_echo, echo), hiss)
    yield Scene("Clicks on the microphone", 2048, far, echo, hiss + clicks)

    levels = 10 ** (-rng.uniform(0, 40, _LENGTH // _STRETCH) / 20)
    rumble = signal.lfilter([0.02], [1, -0.99], rng.normal(size=_LENGTH)) * levels.repeat(_STRETCH)
    echo = _through(random_room(rng, 900), rumble)
    yield Scene("Low-pass noise in steps", 1024, rumble, echo, hiss)


def _jammer_scenes(rng: np.random.Generator) -> Iterator[Scene]:
    def noise(length: int = _LENGTH) -> Array:
        return white_noise(rng, length, is_complex=True)

    def antenna(*jammers: Array) -> Array:
        return np.asarray(sum(_through(noise(6) / 6**0.5, jammer) for jammer in jammers))

    first, second = (50 * _through(signal.firwin(31, 0.4), noise()) for _ in range(2))
    sparks = 300 * noise() * (rng.random(_LENGTH) < 0.01)
    wanted = 1j ** rng.integers(4, size=_LENGTH) + sparks
    keyed = first * (np.arange(_LENGTH) // 20_000 % 2)
    yield Scene("Jammer", 16, first + 0.003 * noise(), antenna(first), wanted)
    yield Scene("Jammer, on and off", 16, keyed + 0.003 * noise(), antenna(keyed), wanted)
    mixed = [first + 0.5j * second + 0.003 * noise(), second - 0.5 * first + 0.003 * noise()]
    yield Scene("Two jammers, two antennas", 16, np.array(mixed), antenna(first, second), wanted)


def scenes(seed: int) -> list[Scene]:
    """Return the scenes of the manual's page on cancelling."""
    rng = np.random.default_rng(seed)
    return [*_echo_scenes(rng), *_jammer_scenes(rng)]


def _leftovers(scene: Scene) -> Iterator[tuple[str, Array]]:
    yield "mccc_vc_kalman", scene.cancel()
    yield "mccc_vc_nlms", scene.cancel(mccc_vc_nlms())
    if speex.LIBRARY and not np.iscomplexobj(scene.reference):
        yield "SpeexDSP", scene.cancel_with_speex()


def _draw(axes: Any, scene: Scene, leftovers: dict[str, Array]) -> None:
    stretch = SAMPLE_RATE // 2
    seconds = np.arange(stretch / 2, _LENGTH, stretch) / SAMPLE_RATE
    axes.plot(seconds, decibels(_powers(scene.unwanted, stretch)), "k", label="Echo")
    for name, left in leftovers.items():
        axes.plot(seconds, decibels(_powers(left, stretch)), label=name)
    axes.set(title=scene.name, xlabel="Seconds", ylabel="Power (dB of full scale)")


def cancelling(trials: int) -> Outcome:
    """The echo that is left as time goes on, and each scene's median removal and worst harm."""
    figure, both = panels("The echo, and what each canceller leaves of it", columns=2, sharey=True)
    drawn = dict(zip(["Both ends talk", "The room changes"], both, strict=True))
    figures: dict[str, list[Figures]] = defaultdict(list)
    for seed in range(trials):
        for scene in scenes(seed):
            leftovers = dict(_leftovers(scene))
            for name, left in leftovers.items():
                figures[f"{scene.name}, {name}"].append(scene.score(left))
            if seed == 0 and scene.name in drawn:
                _draw(drawn[scene.name], scene, leftovers)
    both[0].set_ylim(-110, -25)
    both[0].legend(fontsize="small", loc="lower left", ncols=2)

    rows = []
    for name, runs in figures.items():
        removed, harm = np.transpose(runs)
        spread = f"{np.median(removed):.1f} dB removed (least {removed.min():.1f})"
        rows.append(Row(name, f"{spread}, harm {harm.max():.1f} dB"))
    return Outcome(figure, rows)
