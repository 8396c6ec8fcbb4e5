"""How `tftypes shapes` prints its findings: for a terminal, a pipe, a program or GitHub."""

import io
from collections.abc import Iterator
from contextlib import redirect_stdout

from tftypes._project.results import Results, Verdict, how_much_is_known
from tftypes._text import counted, escaped
from tftypes.cli._output import display_width, print_json, print_line, styled, write_lines
from tftypes.cli._shapes import listings
from tftypes.cli._shapes.messages import Message, in_repository, messages_of

FORMATS = ("full", "concise", "json", "github", "sarif")

_COLOURS = {"error": "red", "warning": "yellow", "note": "cyan"}
_LONGEST_FRAME = 160


def print_results(results: Results, verdict: Verdict, form: str, *, show: bool, unknown: bool, weights: bool) -> None:
    findings, unfinished, unchecked = messages_of(results, verdict)
    summary = _summary(verdict, is_explained=unknown, is_of_weights=weights)
    if form == "json":
        counts = {name: count for name, count in verdict._asdict().items() if isinstance(count, int)}
        groups = {"findings": findings, "unfinished": unfinished, "unchecked": unchecked}
        print_json(
            {name: [_fields(message) for message in messages] for name, messages in groups.items()}
            | listings.as_json(results, show=show, unknown=unknown)
            | {"summary": {**counts, "unfinished": len(unfinished), "text": summary}}
        )
        return
    if form == "sarif":
        from tftypes.cli._shapes.sarif import sarif_log  # Slow to load.

        print_json(sarif_log(findings, [*unchecked, *unfinished], summary))
        return
    messages = sorted([*findings, *unfinished, *unchecked], key=_position)
    if form == "github":
        with redirect_stdout(io.StringIO()) as listed:
            listings.print_shapes(results, show=show)
            listings.print_losses(results, unknown=unknown)
        write_lines([*map(_inert, listed.getvalue().split("\n")[:-1]), *map(_github_command, messages)])
    else:
        listings.print_shapes(results, show=show)
        write_lines(line for message in messages for line in _lines(message, framed=form == "full"))
        listings.print_losses(results, unknown=unknown)
    print_line(summary, "bold")


def _position(message: Message) -> tuple[str, int, int, int]:
    span = message.span
    return span.file, span.cell or 0, span.line, span.column


def _summary(verdict: Verdict, *, is_explained: bool, is_of_weights: bool) -> str:
    found = f"{counted(verdict.errors, 'error')} and {counted(verdict.warnings, 'warning')}"
    sentences = [f"{found} in {counted(verdict.files, 'file')}"]
    if verdict.unchecked:
        sentences.append(f"{counted(verdict.unchecked, 'file')} could not be checked")
    if verdict.unchecked_cells:
        sentences.append(f"{counted(verdict.unchecked_cells, 'cell')} could not be checked")
    if verdict.unfinished and is_of_weights:
        sentences.append("Not all the weights could be checked")
    elif verdict.unfinished:
        sentences.append(f"{counted(len(verdict.unfinished), 'entry point')} could not be followed to the end")
    hint = "; --unknown says why" if verdict.known < verdict.expressions and not is_explained else ""
    if verdict.expressions or not is_of_weights:
        sentences.append(how_much_is_known(verdict.known, verdict.expressions))
    return f"{'. '.join(sentences)}{hint}."


def _lines(message: Message, *, framed: bool) -> Iterator[str]:
    for part in (message, *message.notes):
        severity = styled(f"{part.severity}:", _COLOURS[part.severity])
        code = f"  {styled(f'[{part.code}]', 'dim')}" if part.code else ""
        yield f"{styled(f'{part.span}:', 'bold')} {severity} {escaped(part.text)}{code}"
        if framed and part.source_line.strip():
            yield from _frame(part)
    if framed:
        yield ""


def _frame(message: Message) -> Iterator[str]:
    span, line = message.span, message.source_line.rstrip()
    start, end = span.column - 1, span.end_column - 1 if span.end_line == span.line else len(line)
    before, marked, after = line[:start], line[start:end], line[max(start, end) :]
    if len(line) > _LONGEST_FRAME:
        kept = _LONGEST_FRAME // 3
        before = f"...{before[-kept:]}" if len(before) > kept else before
        marked, after = (f"{part[:kept]}..." if len(part) > kept else part for part in (marked, after))
    before, marked, after = (listings.source_text(part) for part in (before, marked, after))
    gutter = f"{span.line:>5} |"
    yield f"{styled(gutter, 'dim')} {before}{marked}{after}"
    underline = styled("^" * max(display_width(marked), 1), _COLOURS[message.severity])
    yield f"{styled('|'.rjust(len(gutter)), 'dim')} {' ' * display_width(before)}{underline}"


def _fields(message: Message) -> dict[str, object]:
    notes = [{**note.span.fields(), "message": note.text} for note in message.notes]
    about = {"severity": message.severity, "code": message.code, "message": message.text, "notes": notes}
    return message.span.fields() | about


def _github_command(message: Message) -> str:
    span = message.span._replace(file=in_repository(message.span.file))
    properties: dict[str, object] = {"file": span.file, "line": span.line, "endLine": span.end_line}
    if span.cell:
        properties = {"file": span.file}
    elif span.line == span.end_line:  # GitHub takes columns only within one line.
        properties |= {"col": span.column, "endColumn": span.end_column}
    properties["title"] = f"tftypes ({message.code})" if message.code else "tftypes"
    texts = {name: _github_text(value).replace(":", "%3A").replace(",", "%2C") for name, value in properties.items()}
    body = [message.placed_text, *[f"{note.span}: {note.text}" for note in message.notes]]
    level = "notice" if message.severity == "note" else message.severity
    return (
        f"::{level} {','.join(f'{name}={text}' for name, text in texts.items())}::{'%0A'.join(map(_github_text, body))}"
    )


def _github_text(value: object) -> str:
    return escaped(str(value)).replace("%", "%25")


def _inert(line: str) -> str:
    """A line of a listing, in which GitHub's runner finds no command."""
    return (line.replace("::", "\\x3a:", 1) if line.lstrip().startswith("::") else line).replace("##[", "##\\x5b")
