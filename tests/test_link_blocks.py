"""symbol_source, isi_channel and link_meter."""

import gc
import weakref

import numpy as np
import pmt
import pytest
from gnuradio import blocks, correntropy, digital, gr
from gnuradio.correntropy.simulation import white_noise
from hypothesis import given, settings
from hypothesis import strategies as st

LENGTH = 6000
any_split = given(st.lists(st.integers(0, LENGTH), max_size=8).map(sorted))
quick = settings(max_examples=20, deadline=None, derandomize=True)


def noisy_link(constellation, delay, rotation, noise=0.03, length=LENGTH):
    sent = correntropy.symbol_source(constellation, seed=1).process(length)
    received = rotation * np.pad(sent, (delay, 0))[:length]
    rng = np.random.default_rng(2)
    return received + noise * white_noise(rng, length, np.iscomplexobj(sent)), sent


def test_source_sends_every_point_equally_often():
    values, counts = np.unique(correntropy.symbol_source().process(40_000), return_counts=True)
    assert values.tolist() == [-3, -1, 1, 3]
    assert counts == pytest.approx(10_000, rel=0.03)


def test_source_follows_its_seed():
    first, same, other = (correntropy.symbol_source_c("qpsk", s).process(99) for s in (1, 1, 2))
    assert np.array_equal(first, same)
    assert not np.array_equal(first, other)


@quick
@any_split
def test_any_split_gives_the_same_bits(cuts):
    received, sent = noisy_link("16qam", 50, 1j, noise=0.2)
    received[3000:] = np.roll(received, 9)[3000:]
    pieces = np.split(np.arange(LENGTH), cuts)
    runs = [
        (lambda: correntropy.symbol_source("32qam"), lambda b, at: b.process(len(at))),
        (lambda: correntropy.isi_channel("multipath"), lambda b, at: b.process(received[at])),
        (
            lambda: correntropy.link_meter("16qam", window=300),
            lambda b, at: np.array(b.process(received[at], sent[at])),
        ),
    ]
    for make, run in runs:
        block = make()
        split = np.concatenate([run(block, piece) for piece in pieces], axis=-1)
        assert np.array_equal(split, run(make(), np.arange(LENGTH)))


@pytest.mark.parametrize("taps", ["none", "H1", "multipath", [0.5j, 0, 1]])
def test_channel_is_a_convolution(taps):
    x = white_noise(np.random.default_rng(0), 70_000, is_complex=True)
    channel = correntropy.isi_channel_cc(taps)
    assert np.allclose(channel.process(x), np.convolve(x, channel.taps())[: len(x)], atol=1e-5)


def test_a_long_channel_flushes_up_to_its_main_path():
    taps, x = 0.01 * np.random.default_rng(0).normal(size=(2, 4096))
    taps[3000] = 1
    channel = correntropy.isi_channel(taps)
    y = np.concatenate([channel.process(x), channel.flush()])
    np.testing.assert_allclose(y, np.convolve(x, taps)[: len(x) + 3000], atol=1e-6)


def test_channel_keeps_its_past_across_new_taps():
    channel = correntropy.isi_channel([1, 0])
    channel.process([1, 2])
    channel.set_taps([0, 1, 10])
    assert channel.process([3, 4]).tolist() == [2, 23]
    channel.set_taps([2])
    assert channel.process([5]).tolist() == [10]


@pytest.mark.parametrize("bad", [np.nan, np.inf, 1e38])
def test_bad_samples_are_erased_and_counted(bad):
    received, sent = noisy_link("qpsk", 0, 1)
    received[2500] = bad
    channel, meter = correntropy.isi_channel_cc(), correntropy.link_meter("qpsk")
    assert np.isfinite(channel.process(received)).all()
    assert np.isfinite(meter.process(received, sent)).all()
    assert channel.erased_samples() == meter.erased_samples() == 1


@pytest.mark.parametrize(
    ("constellation", "delay", "rotation"),
    [("4pam", 0, -1), ("bpsk", 1024, 1), ("16qam", 300, -1j), ("8psk", 7, 1j**0.5)],
)
def test_meter_finds_delay_and_rotation(constellation, delay, rotation):
    received, sent = noisy_link(constellation, delay, rotation)
    meter = correntropy.link_meter(constellation)
    meter.process(received, sent)
    assert (meter.link_delay(), meter.ser()) == (delay, 0)
    assert meter.rotation() == pytest.approx(rotation)
    assert meter.mse() == pytest.approx(20 * np.log10(0.03), abs=0.3)
    assert meter.mer() + meter.mse() == pytest.approx(10 * np.log10(np.var(sent)), abs=0.2)


def test_meter_counts_impulses_as_errors_but_not_in_the_quiet_mse():
    received, sent = noisy_link("4pam", 0, 1)
    received[::50] -= 10 * np.sign(received[::50])
    meter = correntropy.link_meter()
    readings = meter.process(received, sent)
    assert meter.ser() == pytest.approx(0.02)
    assert readings.mse[-1] == pytest.approx(3, abs=0.1)
    assert readings.quiet_mse[1000:].mean() == pytest.approx(20 * np.log10(0.03), abs=1.5)


