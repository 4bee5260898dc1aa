# SPDX-License-Identifier: GPL-3.0-or-later
"""Rules and noise models as values, and the errors for arguments that can't be used."""

import copy
import pickle

import numpy as np
import pytest
from gnuradio import correntropy as c
from gnuradio import digital
from signals import NOISE_MODELS, RULES, TYPES, block, link, rule

REFUSED = (ValueError, TypeError)


@pytest.mark.parametrize("name", [*RULES, *NOISE_MODELS])
def test_rules_and_models_are_values(name):
    first = next(iter(rule(name).parameters))
    value = rule(name, **{first: 0.75})
    assert (value.name, getattr(value, first)) == (name, 0.75)
    assert value == rule(name).replace(**{first: 0.75}) != rule(name)
    assert copy.deepcopy(value) == value
    for protocol in range(pickle.HIGHEST_PROTOCOL + 1):
        assert pickle.loads(pickle.dumps(value, protocol)) == value
    assert eval(repr(value), vars(c)) == value
    assert len({value, copy.copy(value)}) == 1
    with pytest.raises(AttributeError):
        setattr(value, first, 1)


@pytest.mark.parametrize("name", [name for name in dir(c) if name.endswith(("_ff", "_cc", "_f"))])
def test_a_block_refuses_to_be_pickled_or_copied(name):
    arguments = ["bpsk"] if "equalizer" in name else [4] if "filter" in name else []
    arguments = ["bpsk", 8, 1] if "receiver" in name else [8, 1] if "radio" in name else arguments
    ours = getattr(c, name)(*arguments)
    for protocol in range(pickle.HIGHEST_PROTOCOL + 1):
        with pytest.raises(TypeError, match=f"{name} cannot be pickled"):
            pickle.dumps(ours, protocol)
    for duplicate in copy.copy, copy.deepcopy:
        with pytest.raises(TypeError, match=f"{name} cannot be pickled or copied"):
            duplicate(ours)


@pytest.mark.parametrize(("name", "parameter"), [(n, p) for n in RULES for p in rule(n).parameters])
@pytest.mark.parametrize("bad", [-1, np.nan, np.inf, "wide", 1j, [1]])
def test_bad_rule_parameters_are_named(name, parameter, bad):
    with pytest.raises(REFUSED, match=parameter):
        rule(name, **{parameter: bad})


