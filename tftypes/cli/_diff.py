"""`tftypes diff`: what changed between two models or files of weights, and whether it breaks the old one's callers."""

import argparse
import math
from typing import TYPE_CHECKING, Any

from tftypes._formats import ModelFile, open_model
from tftypes._formats.diff.comparison import Comparison, compare, damage_alone
from tftypes._progress import progress
from tftypes._text import counted
from tftypes._types.errors import Error
from tftypes.cli._output import json_number, print_json, print_line, print_table
from tftypes.cli._targets import FORMATS, error_bound, refuse_idle_tags

if TYPE_CHECKING:
    from tftypes._formats.diff.values import ValueChange
    from tftypes._trials.outputs import Outcome

_MAX_SIZES_LISTED = 20
_INDENT = 10


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("old", metavar="OLD", help=f"what is in use now: {FORMATS}")
    add("new", metavar="NEW", help="what is to replace it, in any of those formats")
    add("--tags", help="compare only the graph with these tags, such as serve,gpu")
    add(
        "--interfaces", action="store_true", help="compare only how they are called, or the names and shapes of weights"
    )
    add("--samples", metavar="FILE", help="run both on these inputs: a .npy file, or a .npz by name")
    add("--max-error", type=error_bound, metavar="E", help="fail if an output is further off than this on a sample")
    add("--outputs", action="store_true", help="compare only what they give for the samples, as after quantising")
    add("--signature", metavar="KEY", help="the signature to run, if not serving_default or the only one")
    add("--json", action="store_true", help="print the report as JSON")


def run(arguments: argparse.Namespace) -> int:
    _refuse_contradictions(arguments)
    old, new = (open_model(path, arguments.tags) for path in (arguments.old, arguments.new))
    refuse_idle_tags(arguments.tags, old, new)
    with progress("Verifying") as update:
        if arguments.outputs:
            found = damage_alone(new, update)
        else:
            found = compare(old, new, interfaces_only=arguments.interfaces, progress=update)
    outcome = None if arguments.samples is None or found.is_damaged else _tried(old, new, arguments, found)
    found.changes.sort(key=lambda change: not change.is_breaking)
    breaks = any(change.is_breaking for change in found.changes)
    if found.may_change_outputs and outcome is None and not (breaks or found.gaps):
        found.notes.append("the outputs may differ: --samples measures by how much")
    if arguments.json:
        print_json({"old": str(old.location), "new": str(new.location), "breaking": breaks} | _report(found, outcome))
    else:
        _print(found, outcome, arguments.interfaces)
    if found.gaps and not breaks:
        remedy = "; --samples would tell" if outcome is None and all(gap.do_samples_tell for gap in found.gaps) else ""
        raise Error(f"a caller could break on what was not compared{remedy}")
    return 1 if breaks else 0


def _refuse_contradictions(arguments: argparse.Namespace) -> None:
    given = {"--max-error": arguments.max_error is not None, "--outputs": arguments.outputs}
    for flag, is_given in (given | {"--signature": arguments.signature is not None}).items():
        if is_given and arguments.samples is None:
            raise Error(f"{flag} needs --samples")
    if arguments.interfaces and arguments.samples is not None:
        raise Error("--interfaces runs nothing, so it does not go with --samples")


def _tried(old: ModelFile, new: ModelFile, arguments: argparse.Namespace, found: Comparison) -> "Outcome":
    """Run both, and add what that shows to what was found."""
    from tftypes._trials.outputs import Trial

    with progress("Running") as update:
        outcome = Trial(old, new, arguments.samples, arguments.signature).run(arguments.max_error, update)
    if outcome.errors and not outcome.changes and any(change.is_breaking for change in found.changes):
        found.notes.append("with --outputs, only what they give for the samples would count")
    if arguments.max_error is None and any(one.largest for one in outcome.errors):
        found.notes.append("without --max-error, no error of an output fails the command")
    found.changes += [change for change in outcome.changes if change not in found.changes]
    found.gaps = [gap for gap in found.gaps if not gap.do_samples_tell] + outcome.gaps
    return outcome


def _report(found: Comparison, outcome: "Outcome | None") -> dict[str, Any]:
    changes = [{"breaking": one.is_breaking, "place": one.place, "change": one.message} for one in found.changes]
    values = [
        {"tensor": one.tensor, "max_change": json_number(one.largest), "relative_change": json_number(one.relative)}
        for one in found.values
    ]
    outputs = [
        {
            "output": one.name,
            "max_error": json_number(one.largest),
            "mean_error": json_number(one.mean),
            "top_class_agreement": one.agreement,
        }
        for one in (outcome.errors if outcome else ())
    ]
    more: dict[str, Any] = {"values": values, "samples": outcome and outcome.count, "outputs": outputs}
    more |= {"not_compared": [gap.message for gap in found.gaps], "notes": found.notes}
    return {"changes": changes} | {key: value for key, value in more.items() if value}


def _print(found: Comparison, outcome: "Outcome | None", interfaces_only: bool) -> None:
    for change in found.changes:
        word, style = ("breaking", "red") if change.is_breaking else ("    safe", None)
        print_line(f"{word}  {change.place}: {change.message}", style)
        if change.place == "values" and found.values:
            _print_sizes(found.values)
    errors = outcome.errors if outcome else []
    if outcome and errors:
        print_line(f"     ran  {counted(outcome.count, 'sample')}")
        rows = [(one.name, f"{one.largest:.3g}", f"{one.mean:.3g}", _share(one.agreement)) for one in errors]
        print_table(["output", "largest error", "mean error", "same top class"], rows, right=(1, 2, 3), indent=_INDENT)
    for gap in found.gaps:
        print_line(f" unknown  {gap.message}", "yellow")
    for note in found.notes:
        print_line(f"    note  {note}", "yellow")
    breaking, moved = sum(one.is_breaking for one in found.changes), sum(one.largest > 0 for one in errors)
    parts = [f"{counted(len(found.changes), 'change')}, {breaking:,} breaking"] * bool(found.changes)
    parts += [f"{moved:,} of {counted(len(errors), 'output')} changed"] * bool(moved)
    is_partial = found.gaps or (found.is_across_formats and outcome is None)
    where = " in what could be compared" if is_partial else " in the interfaces" if interfaces_only else ""
    print_line("; ".join(parts) or f"no changes found{where}", "bold")


def _print_sizes(values: "list[ValueChange]") -> None:
    rows = [
        (one.tensor, "-" if one.largest is None else f"{one.largest:.3g}", _percent(one.relative))
        for one in values[:_MAX_SIZES_LISTED]
    ]
    print_table(["tensor", "largest change", "of its norm"], rows, right=(1, 2), indent=_INDENT)
    if len(values) > _MAX_SIZES_LISTED:
        print_line(f"{' ' * _INDENT}and {len(values) - _MAX_SIZES_LISTED:,} smaller, which --json lists")


def _percent(ratio: float | None) -> str:
    return "-" if ratio is None else f"{ratio:,.0%}" if 1 <= ratio < 1e6 else f"{100 * ratio:.3g}%"


def _share(share: float | None) -> str:
    """Rounded down, so that 100% means all."""
    return "-" if share is None else f"{math.floor(round(share * 1000, 6)) / 10:g}%"
