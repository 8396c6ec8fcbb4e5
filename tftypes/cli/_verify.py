"""`tftypes verify`: read all of a model or a file of weights, and report damage."""

import argparse

from tftypes._bundle.streams import once_per_file
from tftypes._formats.detection import locate, misnaming
from tftypes._progress import progress
from tftypes._text import counted
from tftypes._types.errors import FormatError
from tftypes._weights.coverage import Coverage
from tftypes._weights.errors import UnsupportedError
from tftypes.cli._output import print_json, print_line
from tftypes.cli._targets import add_target, opened


def configure(parser: argparse.ArgumentParser) -> None:
    add_target(parser)


def run(arguments: argparse.Namespace) -> int:
    path = str(locate(arguments.path))
    with progress("Verifying") as update:
        try:
            file = opened(arguments)
            path, found = file.path, file.verify(update)
            found.notes += filter(None, [misnaming(file)])
        except UnsupportedError:  # Not damage: we cannot tell.
            raise
        except FormatError as error:
            found = Coverage(problems=[str(error)])
    if arguments.json:
        print_json({"path": path, "ok": not found.problems, **vars(found)})
        return 1 if found.problems else 0
    lines = once_per_file(found.problems)
    for line in lines:
        print_line(line)
    if found.checked:
        print_line(f"with a checksum: {_files_text(found.checked)}")
    if found.unchecked:
        print_line(f"with no checksum, so a change could pass: {_files_text(found.unchecked)}", "yellow")
    for note in found.notes:
        print_line(f"note: {note}", "yellow")
    if lines:
        print_line(f"{path}: {counted(len(lines), 'problem')}", "red")
    else:
        print_line(f"{path}: no damage found", "green")
    return 1 if lines else 0


def _files_text(names: list[str]) -> str:
    """Several files in one folder are only counted."""
    groups: dict[str, list[str]] = {}
    for name in names:
        groups.setdefault(name.partition("/")[0], []).append(name)
    return ", ".join(f"{len(files):,} files in {top}/" if files[1:] else files[0] for top, files in groups.items())
