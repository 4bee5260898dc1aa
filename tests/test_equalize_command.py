import json
import os
import shlex
import signal
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
import sigmf
import soundfile
from command import COMMAND, run
from gnuradio import correntropy, digital
from gnuradio.correntropy.scoring import decide, score
from gnuradio.correntropy.simulation import simulate_link, simulate_raw_link, white_noise
from gnuradio.filter import firdes
from matplotlib.image import imread
from scipy.signal import resample_poly, upfirdn

from gr_correntropy.equalizer_monitor import EqualizerMonitor

LINK = simulate_link("16qam", 8000, impulse_rate=0.01, channel="multipath")
IQ = LINK.impaired(gain=0.1j, dc=0.05, frequency=2e-4)
REAL_LINK = simulate_link("4pam", 8000, channel="h1")
AUDIO = REAL_LINK.impaired(gain=0.1)
RAW = ["--sample-rate", "4", "--symbol-rate", "1"]


@pytest.fixture(autouse=True)
def in_a_folder_with_a_capture(in_an_empty_folder):
    IQ.tofile("in.cf32")


def equalize(*arguments, constellation="16qam", **options):
    return run("equalize", "--constellation", constellation, *arguments, **options)


def assert_clean(output, link=LINK):
    """The output is as long as the input, and right to the last symbol with no added delay."""
    assert len(output) == len(link.sent)
    result = link.score(output, 2000, len(output) - 5)
    assert result.delay == np.abs(link.channel).argmax()
    assert result.ser < 0.005


def integers(samples, dtype, zero=0):
    limits = np.iinfo(dtype)
    scaled = samples.view(np.float32) * (limits.max - zero) + zero
    return np.rint(scaled).clip(limits.min, limits.max).astype(dtype)


def save_sigmf(name):
    integers(IQ, ">i2").tofile("a.sigmf-data")
    fields = {"core:datatype": "ci16_be", "core:sample_rate": 1000}
    recording = sigmf.SigMFFile(data_file="a.sigmf-data", global_info=fields)
    recording.add_capture(0)
    recording.tofile("a", toarchive=name.endswith(".sigmf"))


def test_report_plot_and_output():
    result = equalize("in.cf32", "out.cf32", "--sample-rate", "10k", "--json", "--plot")
    report = json.loads(result.stdout)
    assert_clean(np.fromfile("out.cf32", np.complex64))
    assert report["symbols"] == len(IQ)
    assert report["lock_seconds"] == report["lock_symbol"] / 10_000 < 0.2
    assert report["mer_db"] == pytest.approx(LINK.wiener().mer, abs=2)
    assert report["frequency_offset_hz"] == pytest.approx(2, abs=0.1)
    assert report["impulse_rate"] == pytest.approx(0.01, abs=0.005)
    assert imread("out.png").std() > 0.05


@pytest.mark.parametrize(
    ("name", "save"),
    [
        ("a b.CS16", lambda name: integers(IQ, "<i2").tofile(name)),
        ("a.cs8", lambda name: integers(2 * IQ, "i1").tofile(name)),
        ("a.cu8", lambda name: integers(2 * IQ, "u1", 127.5).tofile(name)),
        ("a.npy", lambda name: np.save(name, IQ.astype(">c16")[:, None])),
        ("a.WAV", lambda name: soundfile.write(name, np.c_[IQ.real, IQ.imag], 1000, "PCM_24")),
        ("a.sigmf-meta", save_sigmf),
        ("a.sigmf", save_sigmf),
    ],
)
def test_complex_inputs(name, save):
    save(name)
    assert equalize(name, "out.npy").returncode == 0
    assert_clean(np.load("out.npy"))


@pytest.mark.parametrize(
    ("name", "save"),
    [
        ("a.f32", AUDIO.tofile),
        ("a.s16", integers(AUDIO, "<i2").tofile),
        ("a.wav", lambda name: soundfile.write(name, AUDIO, 1000)),
    ],
)
def test_real_inputs(name, save):
    save(name)
    assert equalize(name, "out.dat", constellation="4pam").returncode == 0
    assert_clean(np.fromfile("out.dat", np.float32), REAL_LINK)


