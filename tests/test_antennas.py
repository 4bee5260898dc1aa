"""`auto_receiver` with several antennas, and with two streams."""

import numpy as np
import pmt
import pytest
from framed_links import SPS, decided, error_rates, filled, layout, through_air
from gnuradio import blocks, correntropy, gr
from gnuradio.correntropy.simulation import RawLink, white_noise
from scipy.signal import resample
from scipy.special import erfc

COUNT = 10_000


def symbols_of(name, seed=0, count=COUNT):
    return np.random.default_rng(seed).choice(correntropy.modulation_points(name), count)


def noise(shape, snr_db, seed=1):
    values = white_noise(np.random.default_rng(seed), np.prod(shape), True)
    return np.sqrt(SPS * 10 ** (-snr_db / 10)) * values.reshape(shape)


def unit_link(name, seed=0, count=COUNT, **channel):
    """Symbols, and their samples at unit power."""
    sent = symbols_of(name, seed, count)
    return sent, through_air(name, sent / sent.std(), frequency=0.15, clock_error=1e-3, **channel)


def delayed(samples, symbols):
    turns = np.exp(-2j * np.pi * np.fft.fftfreq(len(samples)) * symbols * SPS)
    return np.fft.ifft(np.fft.fft(samples) * turns)


def receiver_for(name, samples, **options):
    return correntropy.auto_receiver_cc(name, SPS, 1, antennas=len(samples), **options)


def whole(receiver, samples):
    return np.concatenate([receiver.process(samples), receiver.flush()], axis=-1)


def mer(name, sent, output, start=3000):
    link = RawLink(correntropy.modulation_points(name), sent, None, name == "oqpsk")
    return link.score(output, start, len(sent) - 100, fit_gain=True).mer


@pytest.mark.parametrize(
    ("name", "antennas"), [("16qam", 2), ("qpsk", 8), ("oqpsk", 2), ("pi4qpsk", 3)]
)
def test_inputs_of_any_gain_phase_dc_noise_and_delay_add_up(name, antennas):
    rng = np.random.default_rng(0)
    sent, clean = unit_link(name)
    snrs = np.linspace(14, 10, antennas) - (6 if antennas == 8 else 0)
    turns = np.exp(2j * np.pi * rng.random(antennas))
    rows = [
        10 ** rng.uniform(-2, 2)
        * (turn * delayed(clean, rng.uniform(0, 5)) + 0.5j * turn**3 + noise(clean.shape, snr, k))
        for k, (turn, snr) in enumerate(zip(turns, snrs, strict=True))
    ]
    receiver = receiver_for(name, rows)
    assert (
        mer(name, sent, whole(receiver, np.array(rows)))
        > 10 * np.log10(np.sum(10 ** (snrs / 10))) - 0.6
    )
    assert np.allclose(receiver.input_snrs(), snrs, atol=1.5)
    assert np.allclose(
        receiver.input_shares(), 10 ** (snrs / 10) / np.sum(10 ** (snrs / 10)), atol=0.08
    )


@pytest.mark.parametrize("jammer_delay", [0, 2.6])
@pytest.mark.parametrize("kind", ["noise", "sparks", "modem"])
def test_an_input_with_only_the_jammer_serves_as_a_reference(kind, jammer_delay):
    sent, clean = unit_link("16qam")
    rng = np.random.default_rng(2)
    hits = (rng.random(len(clean)) < 0.2) * noise(clean.shape, -27, 5)
    modem = 10 * resample(unit_link("qpsk", 7, 8000)[1], len(clean))
    jammer = {"noise": noise(clean.shape, -20, 5), "sparks": hits, "modem": modem}[kind]
    samples = np.array([clean + jammer, 3j * delayed(jammer, jammer_delay)]) + noise(
        (2, len(clean)), 22
    )
    assert mer("16qam", sent, whole(receiver_for("16qam", samples), samples)) > 20


@pytest.mark.parametrize("fault", ["dead", "nan", "saturated", "copy"])
@pytest.mark.parametrize("which", [0, 2])
def test_a_bad_input_costs_only_its_own_share(fault, which):
    sent, clean = unit_link("16qam")
    samples = np.outer([1, 1j, -1], clean) + noise((3, len(clean)), 17)
    row = samples[which]
    samples[which] = {
        "dead": 0,
        "nan": np.nan,
        "saturated": np.sign(row.real) + 1j * np.sign(row.imag),
        "copy": samples[1],
    }[fault]
    assert mer("16qam", sent, whole(receiver_for("16qam", samples), samples)) > 19.5


