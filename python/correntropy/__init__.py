"""Adaptive filters and blind equalizers that keep working in impulsive noise."""

from ._native import *  # noqa: F403
from ._native import __version__ as __version__
from .blocks.isi_channel import isi_channel, isi_channel_cc, isi_channel_ff
from .blocks.link_meter import link_meter, link_meter_cc, link_meter_ff
from .blocks.symbol_source import symbol_source, symbol_source_c, symbol_source_f
