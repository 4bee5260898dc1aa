# SPDX-License-Identifier: GPL-3.0-or-later
"""All that goes into a block comes out: at the end of a stream, and at the end of each packet."""

import time

import numpy as np
import pmt
import pytest
from gnuradio import blocks, correntropy, gr, pdu
from gnuradio.correntropy.scoring import decide
from signals import CONSTELLATION, TYPES, block, link, stream, tag

MAKERS = {
    "auto": ("auto_equalizer", {}),
    "auto-sps2": ("auto_equalizer", {"sps": 2}),
    "auto-sps3": ("auto_equalizer", {"sps": 3, "num_taps": 31}),
    "scip": ("equalizer", {}),
    "one-tap": ("equalizer", {"num_taps": 1}),
    "block-sps2": ("equalizer", {"sps": 2, "update_every": 32}),
    "feedback": ("equalizer", {"rule": correntropy.nlms(), "feedback_taps": 3}),
    "blanker": ("impulse_blanker", {}),
    "channel": ("isi_channel", {"taps": [0.02, -0.03, 1, 0.02]}),
}


class Subject:
    def __init__(self, maker, kind):
        (self.name, self.options), self.kind = MAKERS[maker], kind
        self.sps = self.options.get("sps", 1)
        self.points = correntropy.constellation_points(CONSTELLATION[kind])

    def make(self, **more):
        points = [self.points] if self.name.endswith("equalizer") else []
        return block(self.name, self.kind, *points, **self.options, **more)

    def link(self, symbols, seed=0):
        return link(self.kind, symbols, sps=self.sps, channel=[1, 0.05], seed=seed)

    def errors(self, got, sent):
        assert len(got) == len(sent)
        return np.sum(decide(np.asarray(got), self.points) != decide(sent, self.points))


@pytest.fixture(params=[(maker, kind) for maker in MAKERS for kind in TYPES], ids="-".join)
def subject(request):
    return Subject(*request.param)


def whole(ours, x):
    return np.concatenate([ours.process(x), ours.flush()])


def length_tags(lengths, key="packet_len"):
    starts = np.cumsum([0, *lengths[:-1]])
    return [
        gr.python_to_tag((int(at), pmt.intern(key), pmt.from_long(int(n)), pmt.PMT_F))
        for at, n in zip(starts, lengths, strict=True)
    ]


def tags_named(sink, key):
    return [(t.offset, pmt.to_python(t.value)) for t in sink.tags() if str(t.key) == key]


@pytest.mark.parametrize("symbols", [200, 400, 449, 3000])
def test_flush_gives_the_last_symbols(subject, symbols):
    sent, x = subject.link(symbols)
    ours = subject.make()
    assert subject.errors(whole(ours, x)[ours.delay() :], sent) == 0
    assert ours.erased_samples() == 0


@pytest.mark.parametrize("samples", [1, 2, 63, 700, 1801])
@pytest.mark.parametrize("max_items", [3, None])
def test_a_flowgraph_ends_as_flush_does_with_its_tags(subject, samples, max_items):
    x, ours = subject.link(samples)[1][:samples], subject.make()
    sink = stream(ours, [x], [tag(samples - 1)], max_items)
    np.testing.assert_array_equal(sink.data(), whole(subject.make(), x))
    last = (samples - 1) // subject.sps + ours.delay()
    assert len(sink.data()) == last + 1
    assert tags_named(sink, "mark") == [(last, samples - 1)]


def test_an_empty_stream_gives_nothing(subject):
    ours = subject.make()
    assert len(ours.flush()) == 0
    whole(ours, subject.link(100)[1])
    assert len(ours.flush()) == 0
    assert len(stream(subject.make(), [subject.link(1)[1][:0]]).data()) == 0


