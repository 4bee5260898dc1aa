# SPDX-License-Identifier: GPL-3.0-or-later
"""Links and helpers that the tests of auto_equalizer share."""

import numpy as np
from gnuradio import correntropy
from gnuradio.correntropy.simulation import simulate_link, white_noise
from gnuradio.filter import firdes
from scipy.linalg import convolution_matrix
from scipy.signal import resample


def auto(constellation, is_complex=None, **keywords):
    if is_complex is None:
        is_complex = np.iscomplexobj(correntropy.constellation_points(constellation))
    make = correntropy.auto_equalizer_cc if is_complex else correntropy.auto_equalizer_ff
    return make(constellation, **keywords)


def aligned(block, x, **keywords):
    """The output for all of `x`, without the block's delay."""
    padded = np.concatenate([x, np.zeros(block.delay() * block.decimation(), x.dtype)])
    return block.process(padded, **keywords)[..., block.delay() :]


def lock_trace(block, x, every=64):
    """Returns the output, and locked() after each `every` samples."""
    parts = [(block.process(x[k : k + every]), block.locked()) for k in range(0, len(x), every)]
    return np.concatenate([y for y, _ in parts]), np.array([locked for _, locked in parts])


def off_air(link, seed):
    """The link's samples with unknown gain, DC and carrier."""
    rng = np.random.default_rng([seed, 1])
    is_complex = np.iscomplexobj(link.received)
    turn = np.exp(2j * np.pi * rng.random()) if is_complex else 1
    dc = 0.2 * link.received.std() * white_noise(rng, 1, is_complex)[0]
    frequency = rng.uniform(-1e-3, 1e-3) if is_complex else 0
    return link.impaired(10 ** rng.uniform(-3, 3) * turn, dc, frequency)


def gap_to_wiener(link, output, start, span=2000):
    """How many dB the output's MER is below the Wiener equalizer's."""
    stop = start + span
    return link.score(link.wiener_output(), start, stop).mer - link.score(output, start, stop).mer


def oversampled_link(constellation, length, sps, timing, seed, snr_db=30):
    """Returns a flat link for scoring, its samples after raised-cosine pulses that peak `timing`
    samples late and a random channel, and the MER of the best equalizer that spans ten symbols."""
    link = simulate_link(constellation, length, channel=[1], seed=seed)
    echoes = simulate_link(constellation, 1, snr_db=snr_db, seed=seed).channel
    fine = 8 * sps
    root = np.array(firdes.root_raised_cosine(1, fine, 1, 0.35, 12 * fine + 1))
    paths = np.zeros(len(echoes) * fine, echoes.dtype)
    paths[::fine] = echoes
    pulse = np.convolve(np.convolve(root, root), paths)
    pulse = resample(np.roll(pulse, round(8 * timing))[: len(pulse) // 8 * 8], len(pulse) // 8)
    pulse *= np.sqrt(sps) / np.linalg.norm(pulse)
    pulses = np.zeros(length * sps, link.sent.dtype)
    pulses[::sps] = link.sent
    x = np.convolve(pulses, pulse)[13 * sps :][: length * sps]
    noise = 10 ** (-snr_db / 10)
    rng = np.random.default_rng([seed, 2])
    x = x + link.sent.std() * np.sqrt(noise) * white_noise(rng, len(x), np.iscomplexobj(x))

    best = 0
    for phase in range(sps):
        h = convolution_matrix(pulse, 10 * sps + 1)[phase::sps]
        gains = np.real(
            np.diag(h @ np.linalg.solve(h.conj().T @ h + noise * np.eye(h.shape[1]), h.conj().T))
        )
        best = max(best, gains.max())
    return link, x, 10 * np.log10(best / (1 - best))
