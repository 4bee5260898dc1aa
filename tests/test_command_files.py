"""What the command makes of files of points, and of an output's name."""

from pathlib import Path

import numpy as np
import pytest
from command import read_capture
from gnuradio import digital

from gr_correntropy.capture import Capture
from gr_correntropy.errors import CommandError
from gr_correntropy.points import modulation_for
from gr_correntropy.writing import Output

pytestmark = pytest.mark.usefixtures("in_an_empty_folder")

COMPLEX, REAL = Capture("in", iter([]), True), Capture("in", iter([]), False)
POINTS = np.array([1, 0.5j, -1 - 0.25j], np.complex64)


def points_for(capture, name):
    return modulation_for(capture, name, capture.is_complex).points


@pytest.mark.parametrize(
    "text",
    [
        "1 0\n0 0.5\n-1 -0.25\n",
        '\ufeff"I","Q"\r\n1,0\r\n0,0.5\r\n\r\n-1,-0.25',
        "# mine\n1\n0.5i\n-1-2.5e-1j  # the last\n",
        "[(1+0j), 0.5j, (-1-0.25j)]",
    ],
)
def test_points_as_text(text):
    Path("points.csv").write_text(text, encoding="utf-8")
    assert np.array_equal(points_for(COMPLEX, "points.csv"), POINTS)


def test_points_as_numpy_saves_them():
    np.save("p.npy", POINTS)
    np.savetxt("p.txt", POINTS)
    POINTS.tofile("p.cf32")
    for name in "p.npy", "p.txt", "p.cf32":
        assert np.array_equal(points_for(COMPLEX, name), POINTS)


def test_real_samples_take_points_that_are_real_but_for_rounding():
    Path("p.txt").write_text(str(digital.psk_constellation(2).points()))
    assert points_for(REAL, "p.txt").tolist() == [1, -1]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "2 to 4096 points"),
        ("1 0\n0 x\n", "line 2 is not made of numbers"),
        ("0,7;0,7\n-0,7;0,7\n", "line 2 .* one point"),
        ("#REF!,0\n0,1\n1,1\n", "line 1 is not made of numbers"),
        ("1,0\n(1),0\n", "line 2 is not made of numbers"),
        ("Q,I\n1,0\n0,2\n", "I must come first"),
        ("1 0\n1\n", "line 2 .* one point"),
        ("1\nnan\n-1\n", "finite"),
        ("nan\n1\n-1\n", "finite"),
        ("1\n" * 600_000, "too large"),
    ],
    ids=lambda value: value[:20],
)
def test_bad_points_are_refused(text, cause):
    Path("p.txt").write_text(text)
    with pytest.raises(CommandError, match=cause):
        points_for(COMPLEX, "p.txt")


def write(name, file_format=None):
    with Output(name, COMPLEX, True, 1, 1, None).open(file_format) as write_symbols:
        write_symbols(POINTS)


@pytest.mark.parametrize(
    "name", ["o.cf64", "o.CSV", "o.mat", "o.cf32.gz", "o.cs32", "o.cu16", "o.ci16_le", "o.cf32_be"]
)
def test_an_extension_of_another_format_is_refused_unless_overridden(name):
    with pytest.raises(CommandError, match="give --output-format"):
        write(name)
    assert not Path(name).exists()
    write(name, "cf32")
    assert Path(name).read_bytes() == POINTS.tobytes()


@pytest.mark.parametrize("name", ["o", "o.dat", "o.iq", "o.complex64", "o_433.92MHz", "o.16"])
def test_an_extension_of_no_format_gets_floats(name):
    write(name)
    assert Path(name).read_bytes() == POINTS.tobytes()


def test_a_second_array_in_an_npy_file_is_reported(capsys):
    with open("a.npy", "wb") as file:
        np.save(file, POINTS)
        np.save(file, POINTS)
    assert np.array_equal(read_capture("a.npy")[1], POINTS)
    assert "more than its header states" in capsys.readouterr().err
