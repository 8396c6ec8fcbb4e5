"""The proof of `tftypes shapes` on other people's models. docs/reference/proof.md has the method."""

import argparse
import sys
import textwrap
from collections import Counter
from pathlib import Path

from tests.analysis.corpus import proof, recordings, sweeping
from tests.analysis.corpus.libraries import GROUPS, HALVES, LIBRARIES, folder_of, half_of, is_installed, version_of

PAGE = Path(__file__).parents[3] / "docs/reference/proof.md"
MARK = "<!-- figures -->"
REMARKS_OF_A_KIND = 4


def score(arguments):
    halves = [arguments.half] if arguments.half else HALVES
    chosen = [
        (library, model)
        for library in arguments.library or _recorded()
        if not arguments.group or library in GROUPS[arguments.group]
        for model in proof.models_of(library, halves)
        if not arguments.model or model.name in arguments.model
    ]
    if not chosen:
        sys.exit("No such model.")
    scored = []
    for library, name, result in proof.scores(chosen, mutants=not arguments.no_mutants, jobs=arguments.jobs):
        scored.append((library, name, result))
        if arguments.verbose and half_of(name) == "studied" and result.remarks:
            _print_remarks(f"{library} {name}", result.remarks, everything=arguments.verbose > 1)
    print(proof.table(proof.totals(scored)))


def driver(arguments):
    found = [
        (library, model)
        for library in arguments.library or _recorded()
        for model in recordings.load(library).models
        if arguments.name in (None, model.name)
    ]
    if not found:
        sys.exit("No such model.")
    for library, model in found:
        print(f"# {library} {model.name}, {half_of(model.name)}")
        if arguments.name:
            print(model.driver)


def sweep(arguments):
    for library in arguments.libraries or sweeping.SWEPT:
        paths = [path for path in sweeping.files_of(library) if arguments.match in path.as_posix()]
        paths = paths[arguments.start :: arguments.every]
        print(sweeping.summary(library, sweeping.sweep(folder_of(library), paths, arguments.jobs)), flush=True)


def page(arguments):
    chosen = [(library, model) for library in _recorded() for model in proof.models_of(library)]
    rows = proof.totals(proof.scores(chosen, jobs=arguments.jobs))
    figures = proof.table({(group, half): rows[group, half] for group in GROUPS for half in HALVES})
    before, _, after = PAGE.read_text().split(MARK)
    PAGE.write_text(f"{before}{MARK}\n\n{figures}\n\n{MARK}{after}")
    print(proof.table(rows))


def record(arguments):
    from tests.analysis.corpus.recorder import Unrecordable, recorder_and_drivers

    library = arguments.library
    recorder, drivers = recorder_and_drivers(library)
    models = {model.name: model for model in proof.models_of(library)} if arguments.model else {}
    versions = {package: version_of(package) for package in (library, LIBRARIES[library])}
    failed = []
    for name in arguments.model or drivers:
        print(name, flush=True)
        try:
            models[name] = recorder.record(name, drivers[name])
        except Unrecordable as error:
            print(f"  {error}", flush=True)
            failed.append(name)
        recordings.save(library, recordings.Recording(versions, [models[name] for name in drivers if name in models]))
    if failed:
        sys.exit(f"Not recorded: {', '.join(failed)}")


def _recorded():
    return [library for library in LIBRARIES if is_installed(library) and recordings.path_of(library).exists()]


def _print_remarks(title, remarks, *, everything):
    print(f"== {title}")
    counts = Counter()
    for kind, text in remarks:
        counts[kind] += 1
        if everything or counts[kind] <= REMARKS_OF_A_KIND:
            print(f"  {kind}: {textwrap.indent(text, ' ' * 6).lstrip()}")
    for kind, count in counts.items():
        if not everything and count > REMARKS_OF_A_KIND:
            print(f"  {kind}: {count - REMARKS_OF_A_KIND} more; -vv lists them")
    sys.stdout.flush()


def _parser():
    parser = argparse.ArgumentParser(prog="python -m tests.analysis.corpus", description=__doc__)
    commands = parser.add_subparsers(required=True)

    def command(function, summary):
        added = commands.add_parser(function.__name__, help=summary, description=summary)
        added.set_defaults(run=function)
        return added

    scoring = command(score, "Replay the recordings, and print the figures.")
    scoring.add_argument("--half", choices=HALVES)
    scoring.add_argument("--library", choices=LIBRARIES, action="append")
    scoring.add_argument("--group", choices=GROUPS)
    scoring.add_argument("--model", action="append", metavar="NAME")
    scoring.add_argument("--no-mutants", action="store_true")
    scoring.add_argument("-v", "--verbose", action="count", default=0, help="list what fell short in the studied half")

    checking = command(sweep, "Check all the source of some libraries, and list what was said and what went wrong.")
    checking.add_argument("libraries", nargs="*", metavar="LIBRARY")
    checking.add_argument("--match", default="", metavar="TEXT", help="only the files with this in their path")
    checking.add_argument("--every", type=int, default=1, metavar="N", help="only every Nth file")
    checking.add_argument("--start", type=int, default=0, metavar="K", help="from the Kth file: 0 to N - 1 cover all")

    for slow in (scoring, checking, command(page, "Rewrite the figures of docs/reference/proof.md.")):
        slow.add_argument("-j", "--jobs", type=int, default=1)

    printing = command(driver, "Print a model's driver, or list the models.")
    printing.add_argument("name", nargs="?")
    printing.add_argument("--library", choices=LIBRARIES, action="append")

    recording = command(record, "Run a library's drivers and their mutants for real, and keep what they show.")
    recording.add_argument("library", choices=LIBRARIES)
    recording.add_argument("--model", action="append", metavar="NAME", help="only this one, keeping the others")
    return parser


if __name__ == "__main__":
    parsed = _parser().parse_args()
    parsed.run(parsed)
