"""Frames in `auto_receiver` and `auto_equalizer`, scored against the payloads that were sent."""

import numpy as np
import pmt
import pytest
from framed_links import (
    SPS,
    bursts,
    chain,
    decided,
    error_rates,
    filled,
    layout,
    run,
    through_air,
    with_noise,
)
from gnuradio import blocks, correntropy, fec, gr
from gnuradio.correntropy.simulation import white_noise
from scipy.signal import resample_poly

SYNC = "0x1ACFFC1D7A4B3C96"
FRAME = layout("qpsk", 32, 200)


def receive(name, frame, samples, **wanted):
    receiver = correntropy.auto_receiver_cc(name, SPS, 1, frame=frame)
    return run(receiver, samples, **wanted), receiver.packets()


@pytest.mark.parametrize(
    ("name", "runs", "snr_db"),
    [
        ("qpsk", (32, 200), 15),
        ("qpsk", (0, 60, 26, 60), 17),
        ("qpsk", (0, 300, 40), 15),
        ("qpsk", (0, 1500, 40, 1500), 17),
        ("8psk", (8, 24) * 8, 22),
        ("bpsk", (40, 101), 13),
        ("oqpsk", (32, 151), 16),
        ("pi4qpsk", (32, 150), 15),
        ("16qam", (48, 300), 23),
        ("256qam", (64, 300), 36),
    ],
    ids=str,
)
def test_bursts_of_many_transmitters_come_whole(name, runs, snr_db):
    frame = layout(name, *runs)
    sent = bursts(name, frame, 8, snr_db)
    _, packets = receive(name, frame, sent.samples)
    assert not error_rates(name, frame, sent.frames, packets).any()


def test_thirteen_known_bits_find_nearly_every_burst():
    frame = layout("bpsk", 13, 100)
    sent = bursts("bpsk", frame, 40, 17)
    _, packets = receive("bpsk", frame, sent.samples)
    payloads = decided("bpsk", sent.frames[:, 13:]).tolist()
    # So short a word also comes up in the data.
    assert len(packets) <= 41
    assert sum(decided("bpsk", packet.symbols).tolist() in payloads for packet in packets) >= 38


def test_a_packet_tells_its_place_level_mer_and_offset():
    sent = bursts("qpsk", FRAME, 12, 15, gap=16)
    symbols, packets = receive("qpsk", FRAME, sent.samples)
    for packet, start, frame in zip(packets, sent.starts, sent.frames, strict=True):
        assert abs(packet.place - start) < 6
        whole = symbols[packet.place :][: len(FRAME)]
        assert np.array_equal(whole[32:], packet.symbols)
        assert np.array_equal(decided("qpsk", whole), decided("qpsk", frame))
        assert abs(packet.mer + 10 * np.log10(np.mean(abs(whole - frame) ** 2))) < 1
    assert np.allclose([packet.offset for packet in packets], sent.offsets, atol=1e-3)
    assert np.allclose([packet.level for packet in packets], sent.gains_db, atol=2)


def test_soft_bits_of_weak_bursts_are_calibrated():
    frame = layout("qpsk", 64, 400)
    sent = bursts("qpsk", frame, 20, 3, spread_db=4)
    _, packets = receive("qpsk", frame, sent.samples)
    labels = decided("qpsk", sent.frames[:, 64:])[..., None] >> [1, 0] & 1
    margins = (2 * labels - 1) * np.array([packet.bits for packet in packets])
    losses = [np.mean(np.logaddexp(0, -scale * margins)) for scale in (1, 0.6, 0.8, 1.25, 1.6)]
    assert losses[0] < min(losses) + 0.005


@pytest.mark.parametrize(
    ("name", "snr_db", "channel"),
    [
        ("16qam", 24, {"frequency": -0.3, "clock_error": 2e-3}),
        ("oqpsk", 16, {"frequency": 0.2}),
        ("16qam", 25, {"delays": [0, 25], "gains": [1, 0.3]}),
        ("qpsk", 16, {"sweep": 2e-5, "frequency": -0.1}),
    ],
    ids=str,
)
def test_frames_back_to_back_all_come_and_keep_their_count(name, snr_db, channel):
    frame = layout(name, 32, 299)
    frames, samples = chain(name, frame, 30, snr_db, **channel)
    _, packets = receive(name, frame, samples)
    assert not error_rates(name, frame, frames, packets).any()
    assert set(np.diff([packet.place for packet in packets])) == {len(frame)}