def test_meter_follows_a_slip_and_does_not_lock_on_noise():
    received, sent = noisy_link("qpsk", 5, 1)
    meter = correntropy.link_meter("qpsk")
    meter.process(received, sent)
    meter.process(*noisy_link("qpsk", 6, 1j))
    assert meter.link_delay() == 6
    assert meter.ser() < 0.002
    meter.process(white_noise(np.random.default_rng(0), LENGTH, is_complex=True), sent)
    assert meter.link_delay() == 6
    assert meter.latest().ser == pytest.approx(0.75, abs=0.05)


def test_a_flowgraph_of_unreferenced_blocks_matches_process():
    top, head, sink = gr.top_block(), blocks.head(4, 100_000), blocks.vector_sink_f()
    top.connect(correntropy.symbol_source_f(), head, correntropy.isi_channel_ff("h2"), sink)
    meter = correntropy.link_meter_ff()
    top.connect(head, (meter, 0))
    top.connect(head, (meter, 1))
    gc.collect()
    top.run()
    channel = correntropy.isi_channel("h2")
    expected = channel.process(correntropy.symbol_source().process(100_000))
    assert np.array_equal(sink.data(), [*expected, *channel.flush()])
    assert (meter.symbols(), meter.ser()) == (100_000, 0)


def test_blocks_are_let_go_with_their_flowgraphs():
    def run_once():
        top, source = gr.top_block(), correntropy.symbol_source_f()
        top.connect(source, blocks.head(4, 10), blocks.null_sink(4))
        top.run()
        return weakref.ref(source)

    sources = [run_once() for _ in range(5)]
    gc.collect()
    assert [source() for source in sources[:-1]] == [None] * 4


def test_a_block_outlives_the_python_objects_that_led_to_it():
    inner = gr.hier_block2("inner", gr.io_signature(0, 0, 0), gr.io_signature(1, 1, 4))
    source = correntropy.symbol_source_f()
    alive = weakref.ref(source)
    source = source.to_basic_block()
    inner.connect(source, inner)
    top, sink = gr.top_block(), blocks.vector_sink_f()
    top.connect(inner, blocks.head(4, 100), sink)
    del inner, source
    correntropy.symbol_source_f().to_basic_block()
    gc.collect()
    assert alive() is not None
    top.run()
    assert np.array_equal(sink.data(), correntropy.symbol_source_f().process(100))


def test_float_blocks_take_points_that_are_real_but_for_rounding():
    bpsk = digital.psk_constellation(2)
    sent = correntropy.symbol_source_f(bpsk).process(LENGTH)
    assert sent.dtype == np.float32
    assert set(sent) == {-1, 1}
    for equalizer in correntropy.equalizer_ff(bpsk), correntropy.auto_equalizer_ff(bpsk):
        meter = correntropy.link_meter_ff(bpsk)
        meter.process(equalizer.process(sent), sent)
        assert meter.latest().ser == 0
    with pytest.raises(ValueError, match="must be real"):
        correntropy.symbol_source_f([1, -1 + 1e-3j])


def test_channel_moves_tags_with_its_main_path():
    tag = gr.python_to_tag({"offset": 10, "key": pmt.intern("mark"), "value": pmt.PMT_T})
    top, sink = gr.top_block(), blocks.vector_sink_f()
    source = blocks.vector_source_f(np.eye(30)[10], tags=[tag])
    top.connect(source, correntropy.isi_channel_ff("proakis_a"), sink)
    top.run()
    assert [each.offset for each in sink.tags()] == [np.argmax(sink.data())] == [15]


@pytest.mark.parametrize(
    ("call", "named"),
    [
        (lambda: correntropy.symbol_source_f("qpsk"), "constellation"),
        (lambda: correntropy.symbol_source([]), "constellation"),
        (lambda: correntropy.symbol_source(None), "constellation"),
        (lambda: correntropy.symbol_source(seed=-1), "seed"),
        (lambda: correntropy.symbol_source().process(1.5), "count"),
        (lambda: correntropy.isi_channel([]), "taps"),
        (lambda: correntropy.isi_channel(None), "taps"),
        (lambda: correntropy.isi_channel("h9"), "h1, h2"),
        (lambda: correntropy.isi_channel([1, np.nan]), "finite"),
        (lambda: correntropy.isi_channel(np.ones(5000)), "4096"),
        (lambda: correntropy.isi_channel_ff().set_taps([1j]), "real"),
        (lambda: correntropy.isi_channel_ff().process([1j]), "x must"),
        (lambda: correntropy.link_meter(window=0), "window"),
        (lambda: correntropy.link_meter([1]), "constellation"),
        (lambda: correntropy.link_meter(max_delay=None), "max_delay"),
        (lambda: correntropy.link_meter().process([1, 2], [1]), "equally long"),
    ],
)
def test_bad_arguments_are_named(call, named):
    with pytest.raises((ValueError, TypeError), match=named):
        call()