@pytest.mark.parametrize("name", ["equalizer", "auto_equalizer"])
@pytest.mark.parametrize("kind", TYPES)
@pytest.mark.parametrize(
    ("argument", "bad"),
    [
        *[("constellation", bad) for bad in ([], [1], [1, 1], [1, np.nan], None, "5qam", 4)],
        ("constellation", np.arange(5000.0)),
        *[("num_taps", bad) for bad in (0, -3, 10**6, 10**30, None, 2.5)],
        *[("sps", bad) for bad in (0, 10**6, None)],
        *[("training", bad) for bad in (None, [np.nan] * 64, "abc")],
        *[("training_tag", bad) for bad in (None, "has no sequence")],
    ],
)
def test_bad_equalizer_arguments_are_named(name, kind, argument, bad):
    with pytest.raises(REFUSED, match=argument):
        block(name, kind, **{"constellation": "4pam", argument: bad})


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: c.equalizer_ff("qpsk"), "constellation must be real"),
        (lambda: c.auto_equalizer_ff("qpsk"), "constellation must be real"),
        (lambda: c.equalizer_ff("4pam", None), "rule must be a rule"),
        (lambda: c.equalizer_ff("4pam", c.class_a()), "rule must be a rule"),
        (lambda: c.equalizer_ff("4pam", update_every=0), "update_every must be from 1 to"),
        (lambda: c.equalizer_ff("4pam", feedback_taps=-1), "feedback_taps must be from 0 to"),
        (lambda: c.equalizer_ff("4pam", c.cma(), feedback_taps=2), "feedback_taps must be 0"),
        (lambda: c.equalizer_ff("4pam", c.mscd(), feedback_taps=2), "feedback_taps must be 0"),
        (lambda: c.equalizer_ff("4pam", c.mscd(window=5, lags=5)), "lags must be less than"),
        (lambda: c.equalizer_ff("4pam", c.rls(), 500, feedback_taps=13), "at most 512"),
        (lambda: c.equalizer_ff("4pam").process([1.0], [0]), "training_starts needs"),
        (lambda: c.equalizer_ff("4pam", training=[1]).process([1.0], [1]), "training_starts must"),
        (lambda: c.equalizer_ff("4pam").process([1j]), "x must be real"),
        (lambda: c.equalizer_ff("4pam").set_feedback([1.0]), "taps must hold 0"),
        (lambda: c.adaptive_filter_cc(0), "num_taps must be from 1 to 16384"),
        (lambda: c.adaptive_filter_cc(16385), "num_taps must be from 1 to 16384"),
        (lambda: c.adaptive_filter_cc(4, references=0), "references must be from 1 to 8"),
        (lambda: c.adaptive_filter_cc(4, references=2**30), "references must be from 1 to 8"),
        (lambda: c.adaptive_filter_cc(300, c.rls(), references=2), "references must be at most"),
        (lambda: c.adaptive_filter_cc(4, references=2).process([1, 2], [1]), "x must be .refer"),
        (lambda: c.adaptive_filter_cc(4, references=2).process([[1], [2]], []), "same length"),
        (lambda: c.mccc_vc_kalman(tracking=2), "tracking must be from 0 to 1"),
        (lambda: c.equalizer_cc("qpsk", c.mccc_vc_kalman()), "runs only in an adaptive_filter"),
        (lambda: c.adaptive_filter_cc(513, c.mccc_vc_rls()), "num_taps must be at most 512"),
        (lambda: c.adaptive_filter_cc(4, c.scip()), "rule must be a supervised"),
        (lambda: c.adaptive_filter_cc(4).set_rule(c.cma()), "rule must be a supervised"),
        (lambda: c.adaptive_filter_cc(4).process([1], [1, 2]), "x and d must have the same"),
        (lambda: c.cip(window=2.5), "window must be a whole number"),
        (lambda: c.scip(kernel_width=0), "kernel_width must be from"),
        (lambda: c.rls(1.01), "forgetting must be from"),
        (lambda: c.scip().replace(window=3), "no parameter named window"),
        (lambda: c.impulsive_noise_ff(c.bernoulli_gaussian(mean=1j)), "mean must be real"),
        (lambda: c.impulsive_noise_ff(None), "model must be"),
        (lambda: c.impulsive_noise_ff(seed=-1), "seed"),
        (lambda: c.bernoulli_gaussian(impulse_rate=2), "impulse_rate must be from 0 to 1"),
        (lambda: c.class_a(variance=None), "variance must be a number"),
        (lambda: c.alpha_stable(alpha=2.5), "alpha must be from"),
        (lambda: c.impulse_blanker_cc(-1), "threshold"),
    ],
)
def test_refusals_say_what_is_allowed(call, message):
    with pytest.raises(REFUSED, match=message):
        call()


def test_defaults_are_the_papers_on_the_papers_problems():
    def derived(ours):
        return pytest.approx(ours.rule().parameters, rel=0.01)

    assert derived(c.equalizer_ff("4pam")) == c.scip(0.005, 0.6).parameters
    assert derived(c.equalizer_ff("4pam", c.mscd())) == c.mscd(0.01, 2.8, 20, 10).parameters
    for table_1 in (
        c.mccc(1e-3, 5),
        c.mckrsl(1.8e-4, 5, 3),
        c.mccc_vc(4.8e-4, 5, 4e-4, 100, "median"),
    ):
        assert derived(c.adaptive_filter_cc(10, rule(table_1.name))) == table_1.parameters


def test_every_form_of_a_constellation_gives_the_same_output():
    stock = digital.constellation_qpsk()
    x = link("cc", 500, stock)[1]
    forms = [stock, stock.base(), stock.points(), np.array(stock.points())]
    assert len({c.equalizer_cc(form).process(x).tobytes() for form in forms}) == 1


@pytest.mark.parametrize("name", RULES)
@pytest.mark.parametrize(("num_taps", "sps"), [(1, 1), (2, 64), (4096, 2)])
def test_the_extreme_sizes_run(name, num_taps, sps):
    num_taps = min(num_taps, 512) if name.endswith("rls") else num_taps
    sent, x = link("cc", 2200 if num_taps > 512 else 300, sps=sps, channel=[1])
    ours = c.equalizer_cc("qpsk", rule(name), num_taps, sps)
    y = ours.process(x)[ours.delay() :]
    assert np.mean(abs(y - sent[: len(y)]) < 0.7) > 0.9
