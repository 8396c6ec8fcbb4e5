"""Writes the reference pages that come from the code: `python -m tests.docs.generate`."""

import argparse
import importlib
import operator

import griffe

from tests.static.checkers import verdicts
from tests.static.test_cases import GROUPS, KNOWN, case_file
from tests.support import ROOT
from tftypes import cli, lite
from tftypes._analysis.findings import CODES
from tftypes.lite._planning.engines import _TOCO_ONLY
from tftypes.lite._planning.rules import _REFUSED

REFERENCE = ROOT / "docs" / "reference"
COMMAND = "python -m tests.docs.generate"

API = {
    "tftypes": ["tftypes", "tftypes.axes"],
    "frameworks": [f"tftypes.{name}" for name in ("numpy", "jax", "torch", "tensorflow")],
    **{
        name: [f"tftypes.{name}"]
        for name in ("strategies", "sharding", "checkpoint", "objectgraph", "savedmodel", "pipeline", "runners", "lite")
    },
}
MESSAGES = ("ModelFlags", "InputArray", "ArraysExtraInfo.Entry", "ModelCheck", "RnnState", "TocoFlags")
# The converter tests for these outside its tables. tests/lite holds each fate on the page to what really happens.
_TOCO_FACTS = ("ArraysExtraInfo.Entry.data_type", "ArraysExtraInfo.Entry.shape")
_FROM_THE_SOURCE = {"saved_model_dir": "unless it is the source", "saved_model_version": "unless it is 1"}
_FATES = [
    ("applied", "It takes effect, through tftypes or through the engine."),
    ("toco", "Only the original engine reads it, so it selects that engine."),
    ("passed", "It goes to the `mlir` engine unchecked, with a note. Set it with `replace`, or in a file."),
    ("refused", "It cannot be honoured, unless it is at its default."),
]


def page(title, source, *parts):
    return "\n\n".join([f"# {title}", f"Generated from {source} by `{COMMAND}`.", *parts]) + "\n"


def table(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(str(cell).replace("|", "\\|") for cell in line) + " |" for line in lines)


def api_page(name, modules):
    parts = [f"::: {module}\n    options:\n      show_root_heading: {len(modules) > 1}" for module in modules]
    title = modules[0] if modules[0].endswith(name) else name.capitalize()
    return page(title, "the docstrings, which `make docs` and `help()` show,", *parts)


def commands_page():
    parts = []
    for name in cli._COMMANDS:
        [commands] = [one for one in cli._parser(name)._actions if isinstance(one, argparse._SubParsersAction)]
        parser = commands.choices[name]
        parts += [f"## {name}", f"`tftypes {name}`: {parser.description}."]
        for group in parser._action_groups:
            actions = [one for one in group._group_actions if one.help != argparse.SUPPRESS and one.dest != "help"]
            if actions:
                parts.append(table([group.title.capitalize(), "Meaning"], map(_option_row, actions)))
        parts += [parser.epilog] if parser.epilog else []
        if name == "shapes":
            parts.append(table(["Code", "Severity", "Reports"], [(f"`{code}`", *row) for code, row in CODES.items()]))
    return page("Commands", "their parsers", *parts)


def _option_row(action):
    value = action.metavar or ("{" + ",".join(action.choices) + "}" if action.choices else action.dest.upper())
    value = {0: "", "?": f"[{value}]", "*": f"[{value} ...]", "+": f"{value} ...", "...": "..."}.get(
        action.nargs, value
    )
    if not action.option_strings and action.nargs == argparse.REMAINDER:
        value = f"{action.metavar or action.dest.upper()} ..."
    return f"`{' '.join(filter(None, [', '.join(action.option_strings), value]))}`", action.help % vars(action)


def flags_page():
    parts = [table(["Fate", "Meaning"], _FATES)]
    for name in MESSAGES:
        kind = operator.attrgetter(name)(lite)
        summary, *sections = griffe.Docstring(kind.__doc__).parse("google")
        meanings = {one.name: " ".join(one.description.split()) for section in sections for one in section.value}
        rows = [(f"`{one.name}`", *_fate(name, one.name, meanings)) for one in kind._kind.DESCRIPTOR.fields]
        parts += [f"## {name}", summary.value, table(["Flag", "Fate", "Meaning"], rows)]
    return page("The converter's flags", "their definitions", *parts)


def _fate(message, flag, meanings):
    if why := (_REFUSED | _FROM_THE_SOURCE).get(flag):
        return "refused", f"{meanings.get(flag, '')} {why[0].upper()}{why[1:]}.".strip()
    if flag not in meanings:
        return "passed", ""
    is_for_toco = flag in _TOCO_ONLY or message == "RnnState" or f"{message}.{flag}" in _TOCO_FACTS
    return "toco" if is_for_toco else "applied", meanings[flag]


def scores_page():
    groups = dict.fromkeys(group for listed in GROUPS.values() for group in listed)
    pins = dict(line.split(";")[0].strip().split("==") for line in _requirements() if "==" in line)
    parts = [
        "Each case is a line that is correct or has one bug. The table counts those that each checker judges rightly,\n"
        "with its false errors in brackets, and `pytest tests/static` fails on a changed verdict. mypy is strict but\n"
        "for `warn_return_any`, without the plugin; basedpyright is in standard mode; pytype is under `tftypes check`.",
        table(["Group", "Cases", *(f"{checker} {pins[checker]}" for checker in GROUPS)], map(_score_row, groups)),
    ]
    for checker in GROUPS:
        rows = [(f"`{group}`", *case.split(": ", 1)) for group, cases in KNOWN[checker].items() for case in cases]
        if rows:
            rows = [
                (group, {"false": "false error", "miss": "missed bug"}[kind], f"`{case}`") for group, kind, case in rows
            ]
            parts += [f"## What {checker} gets wrong", table(["Group", "Fault", "Case"], rows)]
    return page("Scores of the type checkers", "the cases and the recorded verdicts in `tests/static`", *parts)


def _requirements():
    return [line for line in (ROOT / "requirements.txt").read_text().splitlines() if not line.startswith("#")]


def _score_row(group):
    total = len(verdicts(case_file(group)))
    row = [f"`{group}`", total]
    for checker, groups in GROUPS.items():
        wrong = KNOWN[checker].get(group, [])
        false = sum(name.startswith("false") for name in wrong)
        row.append(f"{total - len(wrong)}{f' ({false})' if false else ''}" if group in groups else "")
    return row


def public_names():
    """For each page of the API, the full names that it must show."""
    return {
        name: [f"{module}.{member}" for module in modules for member in importlib.import_module(module).__all__]
        for name, modules in API.items()
    }


def pages():
    return {
        REFERENCE / "commands.md": commands_page(),
        REFERENCE / "lite-flags.md": flags_page(),
        REFERENCE / "scores.md": scores_page(),
        **{REFERENCE / "api" / f"{name}.md": api_page(name, modules) for name, modules in API.items()},
    }


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text)