@pytest.mark.parametrize(
    ("name", "load"),
    [
        ("out.wav", lambda name: soundfile.read(name)[0] @ [1, 1j]),
        ("out.sigmf-meta", lambda name: sigmf.fromfile(name).read_samples()),
        ("out.cs16", lambda name: np.fromfile(name, "<i2").reshape(-1, 2) @ [1, 1j] / 12211),
    ],
)
def test_outputs(name, load):
    assert equalize("in.cf32", name, "--sample-rate", "1000").returncode == 0
    assert_clean(load(name))


def test_a_pipe_with_a_partial_last_sample_gives_the_same_symbols_and_a_warning():
    equalize("in.cf32", "out.cf32")
    result = equalize("-", "-", "--format", "cf32", input=IQ.tobytes() + b"abc")
    assert result.stdout == Path("out.cf32").read_bytes()
    assert "partial sample (3 of 8 bytes)" in result.stderr
    assert "MER" in result.stderr


@pytest.mark.parametrize("name", ["a.wav", "a.npy"])
def test_a_truncated_file_is_used_with_a_warning(name):
    soundfile.write("a.wav", AUDIO, 1000)
    np.save("a.npy", AUDIO)
    os.truncate(name, 12_001)
    result = equalize(name, "out.f32", constellation="4pam")
    assert result.returncode == 0
    assert "cut short" in result.stderr


@pytest.mark.parametrize("options", [[], ["--rule", "scip"]])
def test_a_short_file_that_ends_within_a_symbol_comes_out_whole(options):
    link = simulate_link("qpsk", 400, channel="none")
    link.received.repeat(2)[:-1].tofile("a.cf32")
    arguments = "a.cf32", "out.npy", "--sps", "2", "--json", "--plot", *options
    result = equalize(*arguments, constellation="qpsk")
    output = np.load("out.npy")
    assert json.loads(result.stdout)["symbols"] == len(output) == 400
    assert link.score(output, 0, 400).ser == 0


def test_the_plot_of_a_file_shorter_than_the_delay_has_its_symbols():
    samples = simulate_link("qpsk", 400, channel="none").received
    monitor = EqualizerMonitor(correntropy.auto_equalizer_cc("qpsk"), 1, np.complex64)
    output = np.concatenate(list(monitor.run([samples])))
    assert np.array_equal(monitor.before, samples)
    assert np.array_equal(monitor.after, output)


def test_a_published_rule_at_any_scale():
    (1000 * simulate_link("4pam", 20_000, channel="h1").received).tofile("a.f32")
    result = equalize("a.f32", "out.f32", "--rule", "SCIP", "--json", constellation="4pam")
    assert json.loads(result.stdout)["mer_db"] > 20


@pytest.mark.parametrize(("constellation", "name"), [("16qam", "a.cf32"), ("4pam", "a.f32")])
def test_an_oversampled_burst(constellation, name):
    link = simulate_link(constellation, 6000, channel=[1, 0.2], snr_db=35)
    pulse = firdes.root_raised_cosine(8, 8, 1, 0.35, 129)
    burst = resample_poly(upfirdn(pulse, link.received, 8)[64:-57], 23, 16)
    np.pad(1e-3 * burst, (11_500, 0)).astype(link.received.dtype).tofile(name)
    # The stated rate is 100 ppm off the true 11.5 samples a symbol.
    rates = "--sample-rate", "11501", "--symbol-rate", "1000"
    assert equalize(name, "out.npy", *rates, constellation=constellation).returncode == 0
    output = np.load("out.npy")
    assert len(output) == pytest.approx(7000, abs=3)
    result = score(output[990:], link.sent, constellation, 2000, 5980)
    assert result.delay == pytest.approx(10, abs=2)
    assert result.ser == 0
    assert result.mer > 24


def test_mono_audio_with_a_frequency_is_passband():
    link = simulate_raw_link("oqpsk", 5000, sps=5, snr_db=23, frequency=1.4, clock_error=1e-3)
    soundfile.write("a.wav", np.pad(link.samples.real / 4, (0, 25_000)), 48_000)
    options = "--symbol-rate", "9600", "--frequency", "12k", "--json", "--plot"
    report = json.loads(equalize("a.wav", "out.npy", *options, constellation="oqpsk").stdout)
    assert link.score(np.load("out.npy"), 10, 4990).mer > 19.5
    assert report["frequency_offset_hz"] == pytest.approx(1440, abs=2)
    assert report["clock_error"] == pytest.approx(1e-3, abs=2e-5)
    assert report["snr_db"] == pytest.approx(20, abs=1)
    assert report["locked_share"] == pytest.approx(0.5, abs=0.02)


