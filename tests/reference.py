# SPDX-License-Identifier: GPL-3.0-or-later
"""Every rule in plain float64 NumPy, one symbol at a time, as docs/equations.md states it.

A rule is a function of its parameters that returns `increment(X, y, e)`, the change of the taps.
The input must not fade. mccc_vc_kalman, which works in blocks, is in kalman_reference.py.
"""

from collections import deque

import numpy as np


def gaussian(u, width):
    return np.exp(-(abs(u) ** 2) / (2 * width**2)) / (width * np.sqrt(2 * np.pi))


def median(values):
    values = np.asarray(values)
    return np.median(values.real) + (1j * np.median(values.imag) if np.iscomplexobj(values) else 0)


def width_balance(z, variance):
    u = abs(z) ** 2 / (2 * variance)
    if np.iscomplexobj(z):
        return np.exp(-u) * (1 - u) - 1 / 4
    return np.exp(-u) * (1 - 2 * u) - 1 / (2 * np.sqrt(2))


def scip(setup, step_size, kernel_width):
    def increment(x, y, e):
        distance = setup.points - y
        pull = np.mean(distance * gaussian(distance, kernel_width))
        return step_size / kernel_width**2 * pull * x.conj()

    return increment


def cip(setup, step_size, kernel_width, window):
    single = scip(setup, step_size, kernel_width)
    recent = deque(maxlen=window)

    def increment(x, y, e):
        recent.append(single(x, y, e))
        return np.sum(recent, axis=0) / window

    return increment


def cma(setup, step_size):
    modulus = np.mean(abs(setup.points) ** 4) / np.mean(abs(setup.points) ** 2)
    return lambda x, y, e: -2 * step_size * y * (abs(y) ** 2 - modulus) * x.conj()


def mscd(setup, step_size, kernel_width, window, lags):
    source = gaussian(setup.points[:, None] - setup.points, kernel_width).mean()
    outputs, inputs = deque(maxlen=window), deque(maxlen=window)

    def increment(x, y, e):
        outputs.append(y)
        inputs.append(x)
        if len(outputs) < window:
            return 0
        ys, xs = np.array(outputs), np.array(inputs)
        total = 0
        for lag in range(1, lags + 1):
            dy, dx = ys[lag:] - ys[:-lag], xs[lag:] - xs[:-lag]
            kernel = gaussian(dy, kernel_width)
            total += (source - kernel.sum() / len(dy)) * ((kernel * dy) @ dx.conj()) / len(dy)
        return -step_size / kernel_width**2 * total

    return increment


def lms(setup, step_size):
    return lambda x, y, e: step_size * e * x.conj()


def nlms(setup, step_size):
    return lambda x, y, e: step_size * e * x.conj() / np.vdot(x, x).real


def mckrsl(setup, step_size, kernel_width, risk):
    def increment(x, y, e):
        k = np.exp(-(abs(e) ** 2) / (2 * kernel_width**2))
        return step_size * np.exp(risk * (1 - k)) * k * e * x.conj()

    return increment


def mccc(setup, step_size, kernel_width):
    return mckrsl(setup, step_size, kernel_width, risk=0)


def mccc_vc(setup, step_size, kernel_width, width_step, window, centre):
    errors = deque(maxlen=window)
    setup.centre, setup.width = 0, kernel_width

    def increment(x, y, e):
        z = e - setup.centre
        change = step_size * np.exp(-(abs(z) ** 2) / (2 * setup.width**2)) * z * x.conj()
        errors.append(e)
        setup.centre = median(errors) if centre == "median" else np.mean(errors)
        balance = width_balance(np.array(errors) - setup.centre, setup.width**2).mean()
        setup.width = (setup.width**-2 + width_step / np.pi * balance) ** -0.5
        return change

    return increment


