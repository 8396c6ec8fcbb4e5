"""`tftypes shapes`: find shape and dtype bugs in code, without importing or running it."""

import argparse
import gc
import os
import sys
from functools import partial

from tftypes._analysis.session import Session
from tftypes._project.environment import search_path
from tftypes._project.files import find_files, is_excluded
from tftypes._project.results import Checker, Outcome, Results, outcome_of, syntax_fault
from tftypes._project.settings import Settings, read_settings
from tftypes._project.sources import CALL, Sources
from tftypes._text import quoted
from tftypes._types.errors import Error
from tftypes.cli._shapes.formats import FORMATS, print_results
from tftypes.cli._shapes.watch import Watched, watch
from tftypes.cli._shapes.workers import check_all

# An analysis makes many objects and keeps most of them, so collecting often only costs time.
_OBJECTS_BETWEEN_COLLECTIONS = 200_000


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("paths", nargs="*", metavar="PATH", help="files, folders or - for stdin; by default those configured, or .")
    add("--show", action="store_true", help="list the source with the shapes beside it")
    add("--unknown", action="store_true", help="rank the causes of unknown shapes")
    add("--call", metavar="EXPRESSION", help="check one call in a file or module: 'Net(10)(float32[B, 3, 224, 224])'")
    add(
        "--weights", metavar="FILE", help="with --call 'Net(10)', report what load_state_dict would refuse of this file"
    )
    add("--watch", action="store_true", help="check again whenever a file changes")
    add("--format", choices=FORMATS, help="by default full on a terminal, and otherwise concise")
    add("--json", dest="format", action="store_const", const="json", help="the same as --format json")
    add("--python", metavar="PATH", help="the environment or interpreter whose packages are followed")
    add("--select", action="append", default=[], metavar="CODES", help="report only these codes")
    add("--ignore", action="append", default=[], metavar="CODES", help="do not report these codes")
    add("--exclude", action="append", default=[], metavar="PATTERN", help="skip these in folders, as in .gitignore")
    add("--force-exclude", action="store_true", help="skip excluded files even if they are named, as by pre-commit")
    add("--error-on-warning", action="store_true", help="exit 1 on a warning too")
    add("--jobs", type=_count, metavar="N", help="how many processes; by default one a core, if there are many files")


def run(arguments: argparse.Namespace) -> int:
    if arguments.owns_process:
        gc.freeze()
        gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    if arguments.weights is not None and arguments.call is None:
        raise Error("--weights needs --call to make the model, as in: model.py --call 'Net(10)' --weights FILE")
    if arguments.watch:
        if "-" in arguments.paths:
            raise Error("--watch needs files or folders: standard input can be read only once")
        watch(partial(_run_once, arguments))
    return _run_once(arguments, None)


def _run_once(arguments: argparse.Namespace, watched: Watched | None) -> int:
    settings = read_settings(os.getcwd(), arguments.select, arguments.ignore, arguments.exclude)
    results = Results(Sources(), settings.codes)
    if watched:
        named = [*arguments.paths, os.path.join(settings.root, "pyproject.toml"), *filter(None, [arguments.weights])]
        watched.add([os.path.abspath(path) for path in named])
    imports = search_path(arguments.python, settings.root)
    is_plain = arguments.call is None
    # Holding on to the session spares us freeing it piece by piece.
    _session = (
        _check(arguments, settings, imports, results, watched) if is_plain else _call(arguments, imports, results)
    )
    if watched:
        watched.add(sorted(results.modules))
    verdict = results.verdict()
    form = arguments.format or ("full" if sys.stdout.isatty() else "concise")
    has_weights = arguments.weights is not None
    print_results(results, verdict, form, show=arguments.show, unknown=arguments.unknown, weights=has_weights)
    is_strict = arguments.error_on_warning or settings.error_on_warning
    has_failed = verdict.errors or (verdict.warnings and is_strict)
    status = 2 if verdict.unchecked or verdict.unchecked_cells else int(bool(has_failed))
    if has_weights and verdict.unfinished and not status:
        status = 2
    if arguments.owns_process and not (watched or sys.getprofile() or sys.gettrace()):
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(status)
    return status


def _check(
    arguments: argparse.Namespace, settings: Settings, imports: list[str], results: Results, watched: Watched | None
) -> object:
    files, folders, unreadable = find_files(arguments.paths or settings.paths, settings.exclusions, results.sources)
    if watched:
        watched.add(files + folders)
    if not files and not unreadable:
        raise Error("there are no Python files to check")
    if arguments.force_exclude:
        files = [path for path in files if not is_excluded(path, settings.exclusions, settings.root)]
    checker = Checker(imports, files, results.sources, with_bindings=arguments.show)
    for path, outcome in unreadable.items():
        results.add(path, outcome)
    for path, outcome in check_all(checker.check, files, arguments.jobs):
        results.add(path, outcome)
    return checker


def _call(arguments: argparse.Namespace, imports: list[str], results: Results) -> object:
    if len(arguments.paths) != 1 or arguments.paths == ["-"]:
        raise Error("--call needs one file or module, as in: model.py --call 'Net(10)(float32[B, 3, 224, 224])'")
    [target] = arguments.paths
    results.sources.given[CALL] = os.fsencode(arguments.call)
    if os.path.isfile(target):
        target = path = results.sources.name(target)
        session = Session(imports, [target])
    elif target.endswith(".py") or not all(part.isidentifier() for part in target.split(".")):
        raise Error(f"{quoted(target)} is neither a file nor the name of a module")
    else:
        session, path = Session([os.getcwd(), *imports]), CALL
    weights = None
    if arguments.weights is not None:
        from tftypes.cli._shapes.weights import stored_shapes

        weights = stored_shapes(arguments.weights)
    try:
        if path != CALL:
            session.update(path, results.sources.code(path))
        outcome = outcome_of(session.call(target, arguments.call, weights), with_bindings=arguments.show)
    except SyntaxError as error:
        outcome = Outcome.failed(syntax_fault(error))
    results.add(path, outcome)
    return session


def _count(text: str) -> int:
    if not (text.isascii() and text.isdigit() and int(text)):
        raise argparse.ArgumentTypeError(f"{quoted(text)} is not a number from 1 up")
    return int(text)
