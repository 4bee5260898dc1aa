"""The GRC definitions make working blocks for every choice, and refuse bad values."""

import inspect
import itertools
import re
import types
from pathlib import Path

import pytest
from gnuradio import blocks, correntropy, gr
from gnuradio.grc.core.platform import Platform
from signals import NOISE_MODELS

FOLDER = Path(__file__).parents[1] / "grc"
STREAM_BLOCKS = sorted(
    {path.name.split(".")[0] for path in FOLDER.glob("*.yml")} - {"correntropy_status_display"}
)


@pytest.fixture(scope="module")
def platform():
    settings = {"version": gr.version(), "prefs": gr.prefs()}
    if "install_prefix" in inspect.signature(Platform.Config).parameters:  # Not in 3.10.5.
        settings["install_prefix"] = gr.prefix()
    platform = Platform(**settings)
    platform.build_library()
    return platform


def place(platform, key, **values):
    flowgraph = platform.make_flow_graph()
    block = flowgraph.new_block(key)
    for name, value in {"id": "block", **values}.items():
        if name in block.params:
            block.params[name].set_value(str(value))
    flowgraph.rewrite()
    flowgraph.validate()
    return block


def complaints(block):
    return [text for element, text in block.iter_error_messages() if not element.is_port]


def build(block):
    """Run the code that GRC generates for a block, callbacks included."""
    scope = {"self": types.SimpleNamespace()}
    exec(block.templates.render("imports"), scope)
    make = "\n".join(line.strip() for line in block.templates.render("make").splitlines())
    exec("\n".join([f"self.block = {make}", *block.get_callbacks()]), scope)
    return scope["self"].block


@pytest.mark.parametrize("key", STREAM_BLOCKS)
def test_every_choice_builds(platform, key):
    parameters = place(platform, key).params
    selectors = [name for name in ("type", "rule", "model") if name in parameters]
    for choices in itertools.product(*(parameters[name].options for name in selectors)):
        block = place(
            platform,
            key,
            constellation='"4pam"',
            frequency=12_000,
            **dict(zip(selectors, choices, strict=True)),
        )
        assert complaints(block) == []
        suffix = choices[0] if choices else "cc"
        assert type(build(block)).__name__ == f"{key.removeprefix('correntropy_')}_{suffix}"


@pytest.mark.parametrize("key", STREAM_BLOCKS)
def test_defaults_build_and_have_help(platform, key):
    block = place(platform, key)
    assert complaints(block) == []
    assert build(block).to_basic_block()
    assert block.category == ["Correntropy"]
    assert block.documentation[""]


@pytest.mark.parametrize("name", correntropy.rule_names())
def test_just_the_chosen_rules_parameters_show_and_arrive(platform, name):
    values = {"step_size": 0.01, "kernel_width": 0.5, "width_step": 0.02, "window": 30}
    values |= {"lags": 4, "risk": 2, "forgetting": 0.99, "tracking": 0.5, "centre": '"mean"'}
    rule = getattr(correntropy, name)()
    keys = ["correntropy_equalizer"] * rule.equalizes
    for key in keys + ["correntropy_adaptive_filter"] * (not rule.blind):
        block = place(platform, key, rule=name, **values)
        shown = {each for each in values.keys() & block.params if block.params[each].hide != "all"}
        assert shown == set(rule.parameters)
        assert build(block).rule().parameters == {each: eval(str(values[each])) for each in shown}


