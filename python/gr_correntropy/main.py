"""Arguments, and the turning of failures into messages and exit statuses."""

from __future__ import annotations

import argparse
import importlib
import math
import os
import signal
import sys
from pathlib import Path

from .choices import FORMATS, RULES
from .errors import CommandError


def frequency(text: str) -> float:
    """Parse a frequency such as -1500, 2.4e6, 9.6k or 2M."""
    factor = {"k": 1e3, "K": 1e3, "M": 1e6, "G": 1e9}.get(text[-1:])
    return float(text[:-1]) * factor if factor else float(text)


def rate(text: str) -> float:
    """Parse a frequency above 0."""
    if not 0 < (value := frequency(text)) < math.inf:
        raise argparse.ArgumentTypeError(f"a rate must be finite and above 0, not {text}")
    return value


def count(text: str) -> int:
    """Parse a whole number from 1 to a million."""
    if not 1 <= int(text) <= 1_000_000:
        raise argparse.ArgumentTypeError(f"must be from 1 to 1000000, not {text}")
    return int(text)


def _add_equalize(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("input", metavar="IN", help="the capture, or - for standard input")
    add("output", metavar="OUT", help="the soft symbols, or - for standard output")
    add(
        "-c",
        "--constellation",
        help="a name such as bpsk, 4pam, qpsk, oqpsk, gmsk, 8psk or 16qam, or a file of points "
        "(default: what identify finds, with the symbol rate, frequency and roll-off)",
    )

    add = parser.add_argument_group("files").add_argument
    add("-f", "--format", choices=FORMATS, type=str.lower, help="of IN (default: its extension)")
    add(
        "--output-format",
        choices=FORMATS,
        type=str.lower,
        help="of OUT (default: its extension, else cf32 or f32)",
    )
    add(
        "--bits",
        choices=("soft", "hard"),
        help="write bits in place of symbols: log P(1) / P(0) as floats, or a byte of 0 or 1 each",
    )

    add = parser.add_argument_group("raw captures").add_argument
    add(
        "--symbol-rate",
        type=rate,
        help="symbols a second: runs auto_receiver, which finds the clock and the carrier",
    )
    add("--sample-rate", type=rate, help="samples a second (default: as WAV or SigMF states)")
    add(
        "--frequency",
        type=frequency,
        help="the carrier in Hz, to half the symbol rate, as 12k or --frequency=-12k (default: 0). "
        "With it, real samples are a passband signal",
    )
    add("--rolloff", type=float, help="of the root-raised-cosine matched filter (default: 0.35)")

    add = parser.add_argument_group("antennas").add_argument
    add(
        "--antenna",
        action="append",
        default=[],
        metavar="FILE",
        help="another antenna's capture, on the same clock; give it once for each",
    )
    add("--second", metavar="OUT2", help="receive two streams, and write the second one here")

    add = parser.add_argument_group("frames").add_argument
    add(
        "--sync",
        metavar="WORD",
        help="a sync word in hex or bits, as 0x1ACFFC1D or 0110: OUT gets a line of JSON a frame",
    )
    add("--length", type=count, metavar="BITS", help="of the payload after the sync word")

    add = parser.add_argument_group("equalizer").add_argument
    add("--sps", type=count, help="samples a symbol, if IN is already on the symbol clock")
    add(
        "--taps",
        type=count,
        help="equalizer length in samples (default: the block's own). "
        "With --symbol-rate, only for a --rule",
    )
    add("--keep-impulses", action="store_true", help="turn impulse removal off")
    add(
        "--rule",
        choices=RULES,
        type=lambda name: name.lower().replace("-", "_"),
        metavar="RULE",
        help="run one rule in place of the automatic equalizer: %(choices)s",
    )

    add = parser.add_argument_group("report").add_argument
    add("--json", action="store_true", help="print the figures as JSON")
    add(
        "--plot",
        nargs="?",
        const="",
        metavar="FILE",
        help="draw before and after in FILE (default: OUT with the extension .png)",
    )


def _add_identify(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("input", metavar="IN", help="the capture, or - for standard input")
    add("-f", "--format", choices=FORMATS, type=str.lower, help="of IN (default: its extension)")
    add("--sample-rate", type=rate, help="samples a second (default: as WAV or SigMF states)")
    add("--json", action="store_true", help="print the signals as JSON")
    add(
        "--plot",
        nargs="?",
        const="",
        metavar="FILE",
        help="draw the spectrum and the symbols in FILE (default: IN's name with -signals.png, "
        "in the current folder)",
    )


def _add_experiments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("names", nargs="*", metavar="NAME", help="which to run (default: all)")
    add("--list", action="store_true", help="name and describe them, and run none")
    add("-o", "--output", type=Path, default=Path("results"), help="folder (default: results)")
    add("--trials", type=count, default=20, help="runs behind each figure (default: 20)")
    add("--recordings", type=Path, metavar="FOLDER", help="of the public recordings, for air")


class _ShowVersion(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        print("gr_correntropy", importlib.import_module("gnuradio.correntropy").__version__)
        parser.exit()


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="gr_correntropy", description="Identifies and receives the signals in a capture file."
    )
    parser.add_argument("--version", action=_ShowVersion, nargs=0, help="show the version")
    commands = parser.add_subparsers(dest="command", required=True)

    def command(name: str, summary: str) -> argparse.ArgumentParser:
        return commands.add_parser(name, help=summary, description=summary)

    _add_identify(command("identify", "List the signals in a capture, and how to equalize each."))
    _add_equalize(command("equalize", "Turn a capture into clean soft symbols."))
    _add_experiments(command("experiments", "Remake the manual's plots and figures."))
    command("doctor", "Check the installation and print the fix for what is wrong.")
    return parser


def _keep_logs_off_standard_output() -> None:
    """GNU Radio logs to descriptor 1, which would corrupt piped symbols and JSON."""
    sys.stdout = os.fdopen(os.dup(1), "w", buffering=1, errors="surrogateescape")
    os.dup2(2, 1)


def _stop(*_: object) -> None:
    # A closing terminal sends two, and the second must not cut the clearing up short.
    signal.signal(signal.SIGHUP, signal.SIG_IGN)
    raise KeyboardInterrupt


def _unwind_when_told_to_stop() -> None:
    """Stop as on Ctrl-C, so that no half-written file stays behind."""
    for number in (signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT, signal.SIGXCPU):
        if signal.getsignal(number) != signal.SIG_IGN:  # As under nohup.
            signal.signal(number, _stop)


def main() -> int:
    """Run the command and return its exit status."""
    _unwind_when_told_to_stop()
    _keep_logs_off_standard_output()
    try:
        arguments = _parser().parse_args()
        return int(importlib.import_module(f".{arguments.command}", __package__).run(arguments))
    except CommandError as error:
        message = str(error)
    except ImportError as error:
        message = f"{error}. Run `gr_correntropy doctor` for the fix."
    except OSError as error:
        cause = error.strerror or str(error)
        message = f"{error.filename}: {cause}" if error.filename else cause
    except KeyboardInterrupt:
        print("gr_correntropy: interrupted", file=sys.stderr)
        return 130
    print(f"gr_correntropy: error: {message}", file=sys.stderr)
    return 1
