"""Adaptive filters and blind equalizers that keep working in impulsive noise."""

from ._native import *  # noqa: F403
