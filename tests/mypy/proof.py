"""Compares what the plugin says of generated programs with what the frameworks did."""

import re
from dataclasses import dataclass, field

from tests.mypy.programs import HEADERS


@dataclass
class Score:
    programs: int = 0
    results: int = 0
    known: int = 0
    failing: int = 0
    false_errors: list = field(default_factory=list)
    wrong: list = field(default_factory=list)
    missed: list = field(default_factory=list)

    def row(self, framework):
        found = self.failing - len(self.missed)
        cells = [framework, self.programs, len(self.false_errors), len(self.wrong), f"{self.known} of {self.results}"]
        return "| " + " | ".join(map(str, [*cells, f"{found} of {self.failing} ({found / self.failing:.1%})"])) + " |"


def source(framework, programs):
    """One file with a function for each program, and the line at which each one's first statement stands."""
    lines, starts = [*HEADERS[framework].splitlines(), "from tftypes import reveal_shape"], []
    for number, program in enumerate(programs):
        lines.append(f"def program_{number}() -> None:")
        starts.append(len(lines) + 1)
        lines += [f"    {line}; reveal_shape(v{place})" for place, line in enumerate(program.lines)]
    return "\n".join(lines) + "\n", starts


def score(programs, starts, reports):
    """mypy's own complaints, which come from the frameworks' stubs, do not count either way."""
    errors = {
        report.line: report.message for report in reports if report.is_error and report.code.startswith("tensor-")
    }
    shown = {report.line: _as_tuple(report.revealed) for report in reports if report.revealed}
    total = Score(programs=len(programs))
    for program, start in zip(programs, starts, strict=True):
        for place, (parts, is_sequence) in enumerate(program.results):
            line, said = program.lines[place], shown[start + place]
            truth = ", ".join(f"{dtype}{list(shape)}" for dtype, shape in parts)
            truth = f"({truth})" if is_sequence else truth
            total.results += 1
            if start + place in errors:
                total.false_errors.append((program.lines[: place + 1], errors[start + place]))
            elif not _allows(said, truth):
                total.wrong.append((line, said, truth))
            total.known += re.sub(r"[\w?]+\[", "[", said) == re.sub(r"\w+\[", "[", truth)
        if program.failure:
            total.failing += 1
            if start + len(program.results) not in errors:
                total.missed.append((program.lines[-1], shown[start + len(program.results) - 1], program.failure[:200]))
    return total


def _as_tuple(said):
    """Whether a sequence is a list or a tuple is not compared."""
    return f"({said[1:-1].removesuffix(',')})" if said[0] in "([" else said


def _allows(said, truth):
    if said == "(...)":  # Any number of tensors.
        return truth.startswith("(")
    pattern = re.escape(said).replace(r"\?", r"\w+").replace(r"\.\.\.,\ ", r"(\d+,\ )*").replace(r"\.\.\.", r"[\d, ]*")
    return said == "unknown" or re.fullmatch(pattern, truth)
