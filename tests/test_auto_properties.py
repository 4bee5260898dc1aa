# SPDX-License-Identifier: GPL-3.0-or-later
"""Whatever auto_equalizer is fed and told, its output stays finite and it locks again."""

import numpy as np
from auto_links import auto
from gnuradio import correntropy
from gnuradio.correntropy.simulation import simulate_link, white_noise
from hypothesis import given, settings
from hypothesis import strategies as st

INPUTS = ["signal", "impulses", "noise", "wild", "holes", "constant", "tone", "ramp"]
COMMANDS = ["nothing", "freeze", "thaw", "reset", "taps", "zero taps", "switch", "train"]
events = st.tuples(
    st.sampled_from(INPUTS),
    st.integers(0, 2500),
    st.sampled_from([0, 1e-30, 1e-14, 1e-3, 1, 1e3, 1e14, 1e30]),
    st.sampled_from(COMMANDS),
)


def samples(what, signal, rng):
    noise = white_noise(rng, len(signal), np.iscomplexobj(signal))
    rare = rng.random(len(signal)) < 0.1
    time = np.arange(len(signal))
    return {
        "signal": signal,
        "impulses": signal + 10 * noise * rare,
        "noise": noise,
        "wild": signal + noise * rare * 10 ** rng.uniform(-8, 8, len(signal)),
        "holes": np.where(rare, np.nan, signal),
        "constant": np.ones(len(signal)),
        "tone": np.cos(time),
        "ramp": signal * 10 ** (time / 400),
    }[what]


def command(block, what, rng):
    taps = rng.normal(size=len(block.taps())) * 10 ** rng.uniform(-12, 12)
    {
        "freeze": block.freeze,
        "thaw": lambda: block.freeze(False),
        "reset": block.reset,
        "taps": lambda: block.set_taps(taps),
        "zero taps": lambda: block.set_taps(0 * taps),
        "switch": lambda: block.set_remove_impulses(not block.remove_impulses()),
    }.get(what, lambda: None)()


@settings(max_examples=200, deadline=None, derandomize=True)
@given(
    st.sampled_from(["bpsk", "4pam", "qpsk", "16qam", "16apsk"]),
    st.sampled_from([1, 2, 3, 8, 16, 21, 33, 100, 300]),
    st.sampled_from([1, 2, 5]),
    st.sampled_from([1, 7, 100, 700]),
    st.lists(events, max_size=8),
)
def test_survives_anything_and_locks_again(constellation, num_taps, sps, training, history):
    rng = np.random.default_rng(0)
    link = simulate_link(constellation, 6000, channel=[1])
    signal = np.repeat(link.received, sps)
    block = auto(constellation, num_taps=num_taps, sps=sps, training=link.sent[:training])
    for what, length, gain, told in history:
        command(block, told, rng)
        with np.errstate(over="ignore"):
            x = (gain * samples(what, signal, rng)[:length]).astype(signal.dtype)
        starts = [0, length // 2] if told == "train" and length else []
        output, reliability = block.process(x, starts, reliability=True)
        assert np.isfinite(output).all()
        assert ((reliability >= 0) & (reliability <= 1)).all()
        readings = [block.mer(), block.frequency_offset(), block.impulse_rate(), *block.taps()]
        assert np.isfinite(readings).all()
    block.freeze(False)
    score = correntropy.scoring.score(
        block.process(signal), link.sent, link.points, 4000, 5000, max_delay=800
    )
    assert block.locked()
    assert score.ser == 0