@pytest.mark.parametrize(
    ("key", "values", "cause"),
    [
        ("equalizer", {"num_taps": 0}, "num_taps"),
        ("equalizer", {"step_size": -1}, "step_size"),
        ("equalizer", {"rule": "cma", "feedback_taps": 2}, "feedback_taps"),
        ("equalizer", {"rule": "rls", "num_taps": 500, "feedback_taps": 20}, "512"),
        ("equalizer", {"training_tag": "corr_est"}, "training"),
        ("equalizer", {"status_interval": -1}, "status_interval"),
        ("adaptive_filter", {"num_taps": 16385}, "num_taps"),
        ("adaptive_filter", {"references": 9}, "references"),
        ("adaptive_filter", {"tracking": 2}, "tracking"),
        ("adaptive_filter", {"rule": "rls", "num_taps": 300, "references": 2}, "512"),
        ("auto_equalizer", {"constellation": '"qam16"'}, "the names are bpsk"),
        ("auto_equalizer", {"constellation": "[1, 1]"}, "2 different points"),
        ("auto_equalizer", {"training_tag": "corr_est"}, "training"),
        ("auto_equalizer", {"type": "ff"}, "must be real on a float block"),
        ("adaptive_filter", {"rule": "rls", "num_taps": 513}, "512"),
        ("adaptive_filter", {"rule": "mccc_vc", "window": 2.5}, "window"),
        ("auto_receiver", {"symbol_rate": 48_000}, "sample_rate / symbol_rate"),
        ("auto_receiver", {"type": "fc"}, "the size of frequency"),
        ("auto_receiver", {"type": "ff"}, "must be real"),
        ("radio_channel", {"delays": "[0, 1]"}, "gains must hold 2"),
        ("impulse_blanker", {"threshold": '"high"'}, "threshold"),
        ("impulsive_noise", {"impulse_rate": 2}, "impulse_rate"),
        ("isi_channel", {"taps": '"multipath"'}, "must be real on a float block"),
        ("isi_channel", {"taps": '"h3"'}, "proakis_a"),
        ("link_meter", {"constellation": "[1j, -1j]"}, "must be real on a float block"),
        ("symbol_source", {"constellation": '"qam16"'}, "the names are bpsk"),
    ],
)
def test_what_a_block_refuses_is_refused_in_its_words(platform, key, values, cause):
    block = place(platform, f"correntropy_{key}", **values)
    with pytest.raises((TypeError, ValueError), match=cause) as refusal:
        build(block)
    assert complaints(block) == [str(refusal.value)]


@pytest.mark.parametrize("key", ["auto_equalizer", "equalizer", "impulse_blanker", "isi_channel"])
@pytest.mark.parametrize(
    ("values", "tag", "is_packet"),
    [
        ({}, "packet_len", True),
        ({"length_tag": "burst"}, "burst", True),
        ({"length_tag": ""}, "packet_len", False),
    ],
)
def test_the_length_tag_arrives(platform, key, values, tag, is_packet):
    ours = build(place(platform, f"correntropy_{key}", type="cc", **values))
    top, sink = gr.top_block(), blocks.vector_sink_c()
    packets = blocks.stream_to_tagged_stream(gr.sizeof_gr_complex, 1, 100, tag)
    top.connect(blocks.vector_source_c([1] * 100), packets, ours, sink)
    top.run()
    assert len(sink.data()) == 100 + (0 if is_packet else ours.delay())


@pytest.mark.parametrize("name", correntropy.rule_names())
def test_untouched_fields_leave_every_parameter_to_the_block(platform, name):
    rule = getattr(correntropy, name)()
    block = place(
        platform, f"correntropy_{'equalizer' if rule.blind else 'adaptive_filter'}", rule=name
    )
    call = re.search(r"rule=(.*\)),\n", block.templates.render("make"))[1]
    assert eval(call) == rule


@pytest.mark.parametrize("key", ["equalizer", "adaptive_filter"])
def test_the_default_rule_is_the_blocks_own(platform, key):
    block = place(platform, f"correntropy_{key}")
    plain = getattr(correntropy, f"{key}_cc")("qpsk" if key == "equalizer" else 16)
    assert build(block).rule() == plain.rule()


@pytest.mark.parametrize("name", NOISE_MODELS)
def test_a_noise_models_fields_start_at_its_defaults(platform, name):
    block = place(platform, "correntropy_impulsive_noise", model=name)
    assert build(block).model() == getattr(correntropy, name)()


def test_each_reference_has_a_port_before_the_desired_signals(platform):
    block = place(platform, "correntropy_adaptive_filter", references=2)
    ports = [(port.key, port.name) for port in block.sinks if port.domain == "stream"]
    assert ports == [("0", "x0"), ("1", "x1"), ("2", "d")]
    assert build(block).references() == 2


def test_a_value_that_cannot_be_evaluated_is_reported_once(platform):
    (complaint,) = complaints(place(platform, "correntropy_equalizer", step_size="undefined"))
    assert "'undefined' is not defined" in complaint


def test_values_may_come_from_variables(platform):
    for taps, count in (512, 0), (513, 1):
        block = place(platform, "correntropy_equalizer", rule="rls", num_taps="taps")
        variable = block.parent.new_block("variable")
        variable.params["id"].set_value("taps")
        variable.params["value"].set_value(taps)
        block.parent.rewrite()
        block.parent.validate()
        assert len(complaints(block)) == count


def test_tap_error_needs_the_true_taps(platform):
    block = place(platform, "correntropy_status_display", figure="tap_error")
    assert "len(reference) > 0" in " ".join(complaints(block))


@pytest.mark.parametrize("word", ["scip", "cip", "cma", "mscd", "mccc"])
def test_a_search_for_a_rule_finds_the_equalizer(platform, word):
    assert word in re.findall(r"\w+", platform.blocks["correntropy_equalizer"].label.lower())
