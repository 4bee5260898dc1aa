"""`equalize` on frames, several antennas and two streams."""

import json

import numpy as np
import pytest
from command import run
from framed_links import SPS, bursts, decided
from gnuradio import correntropy
from test_antennas import mer, noise, polarised, unit_link

SYNC = "0x1ACFFC1D7A4B3C96"
RATES = ("-c", "qpsk", "--sample-rate", 1000 * SPS, "--symbol-rate", 1000)


def test_each_frame_is_a_line_of_json(tmp_path):
    sent = bursts("qpsk", np.array(correntropy.make_frame("qpsk", SYNC, 200)), 6, 16)
    sent.samples.tofile(tmp_path / "in.cf32")
    files = tmp_path / "in.cf32", tmp_path / "out.jsonl"
    result = run("equalize", *files, *RATES, "--sync", SYNC, "--length", 200, "--json")
    assert json.loads(result.stdout)["frames"] == 6
    records = [json.loads(line) for line in files[1].read_text().splitlines()]
    bits = (decided("qpsk", sent.frames[:, 32:])[..., None] >> [1, 0] & 1).reshape(6, -1)
    assert [each["data"] for each in records] == [np.packbits(row).tobytes().hex() for row in bits]
    assert np.allclose([each["offset"] for each in records], 1000 * np.array(sent.offsets), atol=2)
    assert np.allclose(
        [each["seconds"] for each in records], np.array(sent.starts) / 1000, atol=0.01
    )

    result = run("equalize", *files, *RATES, "--sync", "0x9E3C4D17B2A85F60", "--length", 200)
    assert result.returncode == 1
    assert "has no frame with the sync word" in result.stderr
    assert len(files[1].read_text().splitlines()) == 6


def save_antennas(folder, kind, samples):
    if kind == "files":
        for index, row in enumerate(samples):
            row.tofile(folder / f"{index}.cf32")
        return folder / "0.cf32", "--antenna", folder / "1.cf32"
    if kind == "sigmf":
        samples.T.tofile(folder / "in.sigmf-data")
        fields = {"core:datatype": "cf32_le", "core:num_channels": 2, "core:version": "1.0.0"}
        (folder / "in.sigmf-meta").write_text(
            json.dumps({"global": fields, "captures": [], "annotations": []})
        )
        return (folder / "in.sigmf-meta",)
    np.save(folder / "in.npy", samples if kind == "rows" else samples.T)
    return (folder / "in.npy",)


@pytest.mark.parametrize("kind", ["files", "sigmf", "rows", "columns"])
def test_several_antennas_null_a_jammer(kind, tmp_path):
    sent, clean = unit_link("qpsk", count=5000)
    samples = clean + np.outer([1, -1], noise(clean.shape, -20, 5)) + noise((2, len(clean)), 15)
    first, *rest = save_antennas(tmp_path, kind, samples.astype(np.complex64))
    result = run("equalize", first, tmp_path / "out.npy", *rest, *RATES, "--json")
    assert mer("qpsk", sent, np.load(tmp_path / "out.npy"), 500) > 17
    assert len(json.loads(result.stdout)["input_snrs_db"]) == 2


def test_two_streams_go_to_two_files(tmp_path):
    sent, samples = polarised("qpsk", 6000, 0)
    np.save(tmp_path / "in.npy", samples)
    names = tmp_path / "x.npy", tmp_path / "y.npy"
    run("equalize", tmp_path / "in.npy", names[0], "--second", names[1], *RATES)
    best = [np.argmax([mer("qpsk", each, np.load(name)) for each in sent]) for name in names]
    assert sorted(best) == [0, 1]
    result = run("equalize", tmp_path / "in.npy", names[0], "-c", "qpsk")
    assert "give --symbol-rate" in result.stderr
