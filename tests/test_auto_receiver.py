# SPDX-License-Identifier: GPL-3.0-or-later
"""auto_receiver on the signals that it is meant for, scored against what was sent."""

from dataclasses import replace

import numpy as np
import pytest
from gnuradio import blocks, correntropy, digital, gr
from gnuradio.correntropy.simulation import RawLink, simulate_raw_link, white_noise
from scipy.signal import resample_poly
from scipy.special import expit, logsumexp
from signals import receive, tone

ECHOES = {"delays": [0, 1.3, 2.6], "gains": [1, 0.2 + 0.2j, -0.15j]}
LENGTH = 6000


def assert_received(link, output, least_mer, start=10, stop=None):
    result = link.score(output, start, stop or len(link.sent) - 10)
    assert result.mer > least_mer
    return result


def check(name, snr_db, loss_db, *, sps=4.3, told=(), length=LENGTH, start=10, **channel):
    """Receives a link, which must lose no more than `loss_db` of its SNR. Returns the block."""
    link = simulate_raw_link(name, length, sps=sps, snr_db=snr_db, **channel)
    settings = {"rolloff": channel.get("rolloff", 0.35), **dict(told)}
    receiver = correntropy.auto_receiver_cc(name, sps, 1, **settings)
    output = receive(receiver, link.samples)
    assert len(output) == pytest.approx(length, abs=2)
    assert_received(link, output, snr_db - loss_db, start)
    assert (receiver.locked(), receiver.restarts()) == (True, 0)
    return receiver


@pytest.mark.parametrize(
    ("name", "snr_db"),
    [("bpsk", 8), ("qpsk", 12), ("oqpsk", 12), ("pi4qpsk", 12), ("8psk", 18), ("16apsk", 24)],
)
@pytest.mark.parametrize("frequency", [-0.49, 0.13])
def test_the_carrier_is_found_with_no_alias(name, snr_db, frequency):
    receiver = check(name, snr_db, 0.5, frequency=frequency, clock_error=1e-3)
    assert receiver.carrier_frequency() == pytest.approx(frequency, abs=2e-4)


@pytest.mark.parametrize(
    ("name", "snr_db"), [("bpsk", -1), ("qpsk", 2), ("oqpsk", 5), ("pi4qpsk", 4), ("16qam", 10)]
)
def test_soft_bits_are_nearly_exact_at_coded_snrs(name, snr_db):
    link = simulate_raw_link(name, 10_000, snr_db=snr_db, frequency=0.3, clock_error=2e-3)
    receiver = correntropy.auto_receiver_cc(name, 4, 1)
    outputs = zip(receiver.process(link.samples, bits=True), receiver.flush(bits=True), strict=True)
    symbols, bits = map(np.concatenate, outputs)
    result = link.score(symbols, 10, 9990, fit_gain=True)
    assert result.mer > snr_db - 0.4
    points = correntropy.modulation_points(name)
    logs = -(abs(symbols[:, None] - points) ** 2) * 10 ** (result.mer / 10)
    ones = np.arange(len(points)) >> np.arange(receiver.bits_per_symbol())[::-1, None] & 1 > 0
    exact = np.transpose([logsumexp(logs[:, b], 1) - logsumexp(logs[:, ~b], 1) for b in ones])
    assert np.std(expit(bits[2000:-200]) - expit(exact[2000:-200])) < 0.02


def test_phase_noise():
    link = simulate_raw_link("16qam", LENGTH, snr_db=20)
    walk = np.cumsum(np.random.default_rng(0).normal(0, 0.01, len(link.samples)))
    receiver = correntropy.auto_receiver_cc("16qam", 4, 1)
    assert_received(link, receive(receiver, link.samples * np.exp(1j * walk)), 19.2)


def test_a_dense_constellation():
    check("256qam", 38, 0.7, rolloff=0.15, frequency=0.2, clock_error=-3e-4, start=1000)


@pytest.mark.parametrize("sps", [1.36, 2, 7.99, 8, 61.7])
def test_any_sample_rate(sps):
    check("16qam", 25, 0.5, sps=sps, clock_error=5e-3 * (-1) ** int(sps), length=4000)


def test_ten_thousand_samples_a_symbol():
    link = simulate_raw_link("qpsk", 400, sps=4, snr_db=25)
    samples = link.samples.repeat(2500) * np.tile(tone(0.3, 10), 400_000)
    receiver = correntropy.auto_receiver_cc("qpsk", 1e7, 1e3, 3.0002e6)
    assert_received(link, receive(receiver, samples), 22)
    assert receiver.carrier_frequency() == pytest.approx(3e6, abs=1)


