# SPDX-License-Identifier: GPL-3.0-or-later
"""What the blocks with no fixed rate do with bad samples, splits, ends, tags and threads."""

import functools
import itertools
import threading
import time
from contextlib import contextmanager

import numpy as np
import pmt
import pytest
from gnuradio import blocks, correntropy, gr
from gnuradio.correntropy.simulation import simulate_raw_link
from signals import noise, receive, simd_target, tag

LENGTH = 5000
# The block's type, the constellation, samples a symbol and the carrier.
RECEIVERS = {
    "cc": ("cc", "16qam", 4.4, 0),
    "oqpsk": ("cc", "oqpsk", 3, 0),
    "fc": ("fc", "qpsk", 20, 3),
    "ff": ("ff", "4pam", 10, 0),
}
every_receiver = pytest.mark.parametrize("subject", RECEIVERS)
every_block = pytest.mark.parametrize("subject", [*RECEIVERS, "channel"])


def make(subject):
    if subject == "channel":
        return correntropy.radio_channel_cc(2.7, 1, 0.1, doppler_spread=1e-3)
    kind, name, sps, frequency = RECEIVERS[subject]
    return getattr(correntropy, f"auto_receiver_{kind}")(name, sps, 1, frequency)


@functools.cache
def link_for(subject):
    kind, name, sps, frequency = RECEIVERS[subject]
    carrier = 0 if kind == "ff" else frequency + 0.2
    return simulate_raw_link(name, LENGTH, sps=sps, frequency=carrier, clock_error=2e-3)


def input_for(subject):
    if subject == "channel":
        return link_for("cc").sent.astype(np.complex64)
    samples = link_for(subject).samples
    return (samples if RECEIVERS[subject][0] == "cc" else samples.real).copy()


