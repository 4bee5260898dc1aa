import numpy as np
import pytest
from gnuradio import correntropy
from gnuradio.correntropy.scoring import score, symmetries
from gnuradio.correntropy.simulation import published_link, simulate_link


@pytest.mark.parametrize(
    ("constellation", "order"),
    [("4pam", 2), ("8psk", 8), ("32qam", 4), ("16apsk", 4), ([0, 1, 2], 1), ([1, 1j, -1], 1)],
)
def test_symmetries(constellation, order):
    assert len(symmetries(correntropy.constellation_points(constellation))) == order


def test_score_finds_delay_and_rotation_and_counts_each_error():
    sent = simulate_link("16qam", 3000).sent
    output = 1j * np.concatenate([np.zeros(37), sent])
    output[[100, 200, 300]] *= -1
    result = score(output, sent, "16qam", 0, 2000)
    assert (result.delay, result.ser) == (37, 3 / 2000)
    assert result.rotation == pytest.approx(1j)


def test_gain_is_forgiven_only_when_asked():
    sent = simulate_link("4pam", 3000).sent
    assert score(0.4 * sent, sent, "4pam").ser == pytest.approx(0.5, abs=0.05)
    assert score(0.4 * sent, sent, "4pam", fit_gain=True).ser == 0


def test_perfect_linear_taps_leave_six_percent_errors_on_the_published_link():
    link = published_link(50_000)
    assert link.score(link.wiener_output(), 100).ser == pytest.approx(0.06, abs=0.006)