@pytest.mark.parametrize(("true", "told"), [(0.05, 0.05), (1, 1), (0.15, 1), (0.8, 0.2)])
def test_any_rolloff_even_if_it_is_given_wrongly(true, told):
    check("16qam", 25, 0.4, rolloff=true, told={"rolloff": told}, frequency=0.1, clock_error=1e-3)


@pytest.mark.parametrize("frequency", [-0.36, 0.3])
def test_unshaped_pulses(frequency):
    link = simulate_raw_link("qpsk", LENGTH)
    clean = link.sent.repeat(6) * tone(frequency / 6, 6 * LENGTH)
    noise = (6 * 10**-1.5) ** 0.5 * white_noise(np.random.default_rng(1), len(clean), True)
    assert_received(link, receive(correntropy.auto_receiver_cc("qpsk", 6, 1), clean + noise), 14)


@pytest.mark.parametrize("gain", [1e-12, 1e12])
def test_any_level_and_dc(gain):
    link = simulate_raw_link("64qam", LENGTH, snr_db=32, frequency=0.1, **ECHOES)
    output = receive(correntropy.auto_receiver_cc("64qam", 4, 1), gain * (link.samples + 3 - 1j))
    assert_received(link, output, 30)


def test_iq_imbalance():
    link = simulate_raw_link("16qam", 10_000, frequency=0.2)
    skewed = link.samples + 0.1j * link.samples.conj()
    assert_received(link, receive(correntropy.auto_receiver_cc("16qam", 4, 1), skewed), 29, 4000)


def test_bpsk_at_0_hz_is_no_iq_imbalance():
    link = simulate_raw_link("16qam", LENGTH, sps=7, frequency=2)
    others = [simulate_raw_link(name, LENGTH, sps=7, snr_db=99, frequency=f, seed=1).samples
              for name, f in [("bpsk", 0), ("qpsk", -2)]]  # fmt: skip
    receiver = correntropy.auto_receiver_cc("16qam", 7, 1, 2)
    assert_received(link, receive(receiver, link.samples + sum(others)), 29)


@pytest.mark.parametrize("name", ["qpsk", "oqpsk"])
def test_stronger_neighbours_are_passed_over(name):
    link = simulate_raw_link(name, LENGTH, sps=6, snr_db=15, frequency=0.05)
    neighbours = [
        simulate_raw_link(name, LENGTH, sps=6, snr_db=99, frequency=f, seed=k + 1).samples
        for k, f in enumerate([-1.4, 1.5])
    ]
    samples = link.samples + 6 * sum(neighbours)
    assert_received(link, receive(correntropy.auto_receiver_cc(name, 6, 1), samples), 14.4)


@pytest.mark.parametrize(("name", "snr_db"), [("bpsk", 8), ("oqpsk", 14), ("16qam", 22)])
def test_doppler_is_followed_past_the_range_of_the_search(name, snr_db):
    receiver = check(name, snr_db, 0.5, sps=9, length=30_000, frequency=-0.3, sweep=7e-5)
    assert receiver.carrier_frequency() == pytest.approx(1.8, abs=0.05)


def test_a_long_link_stays_as_good_as_it_began():
    check("16qam", 25, 1.4, sps=2, length=150_000, start=140_000, clock_error=1e-4, **ECHOES)


def test_the_clock_may_drift():
    link = simulate_raw_link("16qam", 20_000)
    channel, parts = correntropy.radio_channel_cc(4, 1), []
    for step, symbols in enumerate(np.split(link.sent, 100)):
        channel.set_clock_error(2e-6 * step)
        parts.append(channel.process(symbols))
    receiver = correntropy.auto_receiver_cc("16qam", 4, 1)
    output = receive(receiver, np.concatenate([*parts, channel.flush()]))
    assert assert_received(link, output, 25).ser == 0
    assert receiver.clock_error() == pytest.approx(2e-4, abs=3e-5)


def test_a_strong_echo():
    # The best linear equalizer loses 3.4 dB here.
    check("qpsk", 15, 4.5, rolloff=0.2, frequency=0.2, delays=[0, 1.6], gains=[1, 0.8j])


