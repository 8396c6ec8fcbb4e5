"""Running a command, and reading the calls that it recorded."""

import json
import os
import subprocess
import sys
from collections.abc import Sequence
from typing import Any

from tftypes._analysis.shapes import UNKNOWN
from tftypes._analysis.sketches import Call, Items, Other, Sketch, TensorType
from tftypes._files.scratch import temporary_folder
from tftypes._instrument import recording
from tftypes._types.errors import Error


def record(command: Sequence[str], files: Sequence[str]) -> dict[str, dict[int, list[Call]]]:
    """The calls of the functions in these files, by file and line. `command` is what follows `python`.

    What it prints goes to standard error, to leave standard output to the diff.
    """
    calls: dict[str, dict[int, list[Call]]] = {}
    with temporary_folder("annotate") as folder:
        launcher = (
            [] if command[0].startswith("-") else ["-c", f"from {recording.__name__} import run_script; run_script()"]
        )
        environment = os.environ | recording.prepare(folder, files)
        status = subprocess.run(
            [sys.executable, *launcher, *command], env=environment, stdout=2, check=False
        ).returncode
        if status:
            raise Error(f"the command of --run failed with exit code {status}, so nothing was annotated")
        for log in sorted(folder.glob(recording.LOGS)):
            # A process that is killed may leave half a line.
            for line in log.read_text(encoding="ascii").split("\n")[:-1]:
                path, number, names, arguments, result = json.loads(line)
                call = Call(tuple(zip(names, map(_sketch, arguments), strict=True)), _sketch(result))
                calls.setdefault(path, {}).setdefault(number, []).append(call)
    return calls


def _sketch(summary: Any) -> Sketch:
    match summary:
        case ["tensor", dtype, shape, framework]:
            return TensorType(dtype, UNKNOWN if shape is None else tuple(shape), framework or None)
        case ["items", items, keys]:
            return Items(tuple(map(_sketch, items)), None if keys is None else tuple(keys))
        case int():
            return summary
    return Other.NONE if summary is None else Other.KNOWN
