"""Each checker judges each case as deviations.toml records, so that a change in either direction is noticed."""

import functools
import re
import tomllib

import pytest

import tftypes
from tests.static import checkers
from tests.static.checkers import CASES, deviations, verdicts
from tests.support import ROOT, need

KNOWN = tomllib.loads((CASES.parent / "deviations.toml").read_text())

PORTABLE = [path.stem.removesuffix("_cases") for path in sorted(CASES.glob("*.py")) if "pytype" not in path.name]
GROUPS = {
    **dict.fromkeys(["mypy", "basedpyright", "ty", "pyrefly"], PORTABLE),
    "pytype": ["core", "pytype", "pytype_names", "pytype_shapes"],
}
FAMILIES = ["Integer", "SignedInteger", "UnsignedInteger", "Floating", "Complex", "Inexact", "Real", "Number"]


def case_file(group):
    return CASES / f"{group}_cases.py"


@pytest.fixture(scope="module")
def family_cases():
    """Every dtype passed as every family, with the running code's verdict."""
    dtypes = [name for name in tftypes._types.dtypes.__dict__ if name in tftypes.__all__]
    dtypes = [name for name in dtypes if name not in {*FAMILIES, "DType", "DTypeLike"}]
    assert len(dtypes) > 30
    lines = ["from typing import Any", "import tftypes as t"]
    lines += [f"def take_{family}(x: t.Tensor[t.{family}, Any]) -> object: ..." for family in FAMILIES]
    for name in dtypes:
        lines.append(f"def give_{name}(x: t.Tensor[t.{name}, Any]) -> None:")
        for family in FAMILIES:
            fits = isinstance(tftypes.as_dtype(getattr(tftypes, name)), getattr(tftypes, family))
            lines.append(f"    take_{family}(x)  # {'ok' if fits else 'err'} {name} as {family}")
    path = checkers.CACHE / "family_cases.py"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n".join(lines) + "\n")
    return path


@pytest.fixture(scope="module")
def reports(family_cases):
    @functools.cache
    def run(checker):
        need(checker)
        if checker != "pytype":
            checkers.need_frameworks()
        return getattr(checkers, checker)([family_cases, *map(case_file, GROUPS[checker])])

    return run


@pytest.mark.parametrize(("checker", "group"), [(checker, group) for checker in GROUPS for group in GROUPS[checker]])
def test_cases(reports, checker, group):
    found = deviations(case_file(group), reports(checker))
    assert set(found) == set(KNOWN[checker].get(group, [])), "".join(found.values())


def test_pytype_run_directly_reads_the_stubs():
    need("pytype")
    flags = ["--pythonpath", f"{ROOT / 'stubs'}:{CASES}", "--disable", "invalid-annotation"]
    cases, output = case_file("pytype"), checkers.CACHE / "pytype-alone"
    done = checkers.run_module("pytype.tools.analyze_project.main", *flags, "--output", output, cases)
    reports = re.findall(r"^(.+?):(\d+):\d+: .*error.*: (.*)", done.stdout, re.MULTILINE)
    assert deviations(cases, reports) == {}, done.stdout + done.stderr


def test_pytype_compares_shapes_across_modules(tmp_path):
    """It reads another module through a stub that it has printed, by other code than it uses within one."""
    need("pytype")
    library, calls = case_file("pytype_shapes").read_text().split("def t(")
    (tmp_path / "library.py").write_text(library)
    imports = "from typing import Any\nimport tftypes\nfrom tftypes import *\nfrom library import *\n"
    (tmp_path / "calls.py").write_text(f"{imports}def t({calls}")
    assert deviations(tmp_path / "calls.py", checkers.pytype([tmp_path / "calls.py"])) == {}


@pytest.mark.parametrize("checker", GROUPS)
def test_dtype_families_are_those_of_the_running_code(reports, family_cases, checker):
    assert deviations(family_cases, reports(checker)) == {}


@pytest.mark.parametrize("checker", GROUPS)
def test_every_file_shows_an_error_that_the_checker_finds(checker):
    """A misconfigured checker reports success, and no list of deviations may excuse that."""
    assert KNOWN[checker].keys() <= set(GROUPS[checker])
    for group in GROUPS[checker]:
        errors = {f"miss: {name}" for verdict, name in verdicts(case_file(group)).values() if verdict == "err"}
        assert errors - set(KNOWN[checker].get(group, [])), group
