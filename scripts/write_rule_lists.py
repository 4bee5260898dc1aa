"""Write each list of rules outside the C++ from the rules' own declarations."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from gnuradio import correntropy

ROOT = Path(__file__).parents[1]
RULES = [getattr(correntropy, name)() for name in correntropy.rule_names()]

_BETWEEN_MARKERS = re.compile(r"(Written by scripts/update-rules[^\n]*\n).*?([^\n]*End of)", re.S)


def stub() -> Iterator[str]:
    """Yield each rule's function, with its types."""
    for rule in RULES:
        yield f"def {rule.name}("
        for each in rule._declarations:
            kind = "int" if each["whole"] else "float"
            kind = f"Literal[{', '.join(quoted_choices(each))}]" if each["choices"] else kind
            yield f"    {each['name']}: {kind} | None = None,"
        yield ") -> rule: ..."
    yield ""


def quoted_choices(parameter: dict[str, Any]) -> list[str]:
    """Return a parameter's choices as Python writes them."""
    return [f'"{choice}"' for choice in parameter["choices"]]


def grc_fields(rules: list[Any], default: str) -> Iterator[str]:
    """Yield a menu of the rules, and a field for each parameter that any of them has."""
    yield from ["-   id: rule", "    label: Rule", "    dtype: enum", f"    default: {default}"]
    yield f"    options: [{', '.join(rule.name for rule in rules)}]"
    labels = [rule.label + " (blind)" * rule.blind for rule in rules]
    yield f"    option_labels: [{', '.join(labels)}]"
    yield from ["    option_attributes:", "        fields:"]
    yield from (f"        - {' '.join(rule.parameters)}" for rule in rules)
    for name, each in {each["name"]: each for rule in rules for each in rule._declarations}.items():
        yield f"-   id: {name}"
        yield f"    label: {name.replace('_', ' ').title()}"
        yield f"    dtype: {'enum' if each['choices'] else 'raw'}"
        yield "    default: 'None'"
        yield f"    options: {['None', *quoted_choices(each)]}"
        yield f"    option_labels: [{', '.join(['Automatic', *map(str.title, each['choices'])])}]"
        yield f"    hide: ${{ 'none' if '{name}' in rule.fields.split() else 'all' }}"


def manual_table() -> Iterator[str]:
    """Yield a Markdown table of every parameter."""
    yield from ["", "| Rule | Parameter | Allowed | If left out |", "|---|---|---|---|"]
    for rule in RULES:
        for index, each in enumerate(rule._declarations):
            allowed = ", ".join(quoted_choices(each)) or f"{each['low']:g} to {each['high']:g}"
            name = f"`{rule.name}` " if index == 0 else ""
            yield f"| {name}| `{each['name']}` | {allowed} | {each['if_empty']} |"
    yield ""


def command_choices(rules: list[Any]) -> Iterator[str]:
    """Yield a tuple of the rules' names."""
    yield from ["RULES = (", *(f'    "{rule.name}",' for rule in rules), ")"]


def wanted_files() -> Iterator[tuple[Path, str]]:
    """Yield each file that lists rules, with the text that it should have."""
    equalizing = [rule for rule in RULES if rule.equalizes]
    supervised = [rule for rule in RULES if not rule.blind]
    lists = {
        "python/correntropy/_native.pyi": stub(),
        "python/gr_correntropy/choices.py": command_choices(equalizing),
        "grc/correntropy_equalizer.block.yml": grc_fields(equalizing, "scip"),
        "grc/correntropy_adaptive_filter.block.yml": grc_fields(supervised, "mccc_vc_kalman"),
        "docs/reference.md": manual_table(),
    }
    for name, lines in lists.items():
        text = (ROOT / name).read_text()
        found = _BETWEEN_MARKERS.search(text)
        if found is None:
            raise ValueError(f"{name} has lost the comments around its list of rules")
        yield ROOT / name, text[: found.end(1)] + "\n".join([*lines, text[found.start(2) :]])


if __name__ == "__main__":
    for path, wanted in wanted_files():
        if path.read_text() != wanted:
            path.write_text(wanted)
            print(f"Updated {path.relative_to(ROOT)}")
