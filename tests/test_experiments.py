"""The papers' figures, through the public interface."""

import numpy as np
import pytest
from command import run
from gnuradio import correntropy
from gnuradio.correntropy.experiments import SUITES, ax25, mccc_vc_paper, scip_paper


@pytest.mark.parametrize("rule", [correntropy.scip(0.005, 0.6), correntropy.cip(0.005, 0.6, 20)])
def test_final_mse_on_the_published_link(rule):
    curve = scip_paper.learning_curve(rule, trials=10)
    assert curve[-20:].mean() == pytest.approx(-22.85, abs=1)


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        (correntropy.mccc_vc(4.8e-4, 5, 4e-4, 100), -28.8),
        (correntropy.mckrsl(1.8e-4, 5, 3), -15.7),
        (correntropy.mccc(1e-3, 5), -10.0),
    ],
)
def test_weight_error_in_noise_case_1(rule, expected):
    noise = mccc_vc_paper.paper_noise("Gaussian", outlier_rate=0.05)
    curve = mccc_vc_paper.weight_error_curve(rule, noise, trials=20)
    assert curve[-12:].mean() == pytest.approx(expected, abs=1)


@pytest.mark.parametrize("background", ["Gaussian", "binary"])
@pytest.mark.parametrize("step_size", [0.001, 0.005])
def test_corrected_emse_theory_matches_simulation(background, step_size):
    noise = mccc_vc_paper.paper_noise(background)
    simulated = mccc_vc_paper.simulated_emse(noise, step_size, trials=10)
    assert mccc_vc_paper.predicted_emse(noise, step_size) == pytest.approx(simulated, abs=0.5)


@pytest.mark.slow
def test_the_command_writes_every_plot_and_the_table(tmp_path):
    result = run("experiments", "--trials", 1, "--output", tmp_path / "new")
    table = (tmp_path / "new/results.md").read_bytes()
    assert table in result.stdout
    assert b"Final MSE, SCIP" in table
    assert b"nan" not in table
    assert len(list(tmp_path.glob("new/*.png"))) == sum(map(len, SUITES.values()))


def test_ax25_frames_are_found_by_their_crc():
    payload = bytes(range(240, 256)) + b"~end"
    bits, register = np.unpackbits(np.frombuffer(payload, np.uint8), bitorder="little"), 0xFFFF
    for bit in bits.tolist():
        register = register >> 1 ^ 0x8408 * ((register ^ bit) & 1)
    body = "".join(map(str, bits)) + f"{register ^ 0xFFFF:016b}"[::-1]
    text = "01111110" * 5 + body.replace("11111", "111110") + "01111110"
    line = [0] * 17
    for level in np.cumsum([bit == "0" for bit in text]) % 2:
        line.append(level ^ line[-12] ^ line[-17])
    symbols = 2.0 * np.array(line) - 1
    assert ax25.frames_in(symbols) == ax25.frames_in(-symbols) == {payload}
    symbols[100] *= -1
    assert ax25.frames_in(symbols) == set()
