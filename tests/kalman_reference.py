# SPDX-License-Identifier: GPL-3.0-or-later
"""How mccc_vc_kalman learns, in plain float64 NumPy, as docs/equations.md states it.

It leaves out the guard on the output, which the taps never see, and the fresh starts.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

TREND_DECAY = 31 / 32


def energy(values, axis=None):
    return np.sum(abs(values) ** 2, axis=axis)


def is_short(references, num_taps):
    return num_taps <= 64 and references * num_taps <= 128


def block_length(references, num_taps):
    if is_short(references, num_taps):
        wanted = max(4 * references * num_taps, 128)
    else:
        wanted = min(num_taps, 512 if num_taps > 4096 else 256)
    return 2 ** int(np.ceil(np.log2(wanted)))


def screen(errors, centre, widening):
    """Returns the errors without their impulses, and the kernel's new centre."""
    flat_top, mean_ratio = (9, 1.781) if np.iscomplexobj(errors) else (14, 3.562)

    def kernel(u):
        return np.minimum(1, np.exp(2 - 2 * u / flat_top))

    z = errors - centre
    # The logarithm is straight between powers of two, as a float's bits are.
    mantissa, exponent = np.frexp(np.maximum(abs(z) ** 2, 1e-7 * np.var(errors)))
    spread = mean_ratio * 2 ** np.mean(exponent + 2 * mantissa - 1.943)
    weights = kernel(abs(z) ** 2 / (spread * widening))
    shift = np.average(z, weights=weights)
    spread = np.average(abs(z - shift) ** 2, weights=weights)
    u = abs(z - shift) ** 2 / (spread * widening)
    kept = np.maximum(kernel(u), np.maximum(u, 1) ** -0.5)
    return centre + shift + (z - shift) * kept, centre + shift


class Full:
    def __init__(self, references, num_taps, block):
        self.shape, self.size, self.block = (references, num_taps), references * num_taps, block
        self.information = self.size * np.eye(self.size)
        self.factored, self.trend = None, np.zeros(self.size)

    def take(self, x, means):
        pass

    def learn(self, x, means, scales, errors, growth, path_gain, error_gain):
        window = (x[:, 1 - self.shape[1] - self.block :] - means[:, None]) * scales[:, None]
        rows = np.hstack(sliding_window_view(window, self.shape[1], axis=1)[..., ::-1])
        identity, gradient, products = (
            np.eye(self.size),
            rows.conj().T @ errors,
            rows.conj().T @ rows,
        )
        products += 1e-6 * np.trace(products) / np.sqrt(self.size) * identity
        trend_energy = np.vdot(self.trend, products @ self.trend).real * energy(errors)
        correlation = np.vdot(self.trend, gradient).real / np.sqrt(trend_energy or 1)

        least = self.size * self.block / 4 / error_gain
        kept = max(1 / growth, least / np.trace(self.information).real)
        if kept < 1:
            prior = self.size / path_gain * identity
            self.information, self.factored = kept * self.information + (1 - kept) * prior, None
        weight = self.block / energy(errors)
        self.information = self.information + weight * products
        step = None
        if self.factored is not None:
            step = np.linalg.solve(self.factored, weight * gradient)
            overshoot = np.vdot(step, self.information @ step) / np.vdot(step, weight * gradient)
            step = step / overshoot.real if overshoot.real <= 1.25 else None
        if step is None:
            self.factored = self.information
            step = np.linalg.solve(self.information, weight * gradient)
        self.trend = TREND_DECAY * self.trend + step / np.linalg.norm(step)
        return step.reshape(self.shape), correlation


