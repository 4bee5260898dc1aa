"""How the command tells its user about trouble."""

from __future__ import annotations

import sys


class CommandError(Exception):
    """A failure that the user can mend. It is shown as one message, with no traceback."""


def warn(message: str) -> None:
    """Report something that does not stop the run."""
    print(f"gr_correntropy: warning: {message}", file=sys.stderr)
