"""Each example compiles with grcc, runs with no display, and converges."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from gnuradio.correntropy.simulation import simulate_link
from gnuradio.filter import firdes
from scipy.signal import upfirdn

ROOT = Path(__file__).parents[1]

# For each example: (block, figure, low, high), and sliders that are moved while it runs.
EXPECTED = {
    "pam4_equalizer": (
        [
            ("scip", "mer", 22, 40),
            ("scip_meter", "ser", 0.02, 0.06),
            ("automatic_meter", "ser", 0, 2e-3),
        ],
        {"impulse_rate": 0.02, "step_size": 0.006, "kernel_width": 0.55},
    ),
    "blind_rules": (
        [
            ("scip_meter", "ser", 0, 0.08),
            ("cip_meter", "ser", 0, 0.08),
            ("cma_meter", "ser", 0.2, 1),
        ],
        {},
    ),
    "qam16_equalizer": ([("meter", "quiet_mse", -40, -24)], {}),
    "impulse_removal": ([("meter", "ser", 0, 0.015)], {}),
    "spark_removal": ([("meter", "ser", 0, 1e-3)], {"spark_rate": 3}),
    "system_identification": (
        [("mccc_vc", "tap_error", -40, -22), ("mccc", "tap_error", -21, 0)],
        {"noise_mean": 3.5},
    ),
    "interference_canceller": (
        [("robust", "tap_error", -70, -40), ("meter", "ser", 0, 0.025)],
        {"dc_offset": 3},
    ),
    "echo_canceller": (
        [("canceller", "tap_error", -60, -25), ("plain", "tap_error", -20, 0)],
        {"room": 2, "click_rate": 0.001},
    ),
    "packet_receiver": ([("bytes_out", "delivered", 0.93, 1.07)], {"snr": 9}),
    "antennas_receiver": ([("both_meter", "ser", 0, 1e-3), ("one_meter", "ser", 0.3, 1)], {}),
    "hf_receiver": ([("meter", "ser", 0, 0.01)], {"spread": 2}),
    "fsk4_recording": ([("scip", "mer", 24, 40), ("unequalized", "mer", 0, 18)], {}),
    "qam16_receiver": (
        [("automatic_meter", "ser", 0, 1e-3), ("automatic_meter", "quiet_mse", -40, -22)],
        {},
    ),
    "full_receiver": (
        [("receiver_meter", "ser", 0, 1e-4), ("receiver_meter", "quiet_mse", -40, -19.5)],
        {},
    ),
    "fsk4_receiver": ([("meter", "ser", 0, 1e-4), ("meter", "quiet_mse", -40, -15)], {}),
}


def launch(name, *options):
    """`name` is an example's, or a flowgraph's whole path."""
    flowgraph = (ROOT / "examples" / name).with_suffix(".grc")
    command = [sys.executable, ROOT / "scripts/run_headless.py", flowgraph]
    result = subprocess.run([*command, *options], capture_output=True, text=True, timeout=120)
    assert "Traceback" not in result.stderr, result.stderr
    return result


def run_example(name, folder, *options):
    result = launch(name, "--json", folder / "figures.json", *options)
    assert result.returncode == 0, result.stderr
    return json.loads((folder / "figures.json").read_text())


def test_no_example_is_left_out():
    assert {path.stem for path in ROOT.glob("examples/*.grc")} == set(EXPECTED)


@pytest.mark.parametrize(
    ("name", "parameters"),
    [(name, {}) for name in EXPECTED]
    + [(name, {"gain": 1e4}) for name in EXPECTED if name.endswith("_receiver")],
    ids=str,
)
@pytest.mark.slow
def test_example_converges(name, parameters, tmp_path):
    ranges, sliders = EXPECTED[name]
    options = "--set", json.dumps(sliders), "--parameters", json.dumps(parameters)
    figures = run_example(name, tmp_path, *options)
    for block, figure, low, high in ranges:
        assert low <= figures[block][figure] <= high, figures


def test_soft_bits_carry_a_code_through_sparks():
    command = [sys.executable, ROOT / "examples/coded_link.py", "--frames", "40"]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    ours, stock = (int(line.split()[-5]) for line in lines[-2:])
    assert ours <= 2
    assert stock >= 30


@pytest.mark.parametrize("name", ["impulse_removal", "spark_removal"])
@pytest.mark.slow
def test_the_switch_turns_impulse_removal_off(name, tmp_path):
    figures = run_example(name, tmp_path, "--set", '{"remove_impulses": false}')
    assert figures["meter"]["ser"] > 0.05


def recording_options(folder, level, silence):
    link = simulate_link("4pam", 16_000, channel=[0.1, 1, 0.15], snr_db=35)
    audio = upfirdn(firdes.root_raised_cosine(20, 20, 1, 0.2, 321), link.received, 20)
    np.pad(np.rint(level * (audio + 0.25)), (silence, 0)).astype("<i2").tofile(folder / "audio.s16")
    return "--parameters", json.dumps({"recording": str(folder / "audio.s16")})


@pytest.mark.parametrize("level", [20, 6000])
@pytest.mark.slow
def test_scip_opens_the_eye_of_a_recording(level, tmp_path):
    figures = run_example("fsk4_recording", tmp_path, *recording_options(tmp_path, level, 4000))
    assert figures["scip"]["mer"] > max(24, figures["unequalized"]["mer"] + 6)


def test_a_missing_recording_is_named():
    result = launch("fsk4_recording", "--parameters", '{"recording": "nowhere.s16"}')
    assert result.returncode == 1
    assert "cannot play nowhere.s16" in result.stderr