class Partitioned:
    """Arrays are [partition, bin, reference], and P has one more axis of references."""

    def __init__(self, references, num_taps, block, is_complex):
        self.num_taps, self.block, self.partitions = num_taps, block, -(-num_taps // block)
        fft = np.fft
        self.forward, self.inverse = (fft.fft, fft.ifft) if is_complex else (fft.rfft, fft.irfft)
        shape = self.partitions, 2 * block if is_complex else block + 1, references
        self.spectra, self.trend, self.shortfall = np.zeros((3, *shape), complex)
        self.count = self.partitions * references
        self.P = np.zeros((*shape, references), complex) + np.eye(references) / self.count
        self.noise, self.information, self.blocks = None, 0, 0

    def take(self, x, means):
        block_means = x[:, -self.block :].mean(axis=1)
        offsets = np.where(abs(block_means) < abs(means), block_means, means)
        window = 2**0.5 * np.sin(np.pi * (np.arange(2 * self.block) + 0.5) / (2 * self.block))
        newest = self.forward((x[:, -2 * self.block :] - offsets[:, None]) * window).T
        self.spectra = np.concatenate([[newest], self.spectra[:-1]])

    def learn(self, x, means, scales, errors, growth, path_gain, error_gain):
        spectra = self.spectra * scales
        error = self.forward(np.concatenate([np.zeros(self.block), errors]))
        u = np.einsum("pkrs,pks->pkr", self.P, spectra.conj())
        residuals = np.sum(spectra * u, axis=2).real
        power = abs(error) ** 2
        self.noise = power if self.noise is None else 0.6 * self.noise + 0.4 * power
        total = self.noise + residuals.sum(axis=0) / 2
        trend = np.sum(spectra * self.trend, axis=(0, 2))
        energies = np.sum(power / total) * np.sum(abs(trend) ** 2 / total) / 2
        correlation = np.sum((error * trend.conj()).real / total) / np.sqrt(energies or 1)

        shares, bin_energy = 0.3 / total, energy(spectra, axis=(0, 2))
        self.information = 0.95 * self.information + bin_energy * shares
        leak = np.minimum(np.mean(bin_energy * shares), np.mean(bin_energy) * shares)
        self.P -= shares[:, None, None] * u[..., None] * u[..., None, :].conj()
        self.credit(self.blocks % len(scales), leak / (self.block * self.partitions))
        along = residuals / (energy(spectra, axis=2) + 1e-30)
        added = np.minimum(along * (growth - 1), 4 * error_gain / self.count - along)
        self.P += np.maximum(added, 0)[..., None, None] * np.eye(len(scales))
        self.blocks += 1
        return self.take_step(u * (error / total)[:, None]), correlation

    def credit(self, reference, information):
        column = self.P[..., reference]
        share = information / (1 + information * column[..., reference].real)
        self.P -= share[..., None, None] * column[..., None] * column[..., None, :].conj()

    def take_step(self, wanted):
        strength = np.minimum(1, self.information / (0.2 * self.information.max()))
        steps = self.inverse(wanted + strength[:, None] * self.shortfall, axis=1)[:, : self.block]
        steps[-1, self.num_taps - (self.partitions - 1) * self.block :] = 0
        taken = self.forward(steps, 2 * self.block, axis=1)
        self.shortfall = 0.95 * (self.shortfall + wanted - taken)
        self.trend = TREND_DECAY * self.trend + taken / np.linalg.norm(steps)
        return np.concatenate(steps)[: self.num_taps].T


class Drift:
    def __init__(self):
        self.blocks, self.mean, self.square = np.array([32, 128]), 0, 0
        self.growth = 1

    def add(self, correlation):
        self.mean += (correlation - self.mean) / self.blocks
        self.square += (correlation**2 - self.square) / self.blocks
        excess = self.mean - 4 * np.sqrt(self.square / (2 * self.blocks))
        self.growth = 1 + 20 * max(*excess, 0)


def levels_of(past, num_taps, block):
    """Returns each reference's power, and the kernel's widening at each sample of the block."""
    blocks = past[:, -(-(-num_taps // block) + 1) * block :].reshape(len(past), -1, block)
    powers = np.max(blocks.var(axis=2) + 1e-4 * abs(blocks.mean(axis=2)) ** 2, axis=1)
    reach = (num_taps + 14) // 16
    groups = energy(past[:, -block - 16 * reach :], axis=0).reshape(-1, 16).sum(axis=1)
    under_taps = np.convolve(groups, np.ones(reach + 1), "valid")
    return powers, np.repeat(np.maximum(under_taps / (4 * under_taps.min()), 1), 16)


def learn(x, d, num_taps):
    """Takes x as [reference, sample]. After each block, yields the taps, centre and growth."""
    references, block = len(x), block_length(len(x), num_taps)
    if is_short(references, num_taps):
        estimator = Full(references, num_taps, block)
    else:
        estimator = Partitioned(references, num_taps, block, np.iscomplexobj(x))
    lead = num_taps + 2 * block
    x = np.hstack([np.zeros((references, lead)), x])
    taps, means = np.zeros((references, num_taps), x.dtype), np.zeros(references, x.dtype)
    kernel_centre = centre = precision = products = square = 0
    drift, unit, scales = Drift(), None, None

    for end in range(block, len(d) + 1, block):
        past, desired = x[:, : lead + end], d[end - block : end]
        estimator.take(past, means)
        windows = past[:, 1 - num_taps - block :]
        estimate = sum(map(np.convolve, windows, taps, ["valid"] * references))
        powers, widening = levels_of(past, num_taps, block)
        errors, kernel_centre = screen(desired - estimate, kernel_centre, widening)
        if unit is None:
            unit, scales = np.std(errors), powers**-0.5

        precision *= (1 - block / max(1024, 4 * num_taps)) / drift.growth
        precision += 1 / np.var(errors)
        rate = 1 / np.var(errors) / precision
        centre += rate * (errors.mean() - centre)
        means += rate * (past[:, -block:].mean(axis=1) - means)
        errors = (errors - centre) / unit

        level = np.mean(powers * scales**2)
        both = np.array([np.var(desired) / unit**2, energy(errors) / block])
        products += (both * level - products) / 8
        square += (level**2 - square) / 8
        step, correlation = estimator.learn(
            past, means, scales, errors, drift.growth, *(products / square)
        )
        drift.add(correlation)
        step = step * scales[:, None] * unit
        taps = taps + step
        centre -= means @ step.sum(axis=1)
        yield taps, centre, drift.growth
