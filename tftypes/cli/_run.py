"""`tftypes run`: run a script as Python does, with its annotations checked."""

import argparse
import sys
import traceback
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType

from tftypes._instrument.import_hook import CheckingLoader
from tftypes._instrument.scripts import check_everywhere
from tftypes._types.errors import Error


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--package",
        action="append",
        default=[],
        metavar="NAME",
        help="also check this installed package; modules in the script's folder are always checked",
    )
    parser.add_argument("script", help="a Python file")
    parser.add_argument("arguments", nargs=argparse.REMAINDER, help="passed to the script")


def run(arguments: argparse.Namespace) -> int:
    script = Path(arguments.script).resolve()
    if not script.is_file():
        raise Error(f"{arguments.script} is not a file")
    sys.argv = [arguments.script, *arguments.arguments]
    if not sys.flags.safe_path:
        sys.path[0] = str(script.parent)
    for package in arguments.package:
        if find_spec(package.partition(".")[0] or "?") is None:
            raise Error(f"no package is named {package!r}")
    check_everywhere(script, arguments.package)
    main = sys.modules["__main__"] = ModuleType("__main__")
    main.__file__, main.__loader__ = str(script), (loader := CheckingLoader("__main__", str(script)))
    try:
        exec(loader.get_code("__main__"), vars(main))
    except Exception as error:  # The script's own failure, which Python would show in the same way.
        traceback.print_exception(error.with_traceback(error.__traceback__ and error.__traceback__.tb_next))
        return 1
    return 0