def test_a_jammer_that_starts_is_nulled():
    sent, clean = unit_link("qpsk", count=16_000)
    jammer = noise(clean.shape, -20, 5) * (np.arange(len(clean)) > 6000 * SPS)
    samples = np.array([clean + jammer, clean - jammer]) + noise((2, len(clean)), 15)
    assert mer("qpsk", sent, whole(receiver_for("qpsk", samples), samples), 6500) > 17


def test_real_inputs():
    sent = symbols_of("4pam").real
    clean = through_air("4pam", sent / sent.std()).real
    hum = 10 * noise(clean.shape, 0, 5).real
    samples = np.array([clean + hum, hum - clean + 3]) + 2**0.5 * noise((2, len(clean)), 20).real
    receiver = correntropy.auto_receiver_ff("4pam", SPS, 1, antennas=2)
    assert mer("4pam", sent, whole(receiver, samples)) > 22


@pytest.mark.parametrize("known", [0, 16])
def test_two_antennas_in_rayleigh_fading_are_near_maximal_ratio_combining(known):
    frame, snr_db = layout("qpsk", known, 100), 12
    frames = filled(np.random.default_rng(0), "qpsk", frame, 300)
    sent = frames.ravel()

    def faded(symbols):
        return np.array([through_air("qpsk", symbols, doppler_spread=1e-3, seed=k) for k in (3, 4)])

    samples = faded(sent)
    samples += noise(samples.shape, snr_db)
    got = whole(receiver_for("qpsk", samples, frame=frame if known else ()), samples)
    levels = np.sum(abs(faded(np.ones(len(sent)))[:, ::SPS]) ** 2, axis=0)[: len(sent)]

    def ideal(loss_db):
        crossing = erfc(np.sqrt(levels * 10 ** ((snr_db - loss_db) / 10) / 2)) / 2
        return np.mean((1 - (1 - crossing) ** 2)[1000:-1000])

    points = correntropy.modulation_points("qpsk")
    shift = (
        np.argmax([abs(np.vdot(sent[1000:1300], got[1000 + k :][:300])) for k in range(-8, 9)]) - 8
    )
    ratios = points[decided("qpsk", got[1000 + shift :][: len(sent) - 2000])] / sent[1000:-1000]
    # With no known symbols the rotation may change in a fade, so each error counts twice.
    wrong = np.mean(abs(ratios - 1) > 0.1) if known else np.mean(abs(np.diff(ratios)) > 0.1) / 2
    assert wrong < ideal(2)


def test_bursts_under_a_jammer():
    frame, rng = layout("qpsk", 32, 200), np.random.default_rng(0)
    frames = filled(rng, "qpsk", frame, 12)
    parts = [
        np.outer(
            [1, np.exp(2j * rng.uniform(-0.7, 0.7))],
            through_air("qpsk", np.pad(sent, 60), frequency=rng.uniform(-0.3, 0.3)),
        )
        for sent in frames
    ]
    samples = np.hstack(parts)
    samples += np.outer([1, -1], noise(samples[0].shape, -20, 5)) + noise(samples.shape, 16)
    receiver = receiver_for("qpsk", samples, frame=frame)
    whole(receiver, samples)
    assert not error_rates("qpsk", frame, frames, receiver.packets()).any()


def test_a_null_that_both_antennas_share_is_crossed_by_sequences():
    sent, clean = unit_link("qpsk", delays=[0, 1, 2], gains=[0.407, 0.815, 0.407])
    samples = np.outer([1, 1j], clean) + noise((2, len(clean)), 14)
    output = whole(receiver_for("qpsk", samples), samples)
    link = RawLink(correntropy.modulation_points("qpsk"), sent, None)
    assert link.score(output, 4000, COUNT - 100).ser < 2e-3  # A linear equalizer has 4e-2.


def polarised(name, count, turn_rate, snr_db=24, start=0.7):
    links = [unit_link(name, seed, count) for seed in (0, 1)]
    angle = start + turn_rate * np.arange(len(links[0][1])) / SPS
    one, two = links[0][1], links[1][1] * np.exp(0.4j)
    samples = np.array(
        [np.cos(angle) * one + np.sin(angle) * two, np.cos(angle) * two - np.sin(angle) * one]
    )
    return [sent for sent, _ in links], samples + noise(samples.shape, snr_db)


