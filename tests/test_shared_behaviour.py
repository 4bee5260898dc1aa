# SPDX-License-Identifier: GPL-3.0-or-later
"""What every block does with bad samples, silence, buffer splits, tags, messages and threads."""

import threading
import time
from dataclasses import dataclass, field

import numpy as np
import pmt
import pytest
from gnuradio import blocks, correntropy, gr
from hypothesis import given, settings
from hypothesis import strategies as st
from signals import (
    CONSTELLATION,
    DTYPE,
    RULES,
    SUPERVISED,
    TYPES,
    block,
    decibels,
    link,
    rule,
    simd_target,
    stream,
    system,
    tag,
)

SETTLED = 6000


@dataclass(frozen=True)
class Subject:
    """One block with one rule and structure."""

    name: str
    kind: str
    rule_name: str | None = None
    options: dict = field(default_factory=dict)

    def __str__(self):
        options = [f"{key}={value}" for key, value in self.options.items()]
        return "-".join(filter(None, [self.name, self.kind, self.rule_name, *options]))

    @property
    def sps(self):
        return self.options.get("sps", 1)

    def make(self, **parameters):
        keywords = dict(self.options)
        if self.rule_name:
            keywords["rule"] = rule(self.rule_name, **parameters)
        if self.name.endswith("equalizer"):
            keywords["constellation"] = CONSTELLATION[self.kind]
        if self.name == "adaptive_filter":
            keywords.setdefault("num_taps", 9)
        return block(self.name, self.kind, **keywords)

    def inputs(self, symbols):
        """One row for each input port."""
        if self.name == "adaptive_filter":
            return np.stack(system(self.kind, symbols, 9)[1:])
        return link(self.kind, symbols, sps=self.sps)[1][None]

    def settled(self, more=3000):
        """Returns a block that has converged, and the input that follows."""
        ours, inputs = self.make(), self.inputs(SETTLED + more)
        ours.process(*inputs[:, : SETTLED * self.sps])
        return ours, inputs[:, SETTLED * self.sps :].copy()


def output(ours, inputs):
    result = ours.process(*inputs)
    return result[0] if isinstance(result, tuple) else result


def subjects(name, rule_names=(None,), **options):
    return [Subject(name, kind, each, options) for each in rule_names for kind in TYPES]


RULE_BLOCKS = [
    *subjects("equalizer", RULES),
    *subjects("equalizer", ["scip", "mscd", "mccc_vc_nlms", "rls"], sps=2, update_every=24),
    *subjects("equalizer", ["scip"], update_every=32),
    *subjects("equalizer", ["nlms"], sps=3),
    *subjects("equalizer", ["cip", "nlms", "mccc_vc_rls"], feedback_taps=3),
    *subjects("adaptive_filter", SUPERVISED),
    *subjects("adaptive_filter", ["mccc_vc_nlms", "mccc_vc"], update_every=20),
    *subjects("adaptive_filter", ["mccc_vc_kalman"]),
    *subjects("adaptive_filter", ["mccc_vc_kalman"], num_taps=300, update_every=20),
]
ADAPTIVE = [*RULE_BLOCKS, *subjects("auto_equalizer"), *subjects("auto_equalizer", sps=2)]
EVERY_BLOCK = [*ADAPTIVE, *subjects("impulse_blanker"), *subjects("impulsive_noise")]
# Ports, locks and messages do not depend on the rule.
ONE_OF_EACH = [
    *subjects("equalizer", ["scip"], sps=2),
    *subjects("adaptive_filter", ["mccc_vc_nlms"]),
    *subjects("auto_equalizer"),
]


def each(some):
    return pytest.mark.parametrize("subject", some, ids=str)


def assert_taps_near(ours, before):
    assert np.linalg.norm(ours.taps() - before) < 0.1 * np.linalg.norm(before)


@each(EVERY_BLOCK)
@pytest.mark.parametrize("bad", [np.nan, -np.inf, 1e38])
def test_bad_samples_are_erased_and_counted(subject, bad):
    ours, inputs = subject.settled(1000)
    before = ours.taps() if subject in ADAPTIVE else None
    inputs[:, [100, 333]] = bad
    inputs[:, 500:560] = bad
    assert np.all(abs(np.asarray(ours.process(*inputs))) < 100)
    assert ours.erased_samples() == 62 * len(inputs)
    if subject in ADAPTIVE:
        assert_taps_near(ours, before)
    if subject.rule_name:
        assert ours.restarts() == 0