@pytest.mark.parametrize(
    ("kind", "name", "load", "options"),
    [
        ("soft", "out.npy", np.load, []),
        ("soft", "out.f32", lambda name: np.fromfile(name, "<f4"), RAW),
        ("hard", "out.u8", lambda name: np.fromfile(name, "u1") - 0.5, []),
        ("hard", "out.npy", lambda name: np.load(name) - 0.5, RAW),
    ],
)
def test_bits(kind, name, load, options):
    link = simulate_raw_link("16qam", 3000)
    (link.samples if options else link.sent.astype(np.complex64)).tofile("a.cf32")
    assert equalize("a.cf32", name, "--bits", kind, *options).returncode == 0
    labels = decide(link.sent, correntropy.labelled_points("16qam"))
    expected = labels[:, None] >> np.arange(3, -1, -1) & 1
    got = load(name) if name.endswith("npy") else load(name).reshape(-1, 4)
    np.testing.assert_array_equal(got[10:-10] > 0, expected[10:-10])


@pytest.mark.parametrize("options", [[], RAW])
def test_every_reacquisition_is_counted(options):
    link = simulate_raw_link("16qam", 9000)
    samples = link.samples if options else link.sent.astype(np.complex64)
    (samples.reshape(3, -1) * np.exp([[0], [0.8j], [0]])).astype(np.complex64).tofile("a.cf32")
    result = equalize("a.cf32", "out.npy", "--json", "--plot", *options)
    assert json.loads(result.stdout)["reacquisitions"] == 2


def test_a_rule_runs_behind_the_receivers_clock():
    link = simulate_raw_link("4pam", 12_000, clock_error=2e-3, delays=[0, 1], gains=[1, 0.2])
    link.samples.real.tofile("a.f32")
    options = "--sample-rate", "4", "--symbol-rate", "1", "--rule", "scip", "--taps", "9"
    assert equalize("a.f32", "out.npy", *options, constellation="4pam").returncode == 0
    output = np.load("out.npy")
    assert link.score(output, 0, 100).mer < 20 < 27 < link.score(output, 9000, 11_900).mer


NOISE = white_noise(np.random.default_rng(0), 5000, is_complex=True).astype(np.complex64)