def test_frames_too_weak_to_stand_alone_are_found_together():
    frame = layout("qpsk", 24, 200)
    frames, samples = chain("qpsk", frame, 60, 2, frequency=0.1)
    _, packets = receive("qpsk", frame, samples)
    assert len(packets) >= 50
    sent = frames[[round((packet.place - 20) / len(frame)) for packet in packets]]
    assert error_rates("qpsk", frame, sent, packets).mean() < 0.21  # The ideal is 0.197.


def test_a_sync_word_that_repeats_itself_is_not_found_beside_its_place():
    frame = np.append(np.resize(layout("8psk", 31), 80), np.full(176, np.nan))
    frames, samples = chain("8psk", frame, 8, 25)
    _, packets = receive("8psk", frame, samples[SPS * 45 :])
    assert not error_rates("8psk", frame, frames[1:], packets).any()


def test_known_symbols_mend_a_slip():
    frame = layout("qpsk", 32, *(100, 16) * 4, 100)
    for seed in range(12):
        frames, samples = chain("qpsk", frame, 12, 18, seed)
        samples[SPS * (20 + 9 * len(frame) + 300) :] *= 1j
        packets = receive("qpsk", frame, samples)[1]
        rates = error_rates("qpsk", frame, frames, packets)
        assert rates[9] <= 100 / 500  # Up to the next pilots.
        assert not np.delete(rates, 9).any()
        strengths = abs(packets[9].bits).reshape(5, -1).mean(axis=1)
        assert strengths[2] == 0
        assert np.delete(strengths, 2).min() > 5


def test_real_signals():
    frame = layout("4pam", 48, 200).real
    rng = np.random.default_rng(0)
    frames = filled(rng, "4pam", frame, 6).real
    baseband = through_air(
        "4pam", np.pad(frames, ((0, 0), (30, 30))).ravel(), clock_error=1e-3
    ).real
    inverted = correntropy.auto_receiver_ff("4pam", SPS, 1, frame=frame)
    run(inverted, 0.5 - with_noise(rng, "4pam", baseband, 28))
    assert not error_rates("4pam", frame, frames, inverted.packets()).any()

    sent = bursts("qpsk", FRAME, 6, 18, widest_offset=0.2)
    fast = resample_poly(sent.samples, 3, 1)
    audio = correntropy.auto_receiver_fc("qpsk", 3 * SPS, 1, frequency=3, frame=FRAME)
    run(audio, (fast * np.exp(0.5j * np.pi * np.arange(len(fast)))).real)
    assert not error_rates("qpsk", FRAME, sent.frames, audio.packets()).any()


def test_msk():
    frame = layout("msk", 64, 201)
    rng = np.random.default_rng(0)
    frames = filled(rng, "msk", frame, 5)
    bits = np.pad(frames.real, ((0, 0), (40, 41)), constant_values=1).ravel()
    phase = np.cumsum(np.repeat(bits[1:] * bits[:-1], SPS)) * np.pi / 2 / SPS
    samples = with_noise(rng, "msk", np.exp(1j * (phase + 0.02 * np.arange(len(phase)))), 15)
    assert not error_rates("msk", frame, frames, receive("msk", frame, samples)[1]).any()


@pytest.mark.parametrize("kind", ["noise", "traffic", "bursts", "tone"])
def test_nothing_else_gives_a_packet(kind):
    rng = np.random.default_rng(0)
    other = layout("qpsk", 32, 200, seed=2)
    samples = {
        "noise": lambda: white_noise(rng, 400_000, True),
        "traffic": lambda: chain("qpsk", other, 200, 20)[1],
        "bursts": lambda: bursts("qpsk", other, 30, 15).samples,
        "tone": lambda: with_noise(rng, "qpsk", np.exp(0.1j * np.arange(50_000)), 20),
    }[kind]()
    assert receive("qpsk", FRAME, samples)[1] == []


def test_other_traffic_still_comes_out():
    frames, samples = chain("qpsk", layout("qpsk", 0, 4000), 1, 20)
    symbols, _ = receive("qpsk", FRAME, np.append(samples, bursts("qpsk", FRAME, 2, 20).samples))
    got = symbols[20:4020]
    assert abs(np.vdot(frames[0], got)) > 0.98 * len(got)