@each(RULE_BLOCKS)
def test_taps_do_not_move_under_erased_samples(subject):
    ours, inputs = subject.settled()
    inputs[-1] = np.nan
    ours.process(*inputs[:, :6])
    before = ours.taps()
    ours.process(*inputs)
    np.testing.assert_array_equal(ours.taps(), before)


@each(ADAPTIVE)
@pytest.mark.parametrize("level", [0, 1e-41])
def test_silence_keeps_the_taps(subject, level):
    ours, inputs = subject.settled()
    before, quality = ours.taps(), ours.mer()
    silence = (np.tile(inputs, 10).astype(complex) * level).real.astype(DTYPE[subject.kind])
    assert np.all(np.isfinite(output(ours, silence)))
    assert_taps_near(ours, before)
    assert not ours.locked()
    ours.process(*inputs)
    assert ours.mer() > quality - 3
    assert ours.locked()


@each(ADAPTIVE)
@pytest.mark.parametrize("level", [0, 1e-41])
def test_silence_at_the_start_does_no_harm(subject, level):
    ours, inputs = subject.make(), subject.inputs(SETTLED)
    ours.process(*np.full_like(inputs, level))
    assert not ours.locked()
    ours.process(*inputs)
    assert ours.mer() > subject.settled()[0].mer() - 3


@each([s for s in RULE_BLOCKS if "step_size" in rule(s.rule_name).parameters])
def test_too_large_a_step_restarts(subject):
    ours = subject.make(step_size=1e6 * subject.make().rule().step_size)
    for part in np.array_split(subject.inputs(3000), 97, axis=1):
        assert np.all(np.isfinite(output(ours, part)))
        assert np.all(np.isfinite(ours.taps()))
    assert ours.restarts() > 0
    ours.set_rule(rule(subject.rule_name))
    ours.set_taps(subject.make().taps())
    ours.process(*subject.inputs(2 * SETTLED))
    assert ours.locked()


def test_the_restart_warning_names_the_cause_once(capfd):
    ours = correntropy.equalizer_ff("4pam", correntropy.cma(1.0))
    for _ in range(5):
        ours.process(link("ff", 1000)[1])
    assert ours.restarts() > 5
    assert "".join(capfd.readouterr()).count("step_size is too large") == 1


def test_the_restart_warning_blames_no_step_that_was_not_given(capfd):
    ours = correntropy.equalizer_ff("4pam", correntropy.cma())
    ours.process(100 * link("ff", 1000)[1])
    assert ours.restarts() > 0
    warning = "".join(capfd.readouterr())
    assert "defaults do not suit the input's level" in warning
    assert "step_size" not in warning


def hostile(subject):
    """Input with impulses, bad samples and gaps."""
    inputs = subject.inputs(2600)
    inputs[:, 700::211] *= 9
    inputs[0, 1500], inputs[-1, 1900:1903] = np.nan, np.inf
    inputs[:, 1000:1100] = 0
    inputs[:, 2200:2202] = 0
    return inputs


def assert_split_changes_nothing(make, inputs, cuts):
    whole, parts = make(), make()
    expected = output(whole, inputs)
    got = np.concatenate([output(parts, part) for part in np.split(inputs, cuts, axis=1)])
    assert got.tobytes() == expected.tobytes()
    if hasattr(whole, "taps"):
        np.testing.assert_array_equal(parts.taps(), whole.taps())
        assert (parts.mer(), parts.restarts()) == (whole.mer(), whole.restarts())


@each(EVERY_BLOCK)
@settings(max_examples=8, derandomize=True, deadline=None)
@given(
    cuts=st.lists(st.integers(0, 2600), max_size=40).map(sorted),
    target=st.sampled_from(correntropy.simd_targets()),
)
def test_any_split_gives_the_same_bits(subject, cuts, target):
    with simd_target(target):
        assert_split_changes_nothing(subject.make, hostile(subject), cuts)


@each(EVERY_BLOCK)
def test_single_samples_give_the_same_bits(subject):
    assert_split_changes_nothing(subject.make, hostile(subject), range(650, 1600))


@each([s for s in RULE_BLOCKS if s.rule_name in ("cma", "lms", "nlms", "scip", "cip", "mccc_vc")])
def test_restarts_do_not_depend_on_the_split(subject):
    step_size = 1e4 * subject.make().rule().step_size
    assert_split_changes_nothing(
        lambda: subject.make(step_size=step_size), hostile(subject), range(0, 2600, 37)
    )