@pytest.mark.parametrize("delay", [12.4, 29.7, 55.2])
def test_it_takes_the_length_that_an_echo_needs(delay):
    echo = {"delays": [0, delay], "gains": [1, 0.3j]}
    receiver = check("16qam", 25, 1.7, length=8000, start=2000, frequency=-0.1, **echo)
    assert receiver.latency() > correntropy.auto_receiver_cc("16qam", 4.3, 1).latency() + delay
    response = abs(receiver.channel())
    late = response[len(response) // 2 + 10 :]
    assert late.argmax() + 10 == pytest.approx(2 * delay, abs=1)
    assert late.max() / response.max() == pytest.approx(0.3, abs=0.04)


@pytest.mark.parametrize("tones", [{0.23: 3}, {0.0024: 1.4}, {-0.3: 1, 0.31: 0.1}])
def test_carriers_in_the_band_are_cancelled(tones):
    link = simulate_raw_link("16qam", LENGTH, snr_db=25, frequency=0.1)
    samples = link.samples + sum(a * tone(f / 4, len(link.samples)) for f, a in tones.items())
    assert_received(link, receive(correntropy.auto_receiver_cc("16qam", 4, 1), samples), 24.3)


def test_a_carrier_may_come_and_go_while_locked():
    link = simulate_raw_link("qpsk", 26_000, snr_db=20)
    samples = link.samples.copy()
    samples[4 * 3000 : 4 * 15_000] += 0.3 * tone(0.05, 4 * 12_000)
    output = receive(correntropy.auto_receiver_cc("qpsk", 4, 1), samples)
    assert_received(link, output, 19.2, 11_000, 15_000)
    assert_received(link, output, 19.2, 22_000)


@pytest.mark.parametrize("gap", [40, 1500])
def test_no_symbol_slips_in_a_gap(gap):
    link = simulate_raw_link("16qam", 9000, clock_error=4e-3, frequency=0.3)
    samples = link.samples.copy()
    samples[4 * 3500 :][: 4 * gap] = 0
    output = receive(correntropy.auto_receiver_cc("16qam", 4, 1), samples)
    before = assert_received(link, output, 29, stop=3400)
    after = assert_received(link, output, 28, 3600 + gap)
    assert before.delay == after.delay


@pytest.mark.parametrize(("name", "gap"), [("qpsk", 100), ("16qam", 500), ("oqpsk", 3000)])
def test_bursts_from_different_transmitters_are_right_from_their_start(name, gap):
    rng, bursts, parts = np.random.default_rng(2), [], []
    for seed, frequency in enumerate([0.31, -0.1, 0.05, -0.42, 0.22]):
        link = simulate_raw_link(name, 400, seed=seed)
        keying = name if link.is_staggered else "plain"
        air = correntropy.radio_channel_cc(
            5,
            1,
            frequency,
            delays=np.array([0, 1.2]) + rng.random(),
            gains=[1, 0.2j],
            keying=keying,
        )
        parts.append(rng.uniform(1, 3) * receive(air, np.pad(link.sent, gap // 2)))
        bursts.append(link)
    samples = np.concatenate(parts)
    samples += 0.1 * white_noise(rng, len(samples), True)
    output = receive(correntropy.auto_receiver_cc(name, 5, 1), samples)
    for number, link in enumerate(bursts):
        start = number * (400 + gap) + gap // 2
        assert link.score(output[start - 40 :][:480], 0, 399).ser == 0


@pytest.mark.parametrize(("name", "bt"), [("msk", 100), ("gmsk", 0.5), ("gmsk", 0.3)])
def test_gnu_radios_msk_and_gmsk(name, bt):
    bits = np.random.default_rng(0).integers(2, size=LENGTH, dtype=np.uint8)
    top, sink = gr.top_block(), blocks.vector_sink_c()
    top.connect(blocks.vector_source_b(np.packbits(bits)), digital.gmsk_mod(5, bt), sink)
    top.run()
    clean = np.array(sink.data()) * tone(0.4 / 5, 5 * LENGTH)
    noise = (5 * 10**-1.1) ** 0.5 * white_noise(np.random.default_rng(1), len(clean), True)
    receiver = correntropy.auto_receiver_cc(name, 5, 1)
    signs = np.sign(receive(receiver, clean + noise).real)
    link = RawLink(np.array([-1.0, 1]), 2.0 * bits - 1, clean)
    result = link.score(signs[1:] * signs[:-1], 10, LENGTH - 20)
    assert (result.ser, result.rotation) == (0, 1)
    assert receiver.carrier_frequency() == pytest.approx(0.4, abs=1e-3)


def test_a_real_signal_on_a_carrier():
    link = simulate_raw_link("8psk", LENGTH, sps=20, snr_db=23, frequency=0.8, rolloff=0.2)
    receiver = correntropy.auto_receiver_fc("8psk", 48_000, 2400, 1800, 0.2)
    # The real part folds the noise of the mirror band onto the signal.
    assert_received(link, receive(receiver, link.samples.real + 0.5), 19.5)
    assert receiver.carrier_frequency() == pytest.approx(1920, abs=0.5)


def test_real_baseband():
    link = simulate_raw_link("4pam", LENGTH, snr_db=27, delays=[0, 0.7], gains=[1, 0.3])
    audio = resample_poly(link.samples.real, 501, 100) / 50 + 0.2
    output = receive(correntropy.auto_receiver_ff("4pam", 48_000, 2400), audio)
    assert output.dtype == np.float32
    assert_received(replace(link, samples=audio), output, 28)


def test_data_that_repeats_is_not_taken_for_interference():
    link = simulate_raw_link("4pam", LENGTH)
    link.sent[np.arange(LENGTH) % 8 < 4] = np.resize([3, 3, -3, -3], LENGTH // 2)
    audio = receive(correntropy.radio_channel_cc(10, 1, clock_error=1e-3), link.sent).real
    audio += 0.1 * white_noise(np.random.default_rng(0), len(audio), False)
    assert_received(link, receive(correntropy.auto_receiver_ff("4pam", 10, 1), audio), 35)


def test_the_unequalized_samples_keep_the_echo():
    link = simulate_raw_link("4pam", LENGTH, clock_error=3e-3, delays=[0, 3], gains=[1, 0.25])
    receiver = correntropy.auto_receiver_ff("4pam", 4, 1)
    symbols, samples = receiver.process(7 * link.samples.real, unequalized=True)
    assert len(symbols) == len(samples) == receiver.locked_symbols() + receiver.first_lock()
    expected = 7 * np.convolve(link.sent, [1, 0, 0, 0.25])[: len(samples)]
    assert np.std(samples - expected) < 0.05 * np.std(expected)


def test_the_readings_describe_the_link():
    air = {
        "frequency": 3000 / 9600 + 0.1,
        "clock_error": -2e-3,
        "delays": [0, 2],
        "gains": [1, 0.5],
    }
    link = simulate_raw_link("16qam", 10_000, sps=5, snr_db=24, **air)
    receiver = correntropy.auto_receiver_cc("16qam", 48_000, 9600, 3000)
    result = link.score(receive(receiver, link.samples), 1000, 9900)
    assert receiver.first_lock() < 100
    assert receiver.mer() == pytest.approx(result.mer, abs=0.6)
    assert receiver.snr() == pytest.approx(24, abs=0.7)
    assert receiver.snr() > receiver.mer() + 1.5
    assert receiver.carrier_frequency() == pytest.approx(3960, abs=1)
    assert receiver.clock_error() == pytest.approx(-2e-3, abs=5e-6)


@pytest.mark.parametrize("name", ["qpsk", "16qam", "64qam"])
def test_a_signal_that_is_not_staggered_is_not_taken_for_oqpsk(name):
    link = simulate_raw_link(name, 40_000, snr_db=25, frequency=0.1, **ECHOES)
    receiver = correntropy.auto_receiver_cc("oqpsk", 4, 1)
    receive(receiver, link.samples)
    assert receiver.locked_symbols() == 0


@pytest.mark.parametrize(("name", "earlier"), [("8psk", "16qam"), ("qpsk", "8psk")])
def test_the_right_signal_locks_at_once_after_a_long_wrong_one(name, earlier):
    """By then tries are rare, and nothing changes but the constellation."""
    rng, change = np.random.default_rng(0), 45_000
    sent = rng.choice(correntropy.modulation_points(name), 8000)
    wrong = rng.choice(correntropy.modulation_points(earlier), change)
    air = correntropy.radio_channel_cc(4, 1, frequency=0.1, **ECHOES)
    samples = air.process(np.append(wrong, sent).astype(np.complex64))
    receiver = correntropy.auto_receiver_cc(name, 4, 1)
    receive(receiver, samples + 0.15 * white_noise(rng, len(samples), True))
    assert receiver.first_lock() == pytest.approx(change, abs=100)
    assert receiver.locked()


@pytest.mark.parametrize(("name", "snr_db", "length"), [("qpsk", 15, 300), ("bpsk", 0, 8000)])
def test_a_signal_after_long_noise_is_right_from_its_start(name, snr_db, length):
    """The search is asleep by then."""
    link = simulate_raw_link(name, length, sps=4, snr_db=snr_db, frequency=0.4)
    level = np.std(link.samples) / np.sqrt(1 + 10 ** (snr_db / 10) / 4)
    quiet = level * white_noise(np.random.default_rng(1), 4 * 45_000, True)
    receiver = correntropy.auto_receiver_cc(name, 4, 1)
    output = receive(receiver, np.concatenate([quiet, link.samples, quiet[:4000]]))
    assert link.score(output[44_990:], 10, length - 10, fit_gain=True).mer > snr_db - 1.5
    assert 44_950 < receiver.first_lock() < 45_000 + length