def symbol_spaced(name, frame, count, sps, gap, seed=0):
    rng = np.random.default_rng(seed)
    frames = filled(rng, name, frame, count)
    sent = np.pad(frames, ((0, 0), (gap, 0))).ravel()
    if sps == 1:
        samples = np.convolve(sent, [0.2, 1, -0.3, 0.1])[1:]
    else:
        samples = resample_poly(np.convolve(np.pad(sent, (0, 8)), [1, -0.3]), sps, 1)
    if name == "4pam":
        return frames, 0.3 - samples.real - 0.05 * white_noise(rng, len(samples), False)
    samples *= np.exp(1j + 0.05j / sps * np.arange(len(samples)))
    return frames, 0.1 + samples + 0.03 * white_noise(rng, len(samples), True)


@pytest.mark.parametrize(("name", "sps"), [("16qam", 1), ("16qam", 2), ("qpsk", 5), ("4pam", 1)])
@pytest.mark.parametrize("gap", [0, 40])
def test_the_equalizer_lays_frames_over_its_output(name, sps, gap):
    frame = layout(name, 40, 150)
    frames, samples = symbol_spaced(name, frame, 25, sps, gap)
    kind = correntropy.auto_equalizer_ff if name == "4pam" else correntropy.auto_equalizer_cc
    equalizer = kind(name, sps=sps, frame=frame)
    symbols, packets = run(equalizer, samples), equalizer.packets()
    assert len(symbols) == -(-len(samples) // sps) + equalizer.delay()
    assert not error_rates(name, frame, frames, packets).any()
    places = equalizer.delay() + gap + (gap + len(frame)) * np.arange(len(frames))
    assert np.allclose([packet.place for packet in packets], places, atol=1)
    for packet in packets:
        assert np.array_equal(symbols[packet.place + 40 :][:150], packet.symbols)


def blocks_and_inputs():
    steady = chain("qpsk", FRAME, 25, 15)[1]
    samples = np.concatenate([bursts("qpsk", FRAME, 3, 15).samples, steady])
    return [
        (lambda: correntropy.auto_receiver_cc("qpsk", SPS, 1, frame=FRAME), samples, 28),
        (
            lambda: correntropy.auto_equalizer_cc("qpsk", frame=FRAME),
            symbol_spaced("qpsk", FRAME, 20, 1, 30)[1],
            20,
        ),
    ]


@pytest.mark.parametrize("which", [0, 1])
def test_buffers_bad_samples_and_the_flowgraph_change_nothing(which):
    make, samples, count = blocks_and_inputs()[which]
    samples = samples.astype(np.complex64)
    samples[[700, 3000]] = np.nan, 1e38
    whole, pieces = make(), make()
    symbols, packets = run(whole, samples), whole.packets()
    assert len(packets) == count
    assert np.isfinite(symbols).all()
    cuts = np.sort(np.random.default_rng(0).integers(len(samples), size=40))
    parts = [pieces.process(part) for part in np.split(samples, cuts)]
    assert np.array_equal(np.concatenate([*parts, pieces.flush()]), symbols)

    top, block, sink, store = gr.top_block(), make(), blocks.vector_sink_c(), blocks.message_debug()
    top.connect(blocks.vector_source_c(samples.tolist()), block, sink)
    top.msg_connect(block, "packets", store, "store")
    top.run()
    assert np.array_equal(sink.data(), symbols)
    tagged = [tag.offset for tag in sink.tags() if str(tag.key) == "frame"]
    assert tagged == [packet.place for packet in packets]
    assert store.num_messages() == count
    for index, packet in enumerate(packets):
        metadata, bits = pmt.to_python(store.get_message(index))
        assert np.array_equal(bits, np.clip(packet.bits.ravel() / 4, -2.6, 2.6))
        assert np.array_equal(metadata.pop("bits"), packet.bits.ravel())
        assert np.array_equal(metadata.pop("symbols"), packet.symbols)
        assert metadata == {
            name: getattr(packet, name) for name in ("place", "level", "mer", "offset")
        }


def test_tags_land_on_their_symbols_inside_frames():
    sent = bursts("qpsk", FRAME, 4, 20)
    marks = [round(SPS * (start + 50)) for start in sent.starts]
    tags = [gr.tag_utils.python_to_tag((mark, pmt.intern("mark"), pmt.PMT_T)) for mark in marks]
    top, sink = gr.top_block(), blocks.vector_sink_c()
    source = blocks.vector_source_c(sent.samples.tolist(), tags=tags)
    top.connect(source, correntropy.auto_receiver_cc("qpsk", SPS, 1, frame=FRAME), sink)
    top.run()
    places = {
        key: [tag.offset for tag in sink.tags() if str(tag.key) == key] for key in ("mark", "frame")
    }
    assert np.allclose(np.subtract(places["mark"], places["frame"]), 50, atol=1)


@pytest.mark.parametrize("snr_db", [6, 30])
def test_packets_go_straight_into_the_asynchronous_decoder(snr_db):
    rng, code = np.random.default_rng(0), (256, 7, 2, [109, 79], 0)
    data = rng.integers(2, size=(6, 256), dtype=np.uint8)
    top, coded = gr.top_block(), blocks.vector_sink_b()
    encoder = fec.cc_encoder_make(*code, fec.CC_TAILBITING)
    top.connect(blocks.vector_source_b(data.ravel().tolist()), fec.encoder(encoder, 1, 1), coded)
    top.run()
    frame = np.array(correntropy.make_frame("qpsk", SYNC + "5D2E", 512))
    payloads = correntropy.modulation_points("qpsk")[np.reshape(coded.data(), (6, -1, 2)) @ [2, 1]]
    sent = np.pad(np.hstack([np.tile(frame[:40], (6, 1)), payloads]), ((0, 0), (50, 50)))
    samples = with_noise(rng, "qpsk", through_air("qpsk", sent.ravel(), frequency=0.2), snr_db)

    top, store = gr.top_block(), blocks.message_debug()
    receiver = correntropy.auto_receiver_cc("qpsk", SPS, 1, frame=frame)
    decoder = fec.async_decoder(fec.cc_decoder.make(*code, -1, fec.CC_TAILBITING), False)
    top.connect(blocks.vector_source_c(samples.tolist()), receiver, blocks.null_sink(8))
    top.msg_connect(receiver, "packets", decoder, "in")
    top.msg_connect(decoder, "out", store, "store")
    top.run()
    got = [pmt.to_python(store.get_message(k))[1] for k in range(store.num_messages())]
    assert np.array_equal(got, data)


def test_make_frame():
    points = correntropy.modulation_points("qpsk")
    for sync in ("0x1B", "0b00_01 1011", b"\x1b", [0, 0, 0, 1, 1, 0, 1, 1]):
        frame = correntropy.make_frame("qpsk", sync, 5)
        assert np.array_equal(frame, [*points, np.nan, np.nan, np.nan], equal_nan=True)
    frame = correntropy.make_frame("16qam", "01", 4, sync_constellation="bpsk")
    assert np.array_equal(frame, [-1, 1, np.nan], equal_nan=True)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("qpsk", 0x1ACF, 8), "in quotes"),
        (("qpsk", "1ACF", 8), "sync must be"),
        (("8psk", "0x1ACF", 8), "whole symbols of 3 bits"),
        (("qpsk", SYNC, -1), "payload_bits"),
        (("qpsk", SYNC, 10**12), "at most 65536"),
    ],
)
def test_make_frame_refuses(arguments, message):
    with pytest.raises(ValueError, match=message):
        correntropy.make_frame(*arguments)


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        (np.resize(FRAME, correntropy.LONGEST_FRAME + 1), "at most 65536 symbols"),
        (layout("bpsk", 7, 100), "at least 8 known"),
        ([np.inf] * 20, "constellation's scale"),
        (FRAME, "must be real"),
    ],
)
def test_a_bad_frame_is_refused(frame, message):
    with pytest.raises(ValueError, match=message):
        correntropy.auto_receiver_ff("bpsk", 4, 1, frame=frame)
    with pytest.raises(ValueError, match=message):
        correntropy.auto_equalizer_ff("bpsk", frame=frame)


@pytest.mark.parametrize("length", [232, 72])
def test_weak_bursts_in_long_noise_are_found_even_if_cut_short(length):
    """Plain noise is not searched, so each burst has to show in the spectrum first."""
    sent = bursts("qpsk", FRAME[:length], 8, 7, spread_db=0, gap=900)
    _, packets = receive("qpsk", FRAME, sent.samples)
    got = decided("qpsk", [packet.symbols[:40] for packet in packets])
    for payload in decided("qpsk", sent.frames[:, 32:72]):
        assert np.mean(got == payload, axis=1).max() > 0.6  # chance gives 0.25
