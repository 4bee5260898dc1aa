"""`identify`, as a function and as a command, and `equalize` with no constellation."""

import json
import shlex
from contextlib import ExitStack

import numpy as np
import pytest
import soundfile
from command import run
from gnuradio.correntropy.identification import identify, identify_symbols
from gnuradio.correntropy.simulation import simulate_link, simulate_raw_link, white_noise
from scipy import ndimage

from gr_correntropy.excerpt import HELD_SAMPLES, excerpt
from gr_correntropy.reading import open_capture
from gr_correntropy.sketch import sketch


def noise(length):
    return white_noise(np.random.default_rng(1), length, True).astype(np.complex64)


def tone(frequency, length):
    return np.exp(2j * np.pi * frequency * np.arange(length))


def signal(name, sps, frequency, length, **options):
    """Of power 1 with next to no noise, at `frequency` cycles a sample."""
    link = simulate_raw_link(
        name, length // sps + 1, sps=sps, snr_db=60, frequency=frequency * sps, seed=sps, **options
    )
    return link.samples[:length]


@pytest.mark.parametrize("name", ["qpsk", "pi4qpsk", "oqpsk", "8psk"])
def test_it_tells_apart_constellations_that_lock_on_each_other(name):
    link = simulate_raw_link(
        name, 2000, sps=6.3, snr_db=20, spark_rate=0.01, frequency=-1.1, rolloff=0.5
    )
    (found,) = identify(1e-4 * link.samples, 6300).signals
    assert found.constellation == name
    assert found.symbol_rate == pytest.approx(1000, rel=5e-4)
    assert found.frequency == pytest.approx(-1100, abs=2)
    assert found.rolloff == pytest.approx(0.5, abs=0.11)
    assert found.snr_db == pytest.approx(20, abs=1)


@pytest.mark.parametrize(("name", "smoothing"), [("msk", 0.01), ("gmsk", 3.5)])
def test_minimum_shift_keying_has_its_bit_rate(name, smoothing):
    bits = np.repeat(np.random.default_rng(0).choice([-1.0, 1], 4000), 8)
    phase = np.pi / 16 * np.cumsum(ndimage.gaussian_filter1d(bits, smoothing))
    (found,) = identify(5 * np.exp(1j * phase) * tone(0.1, len(bits)) + noise(len(bits)), 8).signals
    assert (found.constellation, found.rolloff) == (name, None)
    assert (found.symbol_rate, found.frequency) == pytest.approx((1, 0.8), abs=5e-4)


def test_a_weak_signal_that_an_echo_cuts_in_pieces_is_one():
    echo = {"delays": [0, 2], "gains": [1, -0.6]}
    link = simulate_raw_link("bpsk", 3000, sps=10, snr_db=7, frequency=2, **echo)
    assert [each.constellation for each in identify(link.samples).signals] == ["bpsk"]


def test_two_samples_a_symbol_are_enough():
    samples = simulate_raw_link("qpsk", 2000, sps=2, snr_db=20).samples
    assert identify(samples).signals[0].constellation == "qpsk"


def test_several_signals_come_strongest_first_and_dc_is_none():
    n = 40_000
    samples = 2 * signal("bpsk", 20, 0.48, n) + 5 * signal("qpsk", 12, -0.2, n) + 3 * tone(0.1, n)
    survey = identify(samples + 9 + noise(n))
    signals = survey.signals
    assert [each.constellation for each in signals] == ["qpsk", "unknown", "bpsk"]
    assert [each.frequency for each in signals] == pytest.approx([-0.2, 0.1, 0.48], abs=1e-3)
    top, *_, axis, _ = sketch(survey)
    assert axis.strip(" +").replace("-", "") == "123"
    assert top[axis.index("2")] == "#"


