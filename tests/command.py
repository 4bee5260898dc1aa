"""Runs the gr_correntropy command as a user does."""

import subprocess
import sys

COMMAND = [sys.executable, "-m", "gr_correntropy"]


def run(*arguments, **options):
    result = subprocess.run(
        [*COMMAND, *map(str, arguments)], capture_output=True, timeout=120, **options
    )
    result.stderr = result.stderr.decode()
    assert "Traceback" not in result.stderr, result.stderr
    return result
