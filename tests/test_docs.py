"""The manual's snippets run, and its links lead somewhere."""

import re
import runpy
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pmt
import pytest
import soundfile
from command import COMMAND
from gnuradio import blocks, correntropy, gr
from gnuradio.correntropy.simulation import simulate_link, simulate_raw_link
from gnuradio.filter import firdes
from scipy.signal import resample_poly, upfirdn

ROOT = Path(__file__).parents[1]
PAGES = [*ROOT.glob("README.md"), *sorted(ROOT.glob("docs/*.md"))]
CHAINS = [("oversampled.cf32", "16qam", 4, 0.35), ("discriminator.f32", "4pam", 20, 0.2)]


def snippets(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


def commands(page):
    lines = "".join(snippets(page, "sh")).replace("\\\n", "").splitlines()
    # The experiments take minutes at their default length, and have a test of their own.
    return [line for line in lines if re.match(r"(.*\| )?gr_correntropy (?!experiments)", line)]


def each_page(having):
    return pytest.mark.parametrize("page", filter(having, PAGES), ids=lambda page: page.name)


@pytest.fixture
def captures(tmp_path):
    """A folder with the files that the manual speaks of."""
    symbols = simulate_link("16qam", 10_000, impulse_rate=0.01, channel="multipath")
    symbols.impaired(0.1).tofile(tmp_path / "capture.cf32")
    levels = simulate_link("4pam", 6000, channel=[1, 0.2]).received
    audio = upfirdn(firdes.root_raised_cosine(20, 20, 1, 0.2, 321), levels, 20)
    np.rint(2000 * audio).astype("<i2").tofile(tmp_path / "audio.s16")
    passband = simulate_raw_link("bpsk", 3000, sps=5, frequency=1.3).samples.real
    soundfile.write(tmp_path / "ssb.wav", passband / 3, 48_000)
    simulate_raw_link("qpsk", 2000, sps=8, frequency=-2).samples.tofile(tmp_path / "wide.cf32")
    save_chain_inputs(tmp_path, 1)
    return tmp_path


def save_chain_inputs(folder, gain):
    """Writes signals that follow silence and whose clocks are 500 ppm off; returns their links."""
    links = []
    for name, constellation, sps, rolloff in CHAINS:
        link = simulate_link(constellation, 8000, channel=[1, 0.2], snr_db=35)
        pulse = firdes.root_raised_cosine(sps, sps, 1, rolloff, 16 * sps + 1)
        samples = resample_poly(upfirdn(pulse, link.received, sps), 2001, 2000)
        np.pad(gain * samples, (100 * sps, 0)).astype(link.received.dtype).tofile(folder / name)
        links.append(link)
    return links


def run_snippets(page, folder, *more):
    program = "\n".join([*snippets(page, "python"), *more])
    subprocess.run([sys.executable, "-c", program], cwd=folder, check=True, timeout=120)


def run_commands(page, folder):
    script = "\n".join([f'gr_correntropy() {{ {shlex.join(COMMAND)} "$@"; }}', *commands(page)])
    subprocess.run(["bash", "-eo", "pipefail", "-c", script], cwd=folder, check=True, timeout=120)


@each_page(lambda page: snippets(page, "python"))
@pytest.mark.slow
def test_python_snippets_run(page, captures):
    run_snippets(page, captures)


@pytest.mark.parametrize("gain", [1e-6, 1, 3e4])
def test_the_receive_chains_work_at_any_level(gain, tmp_path):
    links = save_chain_inputs(tmp_path, gain)
    run_snippets(ROOT / "docs/receive-chain.md", tmp_path)
    outputs = {"symbols.cf32": links[0], "equalized.cf32": links[0], "levels.f32": links[1]}
    for name, link in outputs.items():
        result = link.score(np.fromfile(tmp_path / name, link.received.dtype)[80:], 3000, 7000)
        assert result.ser == 0
        assert result.mer > 25


def test_the_readmes_capture_holds_what_it_says(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "argv", ["make_capture.py", str(tmp_path / "wide.cf32")])
    runpy.run_path(str(ROOT / "examples/make_capture.py"), run_name="__main__")
    call = re.search(r"`(correntropy\.auto_receiver_cc.*?)`", (ROOT / "README.md").read_text())
    receiver = eval(call[1])
    receiver.process(np.fromfile(tmp_path / "wide.cf32", np.complex64, 100_000))
    assert receiver.locked()
    assert receiver.snr() == pytest.approx(24, abs=1)


def test_scaled_points_give_the_level_of_the_stock_cma(tmp_path):
    compare = """
from gnuradio import blocks, gr
x = 0.7 * correntropy.symbol_source("qpsk").process(20_000)
algorithm = digital.adaptive_algorithm_cma(qpsk.base(), 0.01, modulus)
top, sink = gr.top_block(), blocks.vector_sink_c()
top.connect(blocks.vector_source_c(x), digital.linear_equalizer(11, 1, algorithm.base()), sink)
top.run()
levels = [np.abs(y[-1000:]).mean() for y in (blind.process(x), sink.data())]
assert np.isclose(*levels, rtol=0.02), levels
"""
    run_snippets(ROOT / "docs/migrating.md", tmp_path, compare)


@each_page(commands)
@pytest.mark.slow
def test_commands_run(page, captures):
    run_commands(page, captures)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@each_page(None)
def test_links_lead_to_files_and_headings(page):
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", page.read_text()):
        target = page.parent / name if name else page
        assert target.exists()
        assert not anchor or anchor in anchors(target)


def reference_on(block):
    """The lines of the reference whose heading or first cell names a block."""
    lines, heading = [], ""
    for line in (ROOT / "docs/reference.md").read_text().splitlines():
        heading = line if line.startswith("#") else heading
        if re.search(rf"\b{block}(_cc)?\b", " ".join([heading, *line.split("|")[1:2]])):
            lines.append(line)
    return "\n".join(lines)


BLOCKS = {
    "auto_receiver": lambda: correntropy.auto_receiver_cc("qpsk", 4, 1),
    "auto_equalizer": lambda: correntropy.auto_equalizer_cc("qpsk"),
    "equalizer": lambda: correntropy.equalizer_cc("qpsk", correntropy.mccc_vc()),
    "adaptive_filter": lambda: correntropy.adaptive_filter_cc(4),
    "impulse_blanker": correntropy.impulse_blanker_cc,
    "impulsive_noise": correntropy.impulsive_noise_cc,
    "isi_channel": correntropy.isi_channel_cc,
    "radio_channel": lambda: correntropy.radio_channel_cc(4, 1),
    "link_meter": lambda: correntropy.link_meter("qpsk"),
    "symbol_source": correntropy.symbol_source,
}
ON_EVERY_BLOCK = {"process", "flush", "reset", "erased_samples", "work"}


def test_every_block_is_checked_against_the_reference():
    in_grc = {path.name.removesuffix(".block.yml") for path in ROOT.glob("grc/*.block.yml")}
    assert in_grc == {f"correntropy_{name}" for name in [*BLOCKS, "status_display"]}


@pytest.mark.parametrize("name", BLOCKS)
def test_the_reference_names_every_reading_and_message(name):
    block, text = BLOCKS[name](), reference_on(name)
    calls = {call for call in vars(type(block)) if call[0] != "_"} - ON_EVERY_BLOCK
    assert [call for call in calls if f"`{call}(" not in text] == []

    ports = [block.message_ports_in(), block.message_ports_out()]
    ports = {port for each in ports for port in pmt.to_python(each)} - {"system"}
    rows = dict(re.findall(r"\| `(\w+)`, (?:in|out) \|(.*)", text))
    assert ports == set(rows)
    if "status" in ports:
        assert set(first_status(block)) == set(re.findall(r"`(\w+)`", rows["status"]))


def first_status(block):
    top, store = gr.top_block(), blocks.message_debug()
    source = blocks.vector_source_c(correntropy.symbol_source("qpsk").process(1000).tolist())
    for port in range(block.to_basic_block().input_signature().min_streams()):
        top.connect(source, (block, port))
    if hasattr(block, "set_status_interval"):
        block.set_status_interval(100)
        top.connect(block, blocks.null_sink(gr.sizeof_gr_complex))
    top.msg_connect(block, "status", store, "store")
    top.run()
    return pmt.to_python(store.get_message(0))


def ring(count, radius=1, first=0.5):
    return radius * np.exp(2j * np.pi * (np.arange(count) + first) / count)


def square(side, corner=0):
    levels = np.arange(1 - side, side, 2)
    grid = np.add.outer(levels, 1j * levels)
    return grid[np.minimum(abs(grid.real), abs(grid.imag)) < side - 2 * corner]


def at_power_1(*rings):
    return np.concatenate(rings) / np.sqrt(np.mean(abs(np.concatenate(rings)) ** 2))


def test_named_constellations_have_the_points_in_the_reference():
    described = {"bpsk": [-1, 1], "qpsk": ring(4), "8psk": ring(8), "16psk": ring(16)}
    described |= {f"{m}pam": np.arange(1 - m, m, 2) for m in (2, 4, 8, 16)}
    for side, corner, power in (4, 0, 10), (8, 0, 42), (16, 0, 170), (6, 1, 20), (12, 2, 82):
        described[f"{side**2 - 4 * corner**2}qam"] = square(side, corner) / power**0.5
    described["16apsk"] = at_power_1(ring(4), ring(12, 2.85))
    described["32apsk"] = at_power_1(ring(4), ring(12, 2.84), ring(16, 5.27, 0))
    assert set(described) == set(correntropy.constellation_names())
    for name, points in described.items():
        distances = abs(np.subtract.outer(correntropy.constellation_points(name), points))
        assert distances.shape == (len(points), len(points))
        assert distances.min(axis=0).max() < 1e-5, name