@pytest.mark.parametrize("name", ["qpsk", "16qam"])
def test_two_streams_stay_in_order_while_the_polarisation_turns(name):
    sent, samples = polarised(name, 60_000, 5e-5)
    receiver = receiver_for(name, samples, streams=2)
    outputs = whole(receiver, samples)
    mers = np.array([[mer(name, each, output) for each in sent] for output in outputs])
    assert max(mers.diagonal().min(), mers[::-1].diagonal().min()) > 21
    assert receiver.restarts() <= 1


def test_one_stream_never_comes_out_twice():
    sent, clean = unit_link("qpsk", count=20_000)
    samples = np.outer([1, 0.5j], clean) + noise((2, len(clean)), 20)
    receiver = receiver_for("qpsk", samples, streams=2)
    parts = receiver.process(samples, reliability=True), receiver.flush(reliability=True)
    outputs, reliability = (np.hstack(each) for each in zip(*parts, strict=True))
    assert mer("qpsk", sent, outputs[0]) > 20
    assert not reliability[1].any()


def test_the_flowgraph_and_any_buffers_give_the_same_streams():
    samples = polarised("qpsk", 6000, 0)[1].astype(np.complex64)
    receiver = receiver_for("qpsk", samples, streams=2)
    parts = [receiver.process(part, bits=True) for part in np.array_split(samples, 17, axis=1)]
    symbols, bits = (
        np.hstack(each) for each in zip(*parts, receiver.flush(bits=True), strict=True)
    )
    assert bits.shape == (*symbols.shape, 2)
    assert (abs(bits[:, 1000:5000]).mean(axis=(1, 2)) > 5).all()

    top, block, status = (
        gr.top_block(),
        receiver_for("qpsk", samples, streams=2),
        blocks.message_debug(),
    )
    block.set_status_interval(5000)
    sinks = [
        blocks.vector_sink_c(),
        blocks.vector_sink_c(),
        *(blocks.vector_sink_f(size) for size in (1, 1, 2, 2)),
    ]
    for port, row in enumerate(samples):  # The longer input's extra samples have no partners.
        top.connect(blocks.vector_source_c(row.tolist() + [0] * 99 * (1 - port)), (block, port))
    for port, sink in enumerate(sinks):
        top.connect((block, port), sink)
    top.msg_connect(block, "status", status, "store")
    top.run()
    assert np.array_equal([sink.data() for sink in sinks[:2]], symbols)
    assert np.array_equal([sink.data() for sink in sinks[4:]], bits.reshape(2, -1))
    assert pmt.to_python(status.get_message(0))["input_shares"].sum() == pytest.approx(1)


def test_noise_and_silence_give_no_lock():
    for samples in (noise((3, 60_000), 0), np.zeros((2, 20_000)), np.ones((2, 10))):
        receiver = receiver_for("qpsk", samples)
        assert np.isfinite(whole(receiver, samples)).all()
        assert receiver.first_lock() is None


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"antennas": 9}, "antennas must be from 1 to 8"),
        ({"streams": 2}, "streams must be from 1 to 1"),
        ({"antennas": 4, "streams": 3}, "streams must be from 1 to 2"),
        (
            {"antennas": 2, "streams": 2, "frame": layout("qpsk", 32, 8)},
            "streams must be 1 with a frame",
        ),
    ],
)
def test_bad_counts_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        correntropy.auto_receiver_cc("qpsk", SPS, 1, **options)


def test_samples_must_have_a_row_for_each_antenna():
    with pytest.raises(ValueError, match=r"\[antenna, sample\] with 2 rows"):
        correntropy.auto_receiver_cc("qpsk", SPS, 1, antennas=2).process(np.zeros((100, 2)))


def test_the_lock_returns_after_a_huge_burst():
    sent, clean = unit_link("16qam", count=20_000)
    samples = np.array([[1], [1j]]) * clean + 0.3 + noise((2, len(clean)), 20)
    samples[:, 20_000:20_099] += 1e9
    output = whole(receiver_for("16qam", samples), samples)
    assert mer("16qam", sent, output, start=14_000) > 19
