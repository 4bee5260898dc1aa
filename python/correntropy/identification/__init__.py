"""Finds the signals in a capture, and what `auto_receiver` must be told about each."""

from .search import UNKNOWN, Samples, Signal, Survey, identify, identify_symbols

__all__ = ["UNKNOWN", "Samples", "Signal", "Survey", "identify", "identify_symbols"]
