"""The case files, the examples and their planted bugs."""

import ast
import re
import runpy
import tomllib

import pytest

from tests.examples.planted_bugs import BUGS, FRAMEWORKS
from tests.mypy.running import CASES, errors_of, of_file, static_cases
from tests.static.checkers import deviations, verdicts

# Lines that the checkers' shared cases allow because no stub can see the bug, and that do fail when they run.
REAL_BUGS = {"axes": {"false: return Add"}, "program": {"false: result to numpy", "false: chains"}} | {
    name: {"false: builtins"} for name in ("numpy", "jax", "torch", "tensorflow")
}


def triples(reports):
    return [(report.file, report.line, report.message) for report in reports if report.is_error]


@pytest.mark.parametrize("name", [path.name for path in sorted(CASES.glob("*.py"))])
def test_cases(checked_files, name):
    """`# err` marks an error, with its text if that starts like a message. `# is` gives what `reveal_shape` shows."""
    path = checked_files.folder / f"case_{name}"
    reports = of_file(checked_files.reports, path.name)
    assert deviations(path, triples(reports)) == {}
    for line, (verdict, text) in verdicts(path).items():
        if verdict == "err" and text.startswith(('"', "axis ", "the ")):
            assert [report.message for report in reports if report.line == line and report.is_error] == [text]
    lines = enumerate(path.read_text().splitlines(), 1)
    expected = {number: line.partition("  # is ")[2] for number, line in lines if "  # is " in line}
    assert {report.line: report.revealed for report in reports if report.revealed} == expected


@pytest.mark.parametrize("framework", ["numpy", "torch", "jax", "tensorflow", "idioms", "conditions"])
def test_the_realistic_programs_really_run(framework, tf, keras, torch, jax):
    runpy.run_path(str(CASES / f"real_{framework}.py"))["main"]()


@pytest.mark.parametrize("path", static_cases(), ids=lambda path: path.stem)
def test_the_plugin_adds_no_false_error_and_loses_no_true_one(checked_files, path):
    group = path.stem.removesuffix("_cases")
    known = tomllib.loads((path.parent.parent / "deviations.toml").read_text())["mypy"].get(group, [])
    found = deviations(path, triples(checked_files.reports))
    assert {name: text for name, text in found.items() if name not in {*known, *REAL_BUGS.get(group, ())}} == {}


def test_the_attention_example_passes(checked_files):
    assert of_file(checked_files.reports, "attention.py") == []


@pytest.mark.parametrize("framework", FRAMEWORKS)
def test_a_transformer_passes_with_every_shape_known(checked_files, framework):
    assert errors_of(checked_files.reports, f"{framework}_model.py") == []
    shown = [
        report.revealed for report in of_file(checked_files.reports, f"{framework}_revealed.py") if report.revealed
    ]
    assert len(shown) >= 12
    assert [shape for shape in shown if not re.fullmatch(r"[\w?]+\[[\w*, ]*\]", shape)] == []


@pytest.mark.parametrize(("framework", "number"), [(name, n) for name in FRAMEWORKS for n in range(len(BUGS[name]))])
def test_a_planted_bug_is_found_in_its_own_function(checked_files, framework, number):
    name = f"{framework}_bug_{number}.py"
    tree = ast.parse((checked_files.folder / name).read_text())
    (home,) = [node for node in tree.body if getattr(node, "name", "") == BUGS[framework][number].function]
    found = [report for report in errors_of(checked_files.reports, name) if report.code == "tensor-shape"]
    assert found
    assert all(home.lineno <= report.line <= home.end_lineno for report in found)