def test_after_flush_a_new_stream_starts_with_the_same_taps(subject):
    ours = subject.make()
    ours.process(subject.link(3000)[1][:-1])
    if subject.name.endswith("equalizer"):
        taps, readings = ours.taps(), (ours.mer(), ours.restarts())
        ours.flush()
        np.testing.assert_allclose(ours.taps(), taps, atol=0.01)
        assert (ours.mer(), ours.restarts()) == readings
        assert ours.locked()
    ours.flush()
    sent, x = subject.link(500, seed=1)
    y = whole(ours, x)
    assert subject.errors(y[ours.delay() :], sent) == 0


def test_a_flowgraph_can_run_twice(subject):
    sent, x = subject.link(500)
    ours, top, letter = subject.make(), gr.top_block(), subject.kind[0]
    source = getattr(blocks, f"vector_source_{letter}")(x)
    sink = getattr(blocks, f"vector_sink_{letter}")()
    top.connect(source, ours, sink)
    for _ in range(2):
        source.rewind()
        sink.reset()
        top.run()
        assert subject.errors(sink.data()[ours.delay() :], sent) == 0


def test_the_last_symbols_are_equalized_repaired_and_rated():
    sent, x = link("cc", 3010, "16qam", channel=[1, 0.5j, -0.3])
    x[50:-3:47] += 4
    ours = correntropy.auto_equalizer_cc("16qam")
    ours.process(x)
    y, reliability = ours.flush(reliability=True)
    assert abs(y - sent[-len(y) :]).max() < 0.2
    assert len(reliability) == len(y)
    assert reliability[-64:].mean() > 0.9


def test_the_blanker_repairs_and_counts_to_the_end():
    x = np.cos(0.1 * np.arange(1000)).astype(np.float32)
    hit = x.copy()
    hit[[900, 990]] = 50
    ours = correntropy.impulse_blanker_ff()
    assert abs(whole(ours, hit)[ours.delay() :] - x).max() < 0.05
    assert (ours.blanked_samples(), ours.erased_samples()) == (2, 0)


@pytest.mark.parametrize("lengths", [[400] * 6, [1000, 1, 7, 300, 2, 5000, 64], [50] * 40])
def test_packets_come_out_whole_and_aligned_at_any_buffer_size(subject, lengths):
    sent, x = subject.link(sum(lengths))
    tags = [*length_tags(np.multiply(lengths, subject.sps), "size"), tag(len(x) - 1)]
    sinks = [stream(subject.make(length_tag="size"), [x], tags, most) for most in (None, 5)]
    np.testing.assert_array_equal(sinks[0].data(), sinks[1].data())
    for sink in sinks:
        assert tags_named(sink, "size") == list(
            zip(np.cumsum([0, *lengths]), lengths, strict=False)
        )
        assert tags_named(sink, "mark") == [(len(sent) - 1, len(x) - 1)]
        # A first packet of a few symbols shows too little of the level to be sliced.
        assert subject.errors(sink.data()[50:], sent[50:]) == 0


@pytest.mark.parametrize("maker", ["auto-sps2", "auto-sps3", "block-sps2"])
def test_a_packet_that_ends_inside_a_symbol_does_not_shift_the_next(maker):
    subject = Subject(maker, "cc")
    links = [subject.link(500, seed) for seed in range(4)]
    packets = [x[: -subject.sps + 1] for _, x in links]
    sink = stream(subject.make(), [np.concatenate(packets)], length_tags([*map(len, packets)]))
    assert tags_named(sink, "packet_len") == [(500 * k, 500) for k in range(4)]
    assert subject.errors(sink.data(), np.concatenate([sent for sent, _ in links])) == 0