def test_ofdm_fm_and_fsk_are_unknown():
    rng = np.random.default_rng(0)
    blocks = np.fft.ifft(rng.choice([1, 1j, -1, -1j], (10, 48)), 256)
    ofdm = 200 * np.hstack([blocks[:, -32:], blocks]).ravel()
    audio = ndimage.gaussian_filter1d(rng.normal(size=len(ofdm)), 10)
    keyed = np.repeat(rng.choice([-0.8, 0.8], len(ofdm) // 10), 10) * np.pi / 10
    for samples in ofdm, *(5 * np.exp(1j * np.cumsum(each)) for each in (audio, keyed)):
        signals = identify(samples + noise(len(ofdm))).signals
        assert [(each.constellation, each.symbol_rate) for each in signals] == [("unknown", None)]


@pytest.mark.parametrize("gain", [1, 0, np.nan, 1e38])
@pytest.mark.parametrize("length", [0, 300, 20_000])
def test_noise_and_nonsense_hold_no_signal(gain, length):
    assert identify(gain * noise(length).astype(complex) / 10).signals == []


def test_bad_arguments_are_refused():
    for samples, rate in (noise(999), 0), (noise(999), np.nan), (noise(999).reshape(3, -1), 1):
        with pytest.raises(ValueError, match="must"):
            identify(samples, rate)


def test_real_baseband_and_symbols_on_the_clock():
    audio = signal("4pam", 10, 0, 30_000).real + 0.1 * noise(30_000).real
    found = identify(audio, 48_000).signals[0]
    assert (found.constellation, found.frequency) == ("4pam", 0)
    assert found.symbol_rate == pytest.approx(4800, rel=5e-4)
    assert identify_symbols(simulate_link("qpsk", 3000, channel=[1, 0.3j]).received) == "qpsk"


def test_a_late_signal_is_found_in_a_small_part_of_a_huge_capture():
    quiet = noise(1 << 20)
    busy = quiet + np.tile(signal("bpsk", 64, 0.25, 1 << 17), 8)

    class Huge:
        read = 0

        def __len__(self):
            return 1 << 40

        def __getitem__(self, span):
            start, stop, _ = span.indices(len(self))
            self.read += stop - start
            return (busy if start > 0.9 * len(self) else quiet).take(
                np.arange(stop - start) + start % len(quiet), mode="wrap"
            )

    assert identify(capture := Huge()).signals[0].constellation == "bpsk"
    assert capture.read < 1e7


@pytest.mark.parametrize("kind", ["s16", "npy", "wav", "sigmf-data"])
def test_a_long_file_is_read_anywhere_and_then_from_its_start(kind, tmp_path):
    values = (np.arange(HELD_SAMPLES + 999, dtype=np.int32) % 30_011).astype("<i2")
    path = tmp_path / f"long.{kind}"
    if kind == "wav":
        soundfile.write(path, values, 8000)
    elif kind == "npy":
        np.save(path, values / np.float32(32768))
    else:
        values.tofile(path)
        fields = {"global": {"core:datatype": "ri16_le"}, "captures": [], "annotations": []}
        path.with_suffix(".sigmf-meta").write_text(json.dumps(fields))
    with ExitStack() as stack:
        samples, capture = excerpt(open_capture(str(path), None, stack))
        assert len(samples) == len(values)
        assert np.array_equal(32768 * samples[-500:], values[-500:])
        assert np.array_equal(32768 * np.concatenate(list(capture.chunks)), values)


def test_the_printed_line_works_as_printed(tmp_path):
    name = "-it's $a pass.wav"
    link = simulate_raw_link("qpsk", 3000, sps=10, snr_db=25, frequency=2.5)
    soundfile.write(tmp_path / name, link.samples.real / 4, 48_000)
    report = json.loads(
        run("identify", "--json", "--plot", "p.svg", "--", name, cwd=tmp_path).stdout
    )
    assert report["constellation"] == "qpsk"
    assert (report["symbol_rate"], report["frequency"]) == pytest.approx((4800, 12_000), abs=1)
    assert report["rolloff"] == pytest.approx(0.35, abs=0.06)
    assert "1: qpsk" in (tmp_path / "p.svg").read_text()
    words = shlex.split(report["command"])
    assert run(*words[1:], cwd=tmp_path).returncode == 0
    assert link.score(np.fromfile(tmp_path / words[3], np.complex64), 100, 2900).ser == 0


def test_equalize_says_what_it_chose_and_loses_nothing_from_a_pipe():
    link = simulate_raw_link("qpsk", 3000, sps=8, snr_db=20, frequency=-2)
    options = "--format", "cf32", "--sample-rate", "8k", "--rolloff", 0.3
    result = run("equalize", "-", "-", *options, input=link.samples.tobytes())
    said = result.stderr.splitlines()[0]
    assert "chose --constellation qpsk --symbol-rate" in said
    assert "--frequency=-2000" in said
    assert "--rolloff" not in said
    assert link.score(np.frombuffer(result.stdout, np.complex64), 10, 2990).ser == 0


def test_noise_is_unknown_to_identify_and_a_failure_to_equalize(tmp_path):
    noise(2000).tofile(path := tmp_path / "noise.cf32")
    result = run("identify", path, "--sample-rate", "1M")
    assert (result.returncode, result.stdout[:7]) == (0, b"unknown")
    result = run("equalize", path, tmp_path / "out.cf32")
    assert result.returncode == 1
    assert "needs --sample-rate" in result.stderr
    assert not (tmp_path / "out.cf32").exists()
