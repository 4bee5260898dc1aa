"""A spectrum drawn in plain text."""

from __future__ import annotations

import numpy as np
from gnuradio.correntropy.identification import Survey

_COLUMNS, _ROWS = 64, 6
_LEAST_DB_A_ROW = 2  # So that noise alone stays flat.


def sketch(survey: Survey) -> list[str]:
    """Return the lines of the drawing, with each signal's number under it."""
    frequencies = survey.frequencies
    columns = min(_COLUMNS, len(frequencies))
    levels = np.array([part.max() for part in np.array_split(survey.spectrum_db, columns)])
    step = max(_LEAST_DB_A_ROW, np.ceil(levels.max() / (_ROWS + 0.5)))
    rows = [
        (f"{level:.0f} dB |", "".join(np.where(levels >= level, "#", " ")))
        for level in step * np.arange(_ROWS, 0, -1)
    ]
    low, high = frequencies[0], 2 * frequencies[-1] - frequencies[-2]
    axis = ["-"] * columns
    for number, signal in reversed(list(enumerate(survey.signals[:9], 1))):
        axis[min(int((signal.frequency - low) / (high - low) * columns), columns - 1)] = str(number)
    left, right = (f"{edge:.7g} Hz" for edge in (low, high))
    rows += [("+", "".join(axis)), ("", left + right.rjust(columns - len(left)))]
    return [f"{label:>8}{row}".rstrip() for label, row in rows]
