"""The type stub describes the compiled module: the same names, arguments and defaults."""

import ast
import re
from pathlib import Path

import pytest
from gnuradio.correntropy import _native

STUB = ast.parse(Path(_native.__file__).with_name("_native.pyi").read_text())
DEFINED = {node.name: node for node in STUB.body if hasattr(node, "name")}


def public(names):
    return {name for name in names if not name.startswith("_")}


def stub_members(name):
    """A stub class's methods, with those of its bases in the stub."""
    node, members = DEFINED[name], {}
    for base in node.bases:
        base_name = ast.unparse(base).split("[")[0]
        members |= stub_members(base_name) if base_name in DEFINED else {}
    return members | {each.name: each for each in node.body if isinstance(each, ast.FunctionDef)}


def stub_arguments(node):
    arguments = [each.arg for each in node.args.args]
    required = len(arguments) - len(node.args.defaults)
    keywords = zip(node.args.kwonlyargs, node.args.kw_defaults, strict=True)
    return [(name, index >= required) for index, name in enumerate(arguments)] + [
        (each.arg, default is not None) for each, default in keywords
    ]


def real_arguments(function):
    """(name, has a default) for each argument in the signature that pybind11 writes."""
    signature = function.__doc__.splitlines()[0]
    parts = re.split(r"(?:^\w+\(|, )(\w+): ", signature)[1:]
    return [(name, " = " in rest) for name, rest in zip(parts[::2], parts[1::2], strict=True)]


def test_the_same_names():
    variables = {node.target.id for node in STUB.body if isinstance(node, ast.AnnAssign)}
    assert public({*DEFINED, *variables}) == public(dir(_native))


@pytest.mark.parametrize("name", sorted(public(DEFINED)))
def test_the_same_arguments_and_a_docstring(name):
    real = getattr(_native, name)
    if isinstance(DEFINED[name], ast.FunctionDef):
        pairs = [(DEFINED[name], real)]
    else:
        members = stub_members(name)
        assert real.__doc__
        assert public(members) == public(vars(real))
        pairs = [
            (node, getattr(real, member))
            for member, node in members.items()
            if (member == "__init__" or member in public(members))
            and callable(getattr(real, member))
        ]
    for node, function in pairs:
        assert stub_arguments(node) == real_arguments(function), node.name
        assert node.name == "__init__" or function.__doc__.strip().count("\n"), node.name
