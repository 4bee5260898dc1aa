"""SigMF recordings in every layout give their samples, and the output keeps their metadata."""

import hashlib
import json
import os
import tarfile
import tracemalloc
import zipfile
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pytest
import sigmf
from command import read_capture, run
from gnuradio.correntropy.simulation import simulate_link

from gr_correntropy.errors import CommandError
from gr_correntropy.reading import open_capture

pytestmark = pytest.mark.usefixtures("in_an_empty_folder")

SAMPLES = simulate_link("qpsk", 3000, channel="none").received
DATA = SAMPLES.tobytes()
ARCHIVES = ["a.sigmf", "a.sigmf.gz", "a.sigmf.xz", "a.sigmf.zip"]


def core(**fields):
    return {f"core:{key}": value for key, value in fields.items()}


def save(base="a", data=DATA, captures=({"core:sample_start": 0},), annotations=(), **fields):
    """Writes a recording, and returns its files' names."""
    fields = {"datatype": "cf32_le", "version": "1.0.0"} | fields
    names = [f"{base}.sigmf-meta", fields.get("dataset", f"{base}.sigmf-data")]
    metadata = {"global": core(**fields), "captures": captures, "annotations": annotations}
    Path(names[0]).write_text(json.dumps(metadata))
    Path(names[1]).write_bytes(data)
    return names


def packed(name, files):
    if name.endswith(".zip"):
        with zipfile.ZipFile(name, "w", zipfile.ZIP_DEFLATED) as archive:
            for file in files:
                archive.write(file, f"a/{file}")
    elif name in ARCHIVES:
        with tarfile.open(name, "w:" + name.removeprefix("a.sigmf").lstrip(".")) as archive:
            for file in files:
                archive.add(file, f"a/{file}")
    for file in files if name in ARCHIVES else []:
        os.remove(file)
    return name


@pytest.mark.parametrize("offset", [0, 500])
@pytest.mark.parametrize("name", ["a.sigmf-meta", *ARCHIVES])
def test_headers_and_trailers_are_not_samples(name, offset, capsys):
    data = b"abc" + DATA[:8000] + DATA[8000:16_000] + b"defgh" + DATA[16_000:] + b"ij"
    captures = [
        core(sample_start=offset + start, header_bytes=header)
        for start, header in [(0, 3), (1000, 0), (2000, 5)]
    ]
    fields = {"dataset": "a.dat", "trailing_bytes": 2, "sha512": hashlib.sha512(data).hexdigest()}
    files = save(data=data, captures=captures, offset=offset, **fields)
    assert np.array_equal(read_capture(packed(name, files))[1], SAMPLES)
    assert not capsys.readouterr().err


@pytest.mark.parametrize("datatype", ["ci8", "cu8", "ri16_be", "cu16_le", "ri32_le", "cf64_be"])
def test_every_type_reads_as_the_library_reads_it(datatype):
    save(data=SAMPLES.astype(">c16").tobytes(), datatype=datatype)
    assert np.array_equal(read_capture("a.sigmf-data")[1], sigmf.fromfile("a").read_samples())


@pytest.mark.parametrize("name", ["a.sigmf-meta", *ARCHIVES])
def test_a_wrong_checksum_is_refused(name):
    files = save(data=DATA[:-1] + b"\0", sha512=hashlib.sha512(DATA).hexdigest())
    with pytest.raises(CommandError, match="does not match its core:sha512"):
        read_capture(packed(name, files))


@pytest.mark.parametrize("name", ARCHIVES)
def test_an_archive_of_two_recordings_is_refused(name):
    with pytest.raises(CommandError, match=r"2 recordings.*a/one.sigmf-meta or a/two"):
        read_capture(packed(name, save("one") + save("two")))


def test_what_macos_adds_to_an_archive_is_no_recording():
    assert np.array_equal(read_capture(packed("a.sigmf", save() + save("._a", b"x")))[1], SAMPLES)


@pytest.mark.parametrize("name", ARCHIVES[1:])
def test_a_damaged_archive_is_refused(name):
    content = bytearray(Path(packed(name, save())).read_bytes())
    content[len(content) // 2] ^= 1
    for damaged in content, content[:10_000]:
        Path(name).write_bytes(damaged)
        with pytest.raises(CommandError, match="not a readable SigMF"):
            read_capture(name)


@pytest.mark.parametrize("name", ["a.sigmf.gz", "a.sigmf.zip"])
def test_a_compressed_archive_is_not_held_in_memory(name):
    packed(name, save(data=bytes(32 << 20)))
    tracemalloc.start()
    with ExitStack() as stack:
        assert sum(map(len, open_capture(name, None, stack).chunks)) == 4 << 20
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 12 << 20


def test_a_base_name_may_hold_a_dot():
    save("rec_433.92MHz")
    save("rec_433", bytes(80))
    assert np.array_equal(read_capture("rec_433.92MHz", "sigmf")[1], SAMPLES)


@pytest.mark.parametrize("rate", [float("nan"), float("inf"), -1, "fast"])
def test_an_impossible_rate_is_ignored_with_a_warning(rate, capsys):
    save(sample_rate=rate)
    assert read_capture("a.sigmf-meta")[0].sample_rate is None
    assert "core:sample_rate" in capsys.readouterr().err


@pytest.mark.parametrize(
    "later",
    [
        {"captures": [core(sample_start=0), core(sample_start=4000)]},
        {"annotations": [core(sample_start=2000, sample_count=2000)]},
    ],
)
def test_metadata_past_the_end_shows_a_cut_dataset(later, capsys):
    save(**later)
    assert np.array_equal(read_capture("a.sigmf-meta")[1], SAMPLES)
    assert "cut short" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"datatype": "complex64"}, "core:datatype is complex64"),
        ({"trailing_bytes": -8}, "core:trailing_bytes is -8"),
        ({"num_channels": 9}, "9 channels"),
        ({"data": b""}, "is empty"),
    ],
)
def test_bad_metadata_is_named(fields, cause):
    save(**fields)
    with pytest.raises(CommandError, match=cause):
        read_capture("a.sigmf-meta")


def test_the_output_keeps_frequency_time_and_labels():
    first = core(frequency=433.92e6, datetime="2024-01-02T03:04:05Z")
    second = core(frequency=434e6, datetime="2024-01-02T03:05:00Z")
    save(
        data=SAMPLES.repeat(2).tobytes(),
        captures=[core(sample_start=0) | first, core(sample_start=4000, header_bytes=0) | second],
        annotations=[core(sample_start=100, sample_count=51, label="burst")],
        sample_rate=2000,
        hw="a dipole",
    )
    assert run("equalize", "a.sigmf-meta", "o.sigmf-meta", "-c", "qpsk", "--sps", 2).returncode == 0
    output = sigmf.fromfile("o.sigmf-meta")
    output.validate()
    assert (output.sample_count, output.sample_rate, output.hw) == (3000, 1000, "a dipole")
    assert output.get_captures() == [core(sample_start=0) | first, core(sample_start=2000) | second]
    assert output.get_annotations() == [core(sample_start=50, sample_count=26, label="burst")]
