"""Frames that `auto_receiver` makes up, misses or gets wrong."""

from __future__ import annotations

import numpy as np

from .._native import auto_receiver_cc, modulation_points, radio_channel_cc
from ..frames import Packet, make_frame
from ..scoring import Array, decide
from ..simulation import simulate_raw_link, white_noise
from .outcome import Outcome, Row, panels

_SPS = 4
_IDLE_SAMPLES = 500_000
_BARKER, _BURST_BITS, _BURSTS, _BURST_SNR_DB, _GAP = "1111100110101", 120, 20, 12, 100
_KNOWN, _DATA, _FIRST_FRAMES, _FADING_SNR_DB = 31, 256, 8, 20


def _packets(constellation: str, frame: Array, samples: Array) -> list[Packet]:
    receiver = auto_receiver_cc(constellation, _SPS, 1, frame=frame)
    receiver.process(samples)
    receiver.flush()
    return receiver.packets()


def _filled(rng: np.random.Generator, constellation: str, frame: Array, count: int) -> Array:
    data = rng.choice(modulation_points(constellation), (count, len(frame)))
    return np.where(np.isnan(frame), data, frame)


def _wrong_frames(constellation: str, frame: Array, sent: Array, packets: list[Packet]) -> int:
    """Count the frames of which no packet has three quarters of the symbols right."""
    points, payloads = modulation_points(constellation), sent[:, np.isnan(frame)]
    decided = np.array([points[decide(packet.symbols, points)] for packet in packets])
    is_right = np.isclose(decided.reshape(-1, 1, payloads.shape[1]), payloads)
    return int(np.sum(is_right.mean(axis=2).max(axis=0, initial=0) < 0.75))


def _received(rng: np.random.Generator, sent: Array, air: radio_channel_cc, snr_db: float) -> Array:
    clean = np.append(air.process(np.pad(sent, _GAP // 2)), air.flush())
    return np.asarray(
        clean + (_SPS / 10 ** (snr_db / 10)) ** 0.5 * white_noise(rng, len(clean), True)
    )


def false_packets(seed: int) -> tuple[int, int]:
    """Return how many packets come out of noise, and out of QPSK that has no frames."""
    frame = np.array(make_frame("qpsk", "0x1ACFFC1D352EF853", 400))
    noise = white_noise(np.random.default_rng(seed), _IDLE_SAMPLES, True)
    traffic = simulate_raw_link("qpsk", _IDLE_SAMPLES // _SPS, sps=_SPS, snr_db=15, seed=seed)
    return len(_packets("qpsk", frame, noise)), len(_packets("qpsk", frame, traffic.samples))


def lost_bursts(seed: int) -> int:
    """Return how many bursts with 13 known bits are lost. Each has its own carrier and echo."""
    rng = np.random.default_rng([seed, 3])
    frame = np.array(make_frame("bpsk", _BARKER, _BURST_BITS))
    sent, samples = _filled(rng, "bpsk", frame, _BURSTS), []
    for burst in sent:
        gains = np.exp(2j * np.pi * rng.random(2)) * [1, 0.3]
        delays, carrier = [0, rng.uniform(0.5, 3)], rng.uniform(-0.45, 0.45)
        air = radio_channel_cc(_SPS, 1, carrier, delays=delays, gains=gains)
        samples.append(_received(rng, burst, air, _BURST_SNR_DB))
    return _wrong_frames("bpsk", frame, sent, _packets("bpsk", frame, np.concatenate(samples)))


def starts_wrong(seed: int) -> bool:
    """Whether one of the first frames is lost, on two paths of 2 ms and 1 Hz at 2,400 Bd."""
    rng = np.random.default_rng([seed, 4])
    frame = np.append(rng.choice(modulation_points("8psk"), _KNOWN), np.full(_DATA, np.nan))
    sent = _filled(rng, "8psk", frame, _FIRST_FRAMES + 2)
    air = radio_channel_cc(
        _SPS, 1, delays=[0, 4.8], gains=[0.5**0.5] * 2, doppler_spread=1 / 2400, seed=seed
    )
    packets = _packets("8psk", frame, _received(rng, sent.ravel(), air, _FADING_SNR_DB))
    return _wrong_frames("8psk", frame, sent[:_FIRST_FRAMES], packets) > 0


def frame_finding(trials: int) -> Outcome:
    """Each kind of mistake, and how it adds up over the trials."""
    counts = [
        (*false_packets(seed), lost_bursts(seed), starts_wrong(seed)) for seed in range(trials)
    ]
    chances = {
        "Packets out of noise": f"{trials * _IDLE_SAMPLES:.1e} samples",
        "Packets out of other traffic": f"{trials * _IDLE_SAMPLES:.1e} samples",
        "Bursts lost, with 13 known bits": f"{trials * _BURSTS}",
        "Fading links that lose one of their first frames": f"{trials}",
    }
    figure, (axes,) = panels("auto_receiver's mistakes in finding frames")
    rows = []
    for (name, among), totals in zip(chances.items(), np.cumsum(counts, axis=0).T, strict=True):
        axes.plot(range(1, trials + 1), totals, ".-", label=name)
        rows.append(Row(name, f"{totals[-1]} in {among}"))
    axes.set(xlabel="Trials", ylabel="Count")
    axes.legend(fontsize="small")
    return Outcome(figure, rows)
