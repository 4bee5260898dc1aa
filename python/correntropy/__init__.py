"""Receivers, equalizers and adaptive filters that keep working in impulsive noise."""

from . import grc_check as grc_check
from ._native import *  # noqa: F403
from ._native import __version__ as __version__
from .blocks.isi_channel import *  # noqa: F403
from .blocks.link_meter import *  # noqa: F403
from .blocks.symbol_source import *  # noqa: F403
from .frames import *  # noqa: F403
