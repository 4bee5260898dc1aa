"""WAV files as recorders leave them: every sample is read, and a wrong header is named."""

import io
import os
import struct
import threading
from pathlib import Path

import numpy as np
import pytest
import soundfile
from command import read_capture

from gr_correntropy import wav_input
from gr_correntropy.errors import CommandError

pytestmark = pytest.mark.usefixtures("in_an_empty_folder")

PARTS = np.random.default_rng(0).integers(-30_000, 30_000, 6000).astype("<i2")
DATA = PARTS.tobytes()
SAMPLES = (PARTS / np.float32(32768)).view(np.complex64)


def chunk(kind, content, stated=None):
    return kind + struct.pack("<I", len(content) if stated is None else stated) + content


def wav(*chunks, stated=None):
    stereo = chunk(b"fmt ", struct.pack("<HHIIHH", 1, 2, 12_000, 48_000, 4, 16))
    return chunk(b"RIFF", b"".join([b"WAVE", stereo, *chunks]), stated)


def saved(samples, subtype="PCM_16", **options):
    file = io.BytesIO()
    soundfile.write(file, samples, 12_000, subtype, **{"format": "WAV"} | options)
    return file.getvalue()


KIWI = [
    chunk(b"kiwi", bytes(10)) + chunk(b"data", DATA[k : k + 2000]) for k in range(0, 12_000, 2000)
]
RF64 = saved(PARTS.reshape(-1, 2), format="RF64")
CASES = {
    "plain": (wav(chunk(b"data", DATA)), 3000, ""),
    "other chunks": (
        wav(chunk(b"auxi", b"odd") + b"\0", chunk(b"data", DATA), chunk(b"cue ", bytes(4))),
        3000,
        "",
    ),
    "no padding": (wav(chunk(b"LIST", b"odd"), chunk(b"data", DATA)), 3000, ""),
    "tag appended": (wav(chunk(b"data", DATA)) + chunk(b"id3 ", bytes(30)), 3000, ""),
    "KiwiSDR": (wav(*KIWI), 3000, ""),
    "KiwiSDR, never closed": (wav(*KIWI, stated=0), 3000, ""),
    "KiwiSDR, cut": (wav(*KIWI)[:-2022], 2500, "cut short"),
    "size zero": (wav(chunk(b"data", DATA, 0), stated=36), 3000, "more than its header"),
    "size stale": (wav(chunk(b"data", DATA, 4000), stated=4036), 3000, "more than its header"),
    "size stale and odd": (wav(chunk(b"data", DATA, 4001)), 3000, "more than its header"),
    "one sample more": (wav(chunk(b"data", DATA, 11_996)), 3000, "more than its header"),
    "cut": (wav(chunk(b"data", DATA))[:-4001], 1999, "less than its header"),
    "two files joined": (wav(chunk(b"data", DATA), chunk(b"LIST", b"")) + RF64, 3000, "header"),
    "RF64": (RF64, 3000, ""),
    "RF64, cut": (RF64[:-4000], 2000, "less than its header"),
    "RF64, never closed": (RF64[:20] + bytes(24) + RF64[44:], 3000, "more than its header"),
}


@pytest.mark.parametrize("is_pipe", [False, True], ids=["file", "pipe"])
@pytest.mark.parametrize("case", CASES)
def test_every_sample_is_read_and_a_wrong_header_named(case, is_pipe, capsys):
    content, count, warning = CASES[case]
    if is_pipe:
        os.mkfifo("a.wav")
        threading.Thread(target=Path("a.wav").write_bytes, args=[content], daemon=True).start()
    else:
        Path("a.wav").write_bytes(content)
    capture, samples = read_capture("a.wav")
    assert np.array_equal(samples, SAMPLES[:count])
    assert capture.sample_rate == 12_000
    said = capsys.readouterr().err
    assert warning in said if warning else not said


@pytest.mark.parametrize("trailer", [b"", chunk(b"LIST", bytes(20))])
def test_a_size_that_wrapped(trailer, monkeypatch):
    monkeypatch.setattr(wav_input, "_SIZE_WRAP", 4096)
    Path("a.wav").write_bytes(wav(chunk(b"data", DATA, len(DATA) % 4096), trailer, stated=3800))
    assert np.array_equal(read_capture("a.wav")[1], SAMPLES)


@pytest.mark.parametrize(
    ("subtype", "options"),
    [
        *((subtype, {}) for subtype in ("PCM_U8", "PCM_24", "PCM_32", "FLOAT", "DOUBLE", "ULAW")),
        ("IMA_ADPCM", {}),
        ("PCM_24", {"format": "WAVEX"}),
        ("PCM_16", {"endian": "BIG"}),
        ("PCM_16", {"format": "W64"}),
    ],
)
def test_every_encoding_reads_as_the_library_reads_it(subtype, options, capsys):
    Path("a.wav").write_bytes(saved(np.resize(PARTS, 400_001), subtype, **options))
    assert np.array_equal(read_capture("a.wav")[1], soundfile.read("a.wav", dtype="float32")[0])
    assert not capsys.readouterr().err


@pytest.mark.parametrize("length", [4, 12, 30, 40])
def test_a_cut_header_is_refused(length):
    Path("a.wav").write_bytes(CASES["plain"][0][:length])
    with pytest.raises(CommandError, match="not a readable WAV"):
        read_capture("a.wav")