@pytest.mark.parametrize(
    ("name", "content", "options", "cause"),
    [
        ("a.cf32", None, [], "a.cf32: No such file"),
        ("a.cf32", b"", [], "a.cf32 is empty"),
        ("a.cf32", b"abc", [], "no whole sample"),
        ("a.bin", b"12345678", [], "give --format"),
        ("a.wav", b"12345678", [], "not a readable WAV"),
        ("a.npy", b"12345678", [], "not a NumPy"),
        ("a.sigmf-meta", b"{}", [], "not a readable SigMF"),
        ("a.f32", b"12345678", [], "holds real samples"),
        ("a.cf32", bytes(80_000), [], "it is silent"),
        ("a.cf32", NOISE.tobytes(), [], "never locked as 16qam"),
        ("a.cf32", NOISE.tobytes(), RAW, "no signal with this symbol rate"),
        ("in.cf32", None, ["-c", "64qam"], "constellation"),
        ("in.cf32", None, ["--bits", "soft"], "written as f32 or npy"),
        ("in.cf32", None, ["--bits", "hard", "--rule", "cma"], "bare rule"),
        ("in.cf32", None, ["-c", "17qam"], "16qam"),
        ("in.cf32", None, ["--symbol-rate", "9600"], "give --sample-rate"),
        ("in.cf32", None, ["--symbol-rate", "9600", "--sample-rate", "10k"], "must be from 1.35"),
        ("in.cf32", None, ["--symbol-rate", "1", "--sample-rate", "1"], "one sample a symbol"),
        ("in.cf32", None, ["--frequency", "1k"], "needs --symbol-rate"),
        ("in.cf32", None, ["-c", "oqpsk"], "give --symbol-rate"),
        ("in.cf32", None, ["--output-format", "f32"], "symbols are complex"),
        ("in.cf32", None, ["--plot", "a.pgf"], "ends in .png, .pdf or .svg"),
        ("in.cf32", None, ["--plot", "nowhere/a.png"], "cannot write nowhere/a.png"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_failure_names_its_cause_and_changes_no_file(name, content, options, cause):
    if content is not None:
        Path(name).write_bytes(content)
    Path("out.cf32").write_text("precious")
    files = set(os.listdir())
    result = equalize(name, "out.cf32", *options)
    assert result.returncode == 1
    assert cause in result.stderr
    assert Path("out.cf32").read_text() == "precious"
    assert set(os.listdir()) == files


@pytest.mark.parametrize("make_link", [os.link, os.symlink])
def test_the_input_is_not_overwritten_under_another_name(make_link):
    make_link("in.cf32", "out.cf32")
    assert "is the input" in equalize("in.cf32", "out.cf32").stderr
    assert Path("in.cf32").read_bytes() == IQ.tobytes()


def test_standard_output_by_name_is_not_the_log():
    equalize("in.cf32", "out.cf32")
    Path("log").write_text("earlier\n")
    Path("more").write_text("earlier\n")
    command = shlex.join([*COMMAND, "equalize", "-c", "16qam", "in.cf32"])
    script = f"{command} /dev/stdout >symbols 2>>log && {command} /dev/fd/3 3>>more"
    subprocess.run(script, shell=True, check=True, timeout=120)
    assert Path("log").read_text().startswith("earlier\nSymbols")
    assert Path("symbols").read_bytes() == Path("out.cf32").read_bytes()
    assert Path("more").read_bytes() == b"earlier\n" + Path("out.cf32").read_bytes()


def test_names_need_not_be_utf8():
    source, target = os.fsdecode(b"caf\xe9.wav"), os.fsdecode(b"th\xe9.wav")
    soundfile.write(os.fsencode(source), AUDIO, 1000)
    assert equalize(source, target, "--plot", constellation="4pam").returncode == 0
    assert_clean(soundfile.read(os.fsencode(target))[0], REAL_LINK)
    assert Path(target).with_suffix(".png").exists()


def test_a_file_of_points_reads_gnu_radios_psk():
    points = digital.psk_constellation(8).points()
    link = simulate_link(points, 8000, channel="multipath")
    link.received.tofile("psk.cf32")
    Path("points.txt").write_text(str(points))
    assert equalize("psk.cf32", "out.npy", constellation="points.txt").returncode == 0
    assert_clean(np.load("out.npy"), link)


@contextmanager
def halfway(*options, launcher=()):
    """Gives a run that has written some symbols, and is waiting for more samples."""
    command = [*COMMAND, "equalize", "-", "out.cf32", "-c", "16qam", "-f", "cf32", *options]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.DEVNULL}
    with subprocess.Popen(["env", "--default-signal", *launcher, *command], **pipes) as process:
        process.stdin.write(IQ.tobytes() * 20)
        process.stdin.flush()
        while not any(draft.stat().st_size for draft in Path().glob(".*/out.cf32")):
            assert process.poll() is None
            time.sleep(0.02)
        yield process


def test_a_run_under_nohup_outlives_its_terminal():
    with halfway(launcher=["nohup"]) as process:
        process.send_signal(signal.SIGHUP)
    assert process.returncode == 0
    assert os.path.getsize("out.cf32") == 20 * IQ.nbytes


@pytest.mark.parametrize(
    ("stop", "options"),
    [
        (signal.SIGINT, []),
        (signal.SIGHUP, []),
        (signal.SIGTERM, ["--sample-rate", "4", "--symbol-rate", "1"]),
    ],
)
def test_an_interrupted_run_changes_no_file(stop, options):
    Path("out.cf32").write_text("precious")
    with halfway(*options) as process:
        process.send_signal(stop)
        assert process.wait(30) == 130
    assert Path("out.cf32").read_text() == "precious"
    assert sorted(os.listdir()) == ["in.cf32", "out.cf32"]
