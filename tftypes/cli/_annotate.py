"""`tftypes annotate`: write tensor annotations, from analysis, from a run, or from jaxtyping's."""

import argparse
import difflib
import io
import os
import shlex
import sys
import tokenize
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from tftypes._analysis.session import Session
from tftypes._annotate import Project, record
from tftypes._annotate.jaxtyping import translated_options
from tftypes._annotate.pyright import find_pyright, running_pyright
from tftypes._annotate.reading import parsed
from tftypes._files.atomic import write_file
from tftypes._progress import progress
from tftypes._project.environment import search_path
from tftypes._project.files import find_files
from tftypes._project.notebooks import is_notebook
from tftypes._project.settings import read_settings
from tftypes._project.sources import Sources, as_utf8
from tftypes._text import counted, escaped, quoted
from tftypes._types.errors import Error

_PYTEST_SETTINGS = ("pyproject.toml", "pytest.ini", "pytest.toml", "setup.cfg", "tox.ini")


class _File(NamedTuple):
    content: bytes
    encoding: str
    text: str  # With its byte order mark and its line endings.


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("paths", nargs="+", metavar="PATH", help="the files and folders to annotate")
    add("--write", action="store_true", help="change the files; by default only the diff is printed")
    add("--from", dest="source", choices=["jaxtyping"], help="translate this library's annotations, and add none")
    add("--python", metavar="PATH", help="the environment or interpreter whose packages are followed")
    add("--exclude", action="append", default=[], metavar="PATTERN", help="skip these in folders, as in .gitignore")
    add("--no-pyright", action="store_true", help="do not ask an installed pyright what it would report")
    add("--run", nargs=argparse.REMAINDER, help="also use the calls of this script, or of -m pytest; give it last")


def run(arguments: argparse.Namespace) -> int:
    command = _command(arguments)
    settings, sources = read_settings(os.getcwd(), [], [], arguments.exclude), Sources()
    for word in arguments.paths:
        is_special = os.path.exists(word) and not os.path.isdir(word) and not os.path.isfile(word)
        if word == "-" or is_notebook(word) or is_special:
            raise Error(f"{quoted(word)} is not a Python file or a folder")
    paths, _, unreadable = find_files(arguments.paths, settings.exclusions, sources)
    faults = dict.fromkeys(unreadable, "it cannot be read")
    files = dict(_read([path for path in paths if not is_notebook(path)], faults))
    if not files and not faults:
        raise Error("there are no Python files to annotate")
    packages, notes = search_path(arguments.python, settings.root), []
    session = Session(packages, files, {path: as_utf8(one.text) for path, one in files.items()})
    recorded = record(command, list(files)) if command else {}
    if command and not recorded:
        print("tftypes annotate: the command of --run called no function of these files", file=sys.stderr)
    with progress("Annotating", "files", quiet_seconds=1) as update:
        places = {path: place for place, path in enumerate(files)}
        texts = {path: one.text for path, one in files.items()}
        project = Project(session, texts, lambda path: update(places.get(path, 0), len(places)))
        if arguments.source:
            project.translate_jaxtyping()
            for path, file in _pytest_settings(settings.root):
                files[path], project.texts[path] = file, translated_options(file.text)
        else:
            project.annotate(recorded)
        if project.texts != texts and not arguments.no_pyright and (program := find_pyright()):
            try:
                with running_pyright(program, settings.root, packages) as pyright:
                    project.appease(pyright)
            except Error as error:
                notes.append(f"pyright was not asked what it would report: {error}")
    faults |= project.faults
    changes = dict(_changes(files, project.texts, faults, write=arguments.write))
    for path, content in changes.items():
        _print_diff(sources.shown(path), files[path].content, content)
    notes += [
        f"{sources.shown(path)}:{line}: {text}" for path, found in project.remarks.items() for line, text in found
    ]
    notes += [f"{sources.shown(path)}: not annotated: {why}" for path, why in faults.items()]
    outcome = "changed." if arguments.write else "would change; --write changes them." if changes else "would change."
    sys.stdout.flush()
    print(*map(escaped, notes), f"{len(changes)} of {counted(len(files), 'file')} {outcome}", sep="\n", file=sys.stderr)
    return 2 if faults else 0


def _command(arguments: argparse.Namespace) -> list[str]:
    """What is to follow `python`. It may come as one word, and a last `--write` is ours."""
    if arguments.run is None:
        return []
    if arguments.source:
        raise Error("--from only translates: give --run to a second tftypes annotate")
    words = list(arguments.run)
    if words[-1:] == ["--write"]:
        arguments.write = bool(words.pop())
    if len(words) == 1 and not os.path.exists(words[0]):
        try:
            words = shlex.split(words[0])
        except ValueError as error:
            raise Error(f"--run: {str(error).lower()}") from None
    if words and not os.path.isfile(words[0]):
        words = {"python": [], "python3": [], "pytest": ["-m", "pytest"]}.get(words[0], words[:1]) + words[1:]
    if not words or not (words[0].startswith("-m") or os.path.isfile(words[0])):
        raise Error(f"--run needs a script or -m and a module{f', but {quoted(words[0])} is neither' if words else ''}")
    return words


def _read(paths: Sequence[str], faults: dict[str, str]) -> Iterator[tuple[str, _File]]:
    """A file that has several names is taken once."""
    for path in {os.path.realpath(one): one for one in sorted(paths, key=os.path.islink, reverse=True)}.values():
        try:
            content = Path(path).read_bytes()
            lines = iter(content.splitlines(keepends=True))
            encoding = tokenize.detect_encoding(lambda: next(lines, b""))[0].removesuffix("-sig")  # noqa: B023
            parsed(text := content.decode(encoding))
        except SyntaxError as error:
            faults[path] = f"syntax error{f' on line {error.lineno}' if error.lineno else ''}: {error.msg}"
        except (OSError, ValueError, LookupError, RecursionError, MemoryError) as error:
            faults[path] = f"it cannot be read: {getattr(error, 'strerror', None) or error}"
        else:
            yield path, _File(content, encoding, text)


def _pytest_settings(root: str) -> Iterator[tuple[str, _File]]:
    for path in (Path(root, name) for name in _PYTEST_SETTINGS):
        if path.is_file() and b"--jaxtyping-packages" in (content := path.read_bytes()):
            yield str(path), _File(content, "latin-1", content.decode("latin-1"))  # Every byte stays as it is.


def _changes(
    files: Mapping[str, _File], texts: Mapping[str, str], faults: dict[str, str], *, write: bool
) -> Iterator[tuple[str, bytes]]:
    for path, file in files.items():
        if texts[path] == file.text:
            continue
        try:
            content = texts[path].encode(file.encoding)
            if write and Path(path).read_bytes() != file.content:
                raise Error("it was changed in the meantime")
            if write and not os.access(path, os.W_OK):
                raise Error("it is read-only")
            if write:
                write_file(path, content, overwrite=True)
        except (Error, OSError, UnicodeError) as error:
            faults[path] = getattr(error, "strerror", None) or str(error)
        else:
            yield path, content


def _print_diff(name: str, old: bytes, new: bytes) -> None:
    """A pipe gets the very bytes, for `patch -p0`. A terminal gets nothing that could drive it."""
    before, after = (io.BytesIO(content).readlines() for content in (old, new))
    for line in difflib.diff_bytes(difflib.unified_diff, before, after, os.fsencode(name), os.fsencode(name)):
        if sys.stdout.isatty():
            print(escaped(line.decode(errors="replace").rstrip("\r\n").expandtabs()))
        else:
            sys.stdout.buffer.write(line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n")