@each(EVERY_BLOCK)
def test_a_flowgraph_matches_process_and_moves_tags(subject):
    inputs, ours = hostile(subject), subject.make()
    marked = [0, 1, 96, 97, 98, 1000, 1001]
    sink = stream(ours, inputs, [tag(offset) for offset in marked], max_items=97)
    twin = subject.make()
    expected = [*output(twin, inputs), *(twin.flush() if hasattr(twin, "flush") else [])]
    np.testing.assert_array_equal(sink.data(), expected)
    moved = [(pmt.to_long(t.value), t.offset) for t in sink.tags() if str(t.key) == "mark"]
    assert sorted(moved) == [(offset, offset // subject.sps + ours.delay()) for offset in marked]


@each([s for s in ADAPTIVE if s.name != "adaptive_filter"])
def test_delay_is_that_of_the_main_path(subject):
    sent, x = link(subject.kind, 4000, sps=subject.sps)
    ours = subject.make()
    y = ours.process(x)
    assert abs(np.correlate(y[3000:], sent[3000:3400], "valid")).argmax() == ours.delay()


@each(EVERY_BLOCK)
def test_reset_gives_a_new_block(subject):
    ours, inputs = subject.make(), hostile(subject)
    first = output(ours, inputs[:, :-1])
    ours.reset()
    np.testing.assert_array_equal(output(ours, inputs[:, :-1]), first)


@each(ADAPTIVE)
def test_frozen_taps_stay_and_can_be_set(subject):
    ours, inputs = subject.settled()
    ours.freeze()
    ours.process(*inputs[:, :1200])
    held = ours.taps()
    level = decibels(output(ours, inputs))
    np.testing.assert_array_equal(ours.taps(), held)
    ours.set_taps(held / 1000)
    np.testing.assert_allclose(ours.taps(), held / 1000, rtol=1e-5, atol=1e-12)
    assert decibels(output(ours, inputs)[1000:]) < level - 10
    ours.set_taps(held)
    ours.freeze(False)
    ours.process(*inputs)
    assert not ours.frozen()
    assert np.any(ours.taps() != held)


@each(ADAPTIVE)
def test_refused_calls_change_nothing(subject):
    (ours, inputs), (untouched, _) = subject.settled(), subject.settled()
    for taps in ([1, 0], np.full(len(ours.taps()), np.nan), None, "taps"):
        with pytest.raises((ValueError, TypeError), match="taps"):
            ours.set_taps(taps)
    for samples in (None, "x", inputs[0].reshape(2, -1)):
        with pytest.raises((ValueError, TypeError), match="x must"):
            ours.process(samples, *inputs[1:])
    if subject.rule_name:
        with pytest.raises(TypeError, match="rule"):
            ours.set_rule(None)
    np.testing.assert_array_equal(output(ours, inputs), output(untouched, inputs))


class Running:
    """A block in a flowgraph that streams until the `with` ends."""

    def __init__(self, subject):
        self.block, self.status = subject.make(), blocks.message_debug()
        self.graph = gr.top_block()
        source = getattr(blocks, f"vector_source_{subject.kind[0]}")
        inputs = subject.inputs(20_000)
        for port, samples in enumerate(inputs):
            self.graph.connect(source(samples, True), (self.block, port))
        self.probe = getattr(blocks, f"probe_signal_{subject.kind[0]}")()
        self.graph.connect(self.block, self.probe)
        if hasattr(self.block, "status_interval"):
            self.block.set_status_interval(200_000)
            self.graph.msg_connect(self.block, "status", self.status, "store")

    def __enter__(self):
        self.graph.start()
        return self

    def __exit__(self, *exception):
        self.graph.stop()
        self.graph.wait()

    def send(self, message):
        message = message if isinstance(message, pmt.pmt_base) else pmt.to_pmt(message)
        self.block.to_basic_block()._post(pmt.intern("cmd"), message)

    def wait_for(self, condition):
        deadline = time.monotonic() + 60
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.002)

    def assert_streaming(self):
        made = self.block.nitems_written(0)
        self.wait_for(lambda: self.block.nitems_written(0) > made + 50_000)
        assert np.isfinite(self.probe.level())


MALFORMED = [
    pmt.PMT_T,
    pmt.intern("freeze"),
    pmt.cons(pmt.PMT_NIL, pmt.make_u8vector(3, 0)),
    pmt.cons(pmt.from_long(1), pmt.from_long(2)),
    {"freeze": "yes"},
    {"taps": [1.0]},
    {"taps": ["a", "b"]},
    {"step_size": -1.0},
    {"step_size": float("nan")},
    {"step_size": "fast"},
    {"status_interval": -5},
    {"no_such_setting": 1},
]


@each(ONE_OF_EACH)
def test_malformed_messages_are_logged_and_ignored(subject, capfd):
    with Running(subject) as running:
        for message in MALFORMED:
            running.send(message)
        running.send({"status_interval": 123_456})
        running.wait_for(lambda: running.block.status_interval() == 123_456)
        running.assert_streaming()
    assert not running.block.frozen()
    assert "".join(capfd.readouterr()).count("cmd ignored") >= len(MALFORMED)
    if subject.rule_name:
        assert running.block.rule() == subject.make().rule()


@each(ONE_OF_EACH)
def test_commands_apply_and_status_reports(subject):
    with Running(subject) as running:
        ours = running.block
        running.wait_for(lambda: running.status.num_messages() >= 2)
        status = pmt.to_python(running.status.get_message(1))
        assert status["offset"] == 400_000
        assert status["locked"]
        assert status["mer"] > 25
        assert len(status["taps"]) == len(ours.taps())

        taps = np.linspace(0.1, 0.5, len(ours.taps())).astype(DTYPE[subject.kind])
        running.send({"freeze": True})
        running.send({"taps": taps})
        running.wait_for(lambda: ours.frozen() and np.allclose(ours.taps(), taps))
        running.send({"reset": True})
        running.wait_for(lambda: not np.allclose(ours.taps(), taps))
        if subject.rule_name:
            assert status["kernel_width"] > 0
            running.send({"step_size": 0.00123})
            running.wait_for(lambda: ours.rule().step_size == 0.00123)


@pytest.mark.parametrize(
    "pack",
    [
        lambda taps: pmt.to_tuple(pmt.to_pmt(taps)),
        lambda taps: pmt.to_pmt([complex(tap) for tap in taps]),
        lambda taps: pmt.init_s32vector(len(taps), taps),
    ],
    ids=["tuple", "list", "integers"],
)
@each(ONE_OF_EACH[:1])
def test_taps_may_come_in_any_kind_of_list(subject, pack):
    with Running(subject) as running:
        running.block.freeze()
        taps = list(range(len(running.block.taps())))
        running.send(pmt.cons(pmt.intern("taps"), pack(taps)))
        running.wait_for(lambda: np.allclose(running.block.taps(), taps))


def disturbances(subject, running):
    ours = running.block
    if subject.name == "impulsive_noise":
        models = [correntropy.class_a(), correntropy.alpha_stable(), correntropy.mains_sparks()]
        return [ours.reset, ours.model, *[lambda model=m: ours.set_model(model) for m in models]]
    if subject.name == "impulse_blanker":
        return [ours.reset, ours.blanked_samples, lambda: ours.set_threshold(3)]
    taps = ours.taps()
    messages = [{"reset": True}, {"freeze": False}, {"taps": taps}, {"status_interval": 5000}]
    calls = [ours.reset, ours.taps, ours.mer, ours.locked, ours.freeze]
    calls += [lambda: ours.freeze(False), lambda: ours.set_taps(taps)]
    calls += [lambda message=m: running.send(message) for m in messages]
    if subject.rule_name:
        names = RULES if subject.name == "equalizer" else [*SUPERVISED, "mccc_vc_kalman"]
        calls += [ours.rule, ours.centre, ours.kernel_width]
        return calls + [lambda name=n: ours.set_rule(rule(name)) for n in names]
    return calls + [lambda on=on: ours.set_remove_impulses(on) for on in (False, True)]


@each([*ONE_OF_EACH, *subjects("impulse_blanker"), *subjects("impulsive_noise")])
def test_setters_and_messages_from_many_threads(subject):
    done = []

    def disturb(calls, seed):
        for index in np.random.default_rng(seed).integers(len(calls), size=300):
            calls[index]()
            time.sleep(0.0002)
        done.append(seed)

    with Running(subject) as running:
        calls = disturbances(subject, running)
        running.assert_streaming()
        threads = [threading.Thread(target=disturb, args=(calls, seed)) for seed in range(4)]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
        assert len(done) == len(threads)
        running.assert_streaming()
