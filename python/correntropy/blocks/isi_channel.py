"""A channel with intersymbol interference, of either sample type."""

from __future__ import annotations

from numpy.typing import ArrayLike, DTypeLike

from .._native import isi_channel_cc, isi_channel_ff
from ..channels import channel_taps
from .base import stream_type

__all__ = ["isi_channel"]


def isi_channel(
    taps: str | ArrayLike = "h1", dtype: DTypeLike | None = None, length_tag: str = "packet_len"
) -> isi_channel_ff | isi_channel_cc:
    """Return `isi_channel_ff` or `isi_channel_cc`, as `dtype` says or else as the taps need."""
    is_complex = stream_type(dtype, channel_taps(taps), "taps").kind == "c"
    return (isi_channel_cc if is_complex else isi_channel_ff)(taps, length_tag)