@pytest.mark.parametrize(("key", "first"), [("", 0), ("packet_len", 10)])
def test_length_tags_of_another_stage_pass_like_any_tag(subject, key, first):
    x, ours = subject.link(2000)[1], subject.make(length_tag=key)
    tags = length_tags([75] * 5)
    for each in tags:
        each.offset = 4 * each.offset + first
    sink = stream(ours, [x], tags)
    np.testing.assert_array_equal(sink.data(), whole(subject.make(), x))
    moved = [(each.offset // subject.sps + ours.delay(), 75) for each in tags]
    assert tags_named(sink, "packet_len") == moved


def test_lengths_that_prove_stale_cost_no_symbol(subject):
    sent, x = subject.link(2000)
    tags = length_tags([301] * 3)
    for each in tags:
        each.offset *= 2
    assert subject.errors(stream(subject.make(), [x], tags).data(), sent) == 0


@pytest.mark.parametrize("maker", MAKERS)
def test_a_lone_packet_comes_out_of_a_running_flowgraph(maker):
    subject, top, store = Subject(maker, "cc"), gr.top_block(), blocks.message_debug()
    source = pdu.pdu_to_tagged_stream(gr.types.complex_t, "packet_len")
    sink = pdu.tagged_stream_to_pdu(gr.types.complex_t, "packet_len")
    top.connect(source, subject.make(), sink)
    top.msg_connect(sink, "pdus", store, "store")
    top.start()
    try:
        for number in range(3):
            sent, x = subject.link(400, number)
            vector = pmt.init_c32vector(len(x), x.tolist())
            source.to_basic_block()._post(pmt.intern("pdus"), pmt.cons(pmt.PMT_NIL, vector))
            deadline = time.monotonic() + 60
            while store.num_messages() <= number:
                assert time.monotonic() < deadline
                time.sleep(0.002)
            got = pmt.c32vector_elements(pmt.cdr(store.get_message(number)))
            assert subject.errors(got, sent) == 0
    finally:
        top.stop()
        top.wait()


@pytest.mark.parametrize("name", ["auto_equalizer", "equalizer"])
def test_short_packets_are_trained_one_by_one(name):
    rng = np.random.default_rng(1)
    points = correntropy.constellation_points("qpsk")
    training = rng.choice(points, 64)
    sent = [np.concatenate([training, rng.choice(points, 30)]) for _ in range(8)]
    x = [np.convolve(s, [1, 0.3j])[:-1] * np.exp(2j * np.pi * rng.random()) for s in sent]
    ours = block(name, "cc", "qpsk", training=training, training_tag="packet_len")
    y = np.reshape(stream(ours, [np.concatenate(x)], length_tags([94] * 8)).data(), (8, 94))
    assert abs(y - sent)[:, 64:].max() < 0.3


@pytest.mark.parametrize("name", ["auto_equalizer", "equalizer"])
@pytest.mark.parametrize("symbols", [500, 30_000])
@pytest.mark.parametrize(
    ("key", "warning"),
    [("mark", None), ("strat", 'no tag named "strat" has come'), ("", "training_tag is empty")],
)
def test_a_training_tag_that_never_comes_is_reported_once(name, symbols, key, warning, capfd):
    sent, x = link("cc", symbols)
    stream(block(name, "cc", "qpsk", training=sent[:64], training_tag=key), [x], [tag(0)])
    said = "".join(capfd.readouterr())
    assert said.count("training is unused") == (warning is not None)
    assert (warning or "") in said


@pytest.mark.parametrize("second", [100, 6000])
def test_a_second_start_during_a_long_sequence(second):
    sent, x = link("cc", 14_000)
    ours = correntropy.auto_equalizer_cc("qpsk", training=sent[:13_000])
    y = np.concatenate([ours.process(-x, [0, second]), ours.flush()])
    assert abs(y[ours.delay() :] - sent).max() < 0.3


def test_a_long_sequence_that_starts_again_is_followed_from_its_new_start():
    sent, x = link("cc", 14_000)
    ours = correntropy.auto_equalizer_cc("qpsk", training=sent[:13_000])
    y = ours.process(np.concatenate([x[:7000], 1j * x]), [0, 7000])[ours.delay() :]
    assert abs(y[7001:] - sent[1 : len(y) - 7000]).max() < 0.3
