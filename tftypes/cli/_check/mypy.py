"""Runs mypy in this process, with our plugin."""

import io
import os
import sys
import time
from importlib.util import find_spec

from mypy import defaults, main, util
from mypy.fscache import FileSystemCache
from mypy.modulefinder import BuildSource
from mypy.options import Options

from tftypes._types.errors import Error

_PLUGIN = "tftypes.mypy"
# For a project with no mypy configuration: look into every function, and let libraries without types be.
_DEFAULTS = ["--check-untyped-defs", "--disable-error-code=import-untyped"]


def run_mypy(words: list[str], *, as_json: bool) -> int:
    """mypy takes plugins from its configuration file only, so we let it read that, add ours, and start the build."""
    started, files = time.time(), FileSystemCache()
    sys.setrecursionlimit(defaults.RECURSION_LIMIT)
    words = [*words, "--output=json", "--no-pretty"] if as_json else words
    sources, options = _options(words, files)
    if options.config_file is None:
        sources, options = _options([*_DEFAULTS, *words], files)
        options.config_file = os.devnull  # Without one, mypy loads no plugin.
    if options.install_types:
        raise Error("run mypy itself for --install-types")
    if _PLUGIN not in options.plugins and find_spec(_PLUGIN):
        options.plugins = [*options.plugins, _PLUGIN]
    if options.num_workers:
        options.native_parser = True  # mypy's workers have no other.

    _, messages, blocked = main.run_build(sources, options, files, started, sys.stdout, sys.stderr)

    errors, _, faulty_files = util.count_stats(messages)
    if options.output == "json":
        errors = sum('"severity": "error"' in message for message in messages)
    if options.error_summary and not options.output:
        formatter = util.FancyFormatter(sys.stdout, sys.stderr, options.hide_error_codes)
        colour = options.color_output
        if errors:
            print(formatter.format_error(errors, faulty_files, len(sources), blockers=blocked, use_color=colour))
        else:
            print(formatter.format_success(len(sources), colour))
    return 2 if blocked else int(errors > 0)


def _options(words: list[str], files: FileSystemCache) -> tuple[list[BuildSource], Options]:
    complaints = io.StringIO()
    try:
        found = main.process_options(words, stdout=sys.stdout, stderr=complaints, fscache=files)
    except SystemExit as stop:
        if not stop.code:  # --help or --version
            raise
        raise Error(complaints.getvalue().strip().rpartition("\n")[2]) from None
    sys.stderr.write(complaints.getvalue())
    return found