def hostile(subject):
    """Input with impulses, bad samples and a gap that loses the lock."""
    x = input_for(subject)
    x[700::1211] *= 9
    x[1500], x[1900:1903] = np.nan, np.inf
    x[len(x) * 6 // 10 : len(x) * 7 // 10] = 0
    return x


def ends(subject, x, tags=(), repeat=False):
    """A source of `x`, and a sink for the subject's output."""
    source = blocks.vector_source_c if np.iscomplexobj(x) else blocks.vector_source_f
    sink = blocks.vector_sink_f if subject == "ff" else blocks.vector_sink_c
    return source(x, repeat, 1, list(tags)), sink()


def run(subject, x, tags=(), max_items=100_000):
    top, (source, sink) = gr.top_block(), ends(subject, x, tags)
    top.connect(source, make(subject), sink)
    top.run(max_items)
    return sink


def tags_named(sink, key):
    return [
        (each.offset, pmt.to_python(each.value)) for each in sink.tags() if str(each.key) == key
    ]


@every_receiver
@pytest.mark.parametrize("bad", [np.nan, -np.inf, 1e38])
def test_bad_samples_are_erased_and_counted(subject, bad):
    ours, x = make(subject), input_for(subject)
    x[[100, 333]] = x[len(x) * 3 // 4 :][:20] = bad
    y = receive(ours, x)
    assert np.all(abs(y) < 10)
    assert (ours.erased_samples(), ours.restarts()) == (22, 0)
    assert link_for(subject).score(y, 4000, LENGTH - 10).mer > 25


def test_bad_symbols_are_sent_as_zeros():
    ours, x = make("channel"), input_for("channel")[:200]
    x[[5, 50, 51]] = np.nan, np.inf, 1e38
    got = receive(ours, x)
    x[[5, 50, 51]] = 0
    np.testing.assert_array_equal(got, receive(make("channel"), x))
    assert ours.erased_samples() == 3


@every_receiver
@pytest.mark.parametrize("level", [0, 1e-41])
def test_it_recovers_from_silence(subject, level):
    ours, x = make(subject), input_for(subject)
    silence = (np.tile(x.real, 2).astype(float) * level).astype(x.dtype)
    y, reliability = map(np.concatenate, zip(
        ours.process(np.concatenate([silence, x, silence]), reliability=True),
        ours.flush(reliability=True), strict=True))  # fmt: skip
    assert np.all(np.isfinite(y))
    assert not ours.locked()
    assert not reliability[: 2 * LENGTH - 200].any()
    # OQPSK that was found in a short window is surveyed again, and may then take another rotation.
    parts = [(10, 400), (1000, LENGTH - 10)] if subject == "oqpsk" else [(10, LENGTH - 10)]
    assert all(link_for(subject).score(y[2 * LENGTH - 20 :], *part).mer > 25 for part in parts)


@pytest.mark.parametrize("subject", ["cc", "oqpsk"])
def test_noise_is_passed_through_unlocked_within_the_stated_latency(subject):
    ours, sps = make(subject), RECEIVERS[subject][2]
    y, reliability = ours.process(noise("cc", int(30_000 * sps)), reliability=True)
    assert 30_000 - ours.longest_latency() <= len(y)
    assert np.mean(abs(y) ** 2) == pytest.approx(1, rel=0.3)
    assert ours.first_lock() is None
    assert not reliability.any()


@pytest.mark.parametrize("subject", ["cc", "oqpsk", "ff"])
def test_a_jumble_of_fragments_gives_finite_outputs(subject):
    rng, x = np.random.default_rng(0), input_for(subject)
    hiss = noise("cc", len(x)) if np.iscomplexobj(x) else noise("ff", len(x))
    sizes = (RECEIVERS[subject][2] * rng.integers(20, 700, 40)).astype(int)
    fragments = [
        rng.choice([0, 0.1, 1, 30]) * x[rng.integers(999) :][:size] + rng.random() * hiss[-size:]
        for size in sizes
    ]
    y = receive(make(subject), np.concatenate(fragments))
    assert np.all(np.isfinite(y))
    assert len(y) == pytest.approx(sum(sizes) / RECEIVERS[subject][2], rel=0.006)


def test_a_signal_that_it_cannot_read_is_not_locked_and_stays_readable():
    ours, link = correntropy.auto_receiver_cc("8psk", 4.4, 1), link_for("cc")
    y = receive(ours, link.samples)
    assert ours.first_lock() is None
    # The clock is right, so the three rings of 16-QAM stand apart.
    rings = np.abs(link.points)
    level = np.sqrt(np.mean(abs(y) ** 2))
    assert np.median(abs(abs(y)[:, None] / level - rings).min(axis=1)) < 0.07
    assert "constellation" in ours.diagnosis()


@every_receiver
def test_the_latency_while_locked_is_as_stated(subject):
    ours, sps = make(subject), RECEIVERS[subject][2] / 1.002
    taken = made = 0
    lags = []
    for part in np.array_split(input_for(subject), 200):
        taken, made = taken + len(part), made + len(ours.process(part))
        lags.append(taken / sps - made)
    assert ours.latency() / 2 < max(lags[-20:]) <= ours.latency()


@every_block
@pytest.mark.parametrize("target", correntropy.simd_targets())
def test_any_split_gives_the_same_bits(subject, target):
    x = hostile(subject)
    cuts = np.sort([*np.random.default_rng(0).integers(len(x), size=40), *range(900, 1200)])
    with simd_target(target):
        whole, parts = make(subject), make(subject)
        got = np.concatenate([*map(parts.process, np.split(x, cuts)), parts.flush()])
        assert got.tobytes() == receive(whole, x).tobytes()


@every_block
def test_reset_gives_a_new_block(subject):
    ours, x = make(subject), hostile(subject)
    ours.process(x)
    ours.reset()
    np.testing.assert_array_equal(receive(ours, x), receive(make(subject), x))


@every_block
@pytest.mark.parametrize("max_items", [97, 100_000])
def test_a_flowgraph_matches_process_to_the_end(subject, max_items):
    x = hostile(subject)
    sink = run(subject, x, max_items=max_items)
    np.testing.assert_array_equal(sink.data(), receive(make(subject), x))


@every_receiver
@pytest.mark.parametrize("symbols", [0, 1, 7, 300])
def test_a_short_stream_comes_out_whole(subject, symbols):
    x = input_for(subject)[: round(symbols * RECEIVERS[subject][2])]
    assert len(receive(make(subject), x)) == pytest.approx(symbols, abs=min(symbols, 1))


@every_receiver
def test_tags_land_on_the_symbol_that_they_marked(subject):
    link, sps, marked = link_for(subject), RECEIVERS[subject][2] / 1.002, [3, 4, 1000, 4990]
    sink = run(subject, input_for(subject), [tag(round(symbol * sps)) for symbol in marked])
    delay = link.score(sink.data(), 10, LENGTH - 10).delay
    assert [offset - delay for offset, _ in tags_named(sink, "mark")] == marked


def test_the_channel_moves_tags_to_the_peak_of_their_symbol():
    marked = [0, 1, 96, 4999]
    sink = run("channel", input_for("channel"), map(tag, marked))
    assert tags_named(sink, "mark") == [(round(2.7 * symbol), symbol) for symbol in marked]


@every_receiver
def test_all_three_ports_match_process(subject):
    ours, twin, x = make(subject), make(subject), hostile(subject)
    top, (source, symbols) = gr.top_block(), ends(subject, x)
    sinks = [symbols, blocks.vector_sink_f(), blocks.vector_sink_f(ours.bits_per_symbol())]
    top.connect(source, ours)
    for port, sink in enumerate(sinks):
        top.connect((ours, port), sink)
    top.run(97)
    extras = {"reliability": True, "bits": True}
    for sink, *parts in zip(sinks, twin.process(x, **extras), twin.flush(**extras), strict=True):
        np.testing.assert_array_equal(sink.data(), np.concatenate(parts).ravel())


def test_tags_mark_where_the_lock_changes():
    changes = tags_named(run("cc", hostile("cc")), "locked")
    assert [locked for _, locked in changes] == [True, False, True]
    np.testing.assert_allclose([offset for offset, _ in changes], [0, 3000, 3500], atol=100)


def test_packets_come_out_whole_through_both_blocks():
    links = [simulate_raw_link("qpsk", length, seed=length) for length in (300, 700, 250)]
    edges = np.cumsum([0] + [len(link.sent) for link in links])
    key = pmt.intern("packet_len")
    tags = [
        gr.python_to_tag((int(start), key, pmt.from_long(int(stop - start)), pmt.PMT_F))
        for start, stop in itertools.pairwise(edges)
    ]
    top, (source, sink) = gr.top_block(), ends("cc", np.concatenate([x.sent for x in links]), tags)
    air = correntropy.radio_channel_cc(4, 1, 0.2)
    top.connect(source, air, correntropy.auto_receiver_cc("qpsk", 4, 1), sink)
    top.run()
    packets = tags_named(sink, "packet_len")
    assert packets == list(zip(edges[:-1], np.diff(edges), strict=True))
    for link, (start, length) in zip(links, packets, strict=True):
        assert link.score(sink.data()[start : start + length]).ser == 0


def test_a_small_change_of_frequency_keeps_the_lock():
    ours, x = make("cc"), input_for("cc")
    first = ours.process(x[:17_000])
    ours.set_frequency(0.4)
    y = np.concatenate([first, receive(ours, x[17_000:])])
    assert link_for("cc").score(y, 10, LENGTH - 10).mer > 29


def test_a_large_change_of_frequency_moves_to_another_signal():
    links = [simulate_raw_link("qpsk", 9000, sps=16, frequency=f, seed=f + 5) for f in (-3, 4)]
    ours, x = correntropy.auto_receiver_cc("qpsk", 16, 1, -3.1), sum(each.samples for each in links)
    first = ours.process(x[: 16 * 4000])
    ours.set_frequency(4.2)
    y = np.concatenate([first, receive(ours, x[16 * 4000 :])])
    assert links[0].score(y, 10, 3990).mer > 25
    assert links[1].score(y, 4010, 8990).mer > 25


@pytest.mark.parametrize(
    ("kind", "arguments", "cause"),
    [
        ("cc", {"constellation": "qam"}, "the names are bpsk.*oqpsk"),
        ("cc", {"constellation": [1, 1]}, "2 different points"),
        ("cc", {"sample_rate": 1.3}, "sample_rate / symbol_rate must be from 1.35 to 10000"),
        ("cc", {"sample_rate": 1e9}, "sample_rate / symbol_rate"),
        ("cc", {"sample_rate": "fast"}, "sample_rate must be a number"),
        ("cc", {"symbol_rate": 0}, "symbol_rate"),
        ("cc", {"symbol_rate": np.nan}, "symbol_rate"),
        ("cc", {"frequency": 4.1}, "frequency must be from -4 to 4"),
        ("cc", {"rolloff": 0}, "rolloff"),
        ("cc", {"remove_impulses": "yes"}, "remove_impulses"),
        ("fc", {}, "for real samples, the size of frequency"),
        ("ff", {"frequency": 1}, "auto_receiver_fc takes"),
        ("ff", {"constellation": "qpsk"}, "must be real"),
        ("ff", {"constellation": "msk"}, "must be real"),
    ],
)
def test_a_bad_argument_is_named(kind, arguments, cause):
    usual = {"constellation": "bpsk", "sample_rate": 8, "symbol_rate": 1}
    with pytest.raises((TypeError, ValueError), match=cause):
        getattr(correntropy, f"auto_receiver_{kind}")(**usual | arguments)


@every_block
def test_refused_calls_change_nothing(subject):
    ours, x = make(subject), input_for(subject)[:3000]
    for frequency in (np.nan, 1e9):
        with pytest.raises(ValueError, match="frequency"):
            ours.set_frequency(frequency)
    for samples in (None, "x", x.reshape(2, -1)):
        with pytest.raises((ValueError, TypeError), match="x must"):
            ours.process(samples)
    np.testing.assert_array_equal(receive(ours, x), receive(make(subject), x))


@contextmanager
def streaming(subject, ours):
    top, (source, _) = gr.top_block(), ends(subject, input_for(subject), repeat=True)
    top.connect(source, ours, blocks.null_sink(gr.sizeof_gr_complex))
    status = blocks.message_debug()
    if subject != "channel":
        top.msg_connect(ours, "status", status, "store")
    top.start()
    try:
        yield status
        made = ours.nitems_written(0)
        wait_for(lambda: ours.nitems_written(0) > made + 10_000)
    finally:
        top.stop()
        top.wait()


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.002)


def send(ours, message):
    ours.to_basic_block()._post(pmt.intern("cmd"), pmt.to_pmt(message))


def test_commands_apply_and_status_reports(capfd):
    ours = make("cc")
    ours.set_status_interval(4000)
    malformed = [True, "reset", {"frequency": "high"}, {"frequency": 1e9}, {"taps": 1}]
    with streaming("cc", ours) as status:
        wait_for(status.num_messages)
        for message in [*malformed, {"frequency": 0.1, "remove_impulses": False}]:
            send(ours, message)
        send(ours, {"status_interval": 123_456})
        wait_for(lambda: ours.status_interval() == 123_456)
    assert (ours.frequency(), ours.remove_impulses()) == (0.1, False)
    assert "".join(capfd.readouterr()).count("cmd ignored") == len(malformed)
    first = pmt.to_python(status.get_message(0))
    assert first["locked"]
    assert first["snr"] == pytest.approx(30, abs=1.5)
    assert first["carrier_frequency"] == pytest.approx(0.2, abs=1e-4)
    assert first["clock_error"] == pytest.approx(2e-3, abs=2e-5)
    assert abs(first["channel"]).argmax() == len(first["channel"]) // 2


@pytest.mark.parametrize("subject", ["cc", "channel"])
def test_setters_and_messages_from_many_threads(subject):
    ours, done = make(subject), []
    calls = [ours.reset, ours.erased_samples]
    calls += [functools.partial(ours.set_frequency, value) for value in (0, 0.2, -1.2)]
    if subject == "channel":
        calls += [lambda: ours.set_clock_error(0.01), lambda: ours.set_doppler_spread(0)]
    else:
        calls += [ours.channel, ours.snr, ours.latency, lambda: send(ours, {"reset": True})]
        calls += [functools.partial(ours.set_remove_impulses, on) for on in (False, True)]

    def disturb(seed):
        for index in np.random.default_rng(seed).integers(len(calls), size=30):
            calls[index]()
            time.sleep(0.001)
        done.append(seed)

    with streaming(subject, ours):
        threads = [threading.Thread(target=disturb, args=(seed,)) for seed in range(3)]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
    assert len(done) == len(threads)
