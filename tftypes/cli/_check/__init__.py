"""`tftypes check`: mypy or pytype, with the user's own configuration and what our types need on top of it."""

import argparse
import itertools
import os

from tftypes._extras import require
from tftypes._types.errors import Error
from tftypes.cli._check.pytype import run_pytype, stubs_folder


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="*", metavar="PATH", help="files and folders; by default, those configured")
    parser.add_argument("flags", nargs=argparse.REMAINDER, metavar="FLAG", help="further flags, for the checker")
    _add_options(parser)


def run(arguments: argparse.Namespace) -> int:
    # Everything after the first path was set aside for the checker, our own options included.
    ours = argparse.ArgumentParser(add_help=False, allow_abbrev=False, exit_on_error=False)
    _add_options(ours)
    try:
        _, flags = ours.parse_known_args(arguments.flags, arguments)
    except argparse.ArgumentError as error:
        raise Error(str(error)) from None
    if arguments.print_stubs:
        print(stubs_folder())
        return 0
    words = [word for word in (*arguments.paths, *flags) if word != "--"]
    for path in itertools.takewhile(lambda word: not word.startswith("-"), words):
        if not os.path.exists(path):
            raise Error(f"there is no file or folder {path!r}")
    if arguments.checker == "pytype":
        return run_pytype(words, as_json=arguments.json)
    require("check", "checking with mypy")
    from tftypes.cli._check.mypy import run_mypy

    return run_mypy(words, as_json=arguments.json)


def _add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--checker", choices=["mypy", "pytype"], default="mypy", help="which checker (default: mypy)")
    parser.add_argument("--json", action="store_true", help="print each finding as a line of JSON")
    parser.add_argument("--print-stubs", action="store_true", help="print the folder for pytype's pythonpath, and exit")