def scale_free_kernel(setup):
    """Returns a function from an error to its weight q and residual z."""
    group, groups, support, acceptance = [], 0, 0, 1
    setup.centre = 0
    setup.width = None if setup.points is None else np.sqrt(np.mean(abs(setup.points) ** 2))

    in_use = setup.centre, setup.width
    offset, seen, mean, square = 0, 0, 0, 0

    def weight(z, width):
        return np.exp(-(abs(z) ** 2) / (18 * width**2))

    def variance(z):
        return np.sort(abs(z) ** 2)[11] / 1.2

    def learn(errors):
        nonlocal groups, support, acceptance
        groups += 1
        if groups <= 4:
            middle = np.sort(errors.real)[[3, 12]].mean()
            if np.iscomplexobj(errors):
                middle += 1j * np.sort(errors.imag)[[3, 12]].mean()
            setup.centre = middle if abs(middle) ** 2 > variance(errors - middle) else 0
            axes = 2 if np.iscomplexobj(errors) else 1
            setup.width = np.sqrt(variance(errors - setup.centre) / axes)
            support, acceptance = 8, 1
            return
        z = errors - setup.centre
        q = weight(z, setup.width)
        support = 0.85 * support + q.sum()
        acceptance += 0.05 * (q.mean() - acceptance)
        setup.centre += q @ z / max(support, 1)
        setup.width *= np.exp(-max(0.01, 0.4 / groups) * width_balance(z, setup.width**2).sum() / 2)
        if acceptance < 0.55:
            groups, setup.width = 0, None

    def weigh(e):
        nonlocal in_use, offset, seen, mean, square
        z = e - in_use[0]
        q = weight(z, in_use[1]) if setup.width else 0
        residual = e - offset
        group.append(e)
        if len(group) == 16:
            before = setup.centre, setup.width
            learn(np.array(group))
            in_use = before if groups > 4 else (setup.centre, setup.width)
            steady = setup.points is not None or 2 * abs(mean) ** 2 >= square
            offset = in_use[0] if steady else 0
            seen = min(seen + 1, 64)
            mean += (setup.centre - mean) / seen
            square += (abs(setup.centre) ** 2 - square) / seen
            group.clear()
        return q, residual

    return weigh


def mccc_vc_nlms(setup, step_size):
    weigh, normalised = scale_free_kernel(setup), nlms(setup, step_size)
    return lambda x, y, e: normalised(x, y, np.prod(weigh(e)))


def least_squares(setup, forgetting, weigh, robust):
    energies, inverse = [], None

    def increment(x, y, e):
        nonlocal inverse
        q, z = weigh(e)
        energy = np.sum(abs(x[: setup.num_taps]) ** 2)
        energies.append(energy)
        sampled = sorted(energies[:: max((setup.num_taps + 1) // 2, 4)][-9:])
        typical = sampled[len(sampled) // 2]
        if robust:
            q *= min(1, 2.5 * typical / energy) ** 4
        if q < 1e-9:
            return 0
        if inverse is None:
            power = np.full(len(x), max(energy, typical) / setup.num_taps)
            if setup.points is not None:
                power[setup.num_taps :] = np.mean(abs(setup.points) ** 2)
            inverse = np.diag(30 / power)
        direction = inverse @ x.conj()
        share = q / (forgetting + q * (x @ direction).real)
        inverse = (inverse - share * np.outer(direction, direction.conj())) / forgetting
        return share * z * direction

    return increment


def rls(setup, forgetting):
    return least_squares(setup, forgetting, lambda e: (1, e), robust=False)


def mccc_vc_rls(setup, forgetting):
    return least_squares(setup, forgetting, scale_free_kernel(setup), robust=True)


class Filter:
    """Runs a rule whose parameters are all given. `points` is None for an adaptive filter."""

    def __init__(self, rule, num_taps, points=None, sps=1, update_every=1, feedback_taps=0):
        self.points = None if points is None else points.astype(np.result_type(points, float))
        self.num_taps, self.sps, self.update_every = num_taps, sps, update_every
        self.centre = self.width = None
        self.rule = rule
        self.increment = globals()[rule.name](self, **rule.parameters)
        self.delay = 0 if points is None else num_taps // 2 // sps
        self.weights = np.zeros(num_taps + feedback_taps)
        self.weights[self.delay * sps] = points is not None

    def run(self, x, desired=()):
        """`desired` holds the wanted outputs from output `delay` on; decisions follow them."""
        padded = np.concatenate([np.zeros(self.num_taps - 1), x])
        decisions = np.zeros(len(self.weights) - self.num_taps)
        moving = self.weights
        output = []
        for k in range(len(x) // self.sps):
            window = padded[k * self.sps : k * self.sps + self.num_taps][::-1]
            regressor = np.concatenate([window, decisions])
            y = self.weights @ regressor
            known = 0 <= k - self.delay < len(desired)
            d = desired[k - self.delay] if known else self.points[abs(self.points - y).argmin()]
            decisions = np.concatenate([[d], decisions])[:-1]
            warm = k >= self.delay if len(desired) else k * self.sps >= self.num_taps - 1
            if self.rule.blind or warm:
                own = moving @ regressor if self.rule.name.endswith("rls") else y
                moving = moving + self.increment(regressor, y, d - own)
            if (k + 1) % self.update_every == 0:
                self.weights = moving
            output.append(y)
        return np.array(output)
