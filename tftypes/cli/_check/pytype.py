"""Runs pytype over a project, with our stubs, and reads its findings out of what it prints."""

import contextlib
import io
import json
import os
import re
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

from tftypes._extras import require
from tftypes._text import counted
from tftypes._types.errors import Error
from tftypes.cli._check.libraries import copy_libraries

_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_FINDING = re.compile(r"^(.+?):(\d+):(\d+): error: (.*) \[([\w-]+)\]$((?:\n .*)*)", re.MULTILINE)
_CRASH = re.compile(r"^pytype crashed on (?P<file>.+?) with (?P<cause>.*)", re.MULTILINE)
_WARNING = re.compile(r"^warning: pytype could not read .*\n", re.MULTILINE)


def stubs_folder() -> Path:
    beside_package = Path(__file__).resolve().parents[3]
    installed = beside_package / "tftypes-pytype"
    return installed if installed.is_dir() else beside_package / "stubs"


def run_pytype(words: list[str], *, as_json: bool) -> int:
    if sys.version_info >= (3, 13) and not find_spec("pytype"):  # The extra installs nothing there.
        raise Error("pytype needs Python 3.12 or earlier")
    require("pytype", "checking with pytype")
    from tftypes.cli._check.findings import Line, with_shape_findings

    flags, inputs, folders = _settings(words)
    command = [sys.executable, "-m", "tftypes._pytype.project", *words, *flags]
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, errors="replace")
    # The findings lie among ninja's progress lines and commands.
    output = _COLOUR.sub("", done.stdout)
    theirs = [
        Line(file, int(line), int(column) - 1, message, details.strip() or None, code, "error")
        for file, line, column, message, code, details in _FINDING.findall(output)
    ]
    lines = with_shape_findings(theirs, inputs, folders)
    for one in lines:
        print(json.dumps(one._asdict()) if as_json else one)
    findings = [one for one in lines if one.severity == "error"]
    sys.stderr.writelines(_WARNING.findall(output))
    if crash := _CRASH.search(output):
        raise Error(f"pytype crashed on {crash['file']}: {crash['cause']}")
    if done.returncode:
        sys.stderr.write(output)
        raise Error("pytype stopped before it had checked every file")
    if not as_json:
        print(f"Found {counted(len(findings), 'error')}" if findings else output.strip().rpartition("\n")[2])
    return 2 if any(finding.code == "python-compiler-error" for finding in findings) else int(bool(findings))


def _settings(words: list[str]) -> tuple[list[str], list[str], list[str]]:
    """Our flags, the files, and the user's folders. A flag replaces the configured value, so ours extend that."""
    from pytype.tools import environment
    from pytype.tools.analyze_project import config, parse_args

    parser, complaints = parse_args.make_parser(), io.StringIO()
    try:
        with contextlib.redirect_stderr(complaints):
            given = parser.parse_args(words)
            configured = config.read_config_file_or_die(given.config)
    except SystemExit as stop:
        if not stop.code:  # --help
            raise
        raise Error(next(filter(_is_cause, complaints.getvalue().splitlines()), "pytype refused its flags")) from None
    parser.convert_strings(configured)
    parser.postprocess(configured)
    settings = vars(configured) | vars(given)
    inputs = settings.get("inputs", set()) - settings.get("exclude", set())
    if not inputs:
        raise Error("there are no Python files to check")
    # pytype fails on an input that is in none of the folders, so their own come last.
    folders = [str(stubs_folder()), *(settings.get("pythonpath") or ()), *environment.compute_pythonpath(inputs)]
    folders.append(str(copy_libraries(Path(settings.get("output") or ".pytype"))))
    # pytype reports a type variable that is used once, which is what Size[N] and Add[N, M] leave it with.
    disabled = [*(settings.get("disable") or ()), "invalid-annotation"]
    flags = [f"--pythonpath={os.pathsep.join(folders)}", f"--disable={','.join(disabled)}"]
    flags += ["--keep-going"] * ("keep_going" not in settings)
    return flags, sorted(inputs), list(settings.get("pythonpath") or ())


def _is_cause(line: str) -> bool:
    return "error:" in line or "Could not read" in line
