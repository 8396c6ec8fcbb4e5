"""The extra info's `name_regexp`: compiling it, and making sure that matching it ends."""

import json
import re
import sys
import warnings
from collections.abc import Iterable

MAX_MATCH_SECONDS = 5

# `re` cannot be interrupted from another thread, but faulthandler's watchdog needs no help to end the process.
# The `regex` package can time a match, but not its compiling, where `a{100000000}` takes gigabytes.
_TRIAL = """
import faulthandler, json, re, sys
seconds, patterns, names = json.load(sys.stdin)
faulthandler.dump_traceback_later(seconds, exit=True)
for pattern in patterns:
    print(".", end="", flush=True)
    list(map(re.compile(pattern).fullmatch, names))
"""


def compiled(pattern: str) -> re.Pattern[str] | None:
    """None if there is no pattern, or it is not a valid one."""
    try:
        with warnings.catch_warnings(action="error"):  # Such as for `[[:alpha:]]`, which would mean something else.
            return re.compile(pattern) if pattern else None
    except (re.error, Warning, OverflowError, RecursionError, ValueError):
        return None


def too_slow(patterns: Iterable[str], names: Iterable[str]) -> str | None:
    """The pattern at which matching all of these names ran out of time, tried in a process of its own."""
    risky = [pattern for pattern in dict.fromkeys(patterns) if _may_backtrack(pattern) and compiled(pattern)]
    if not risky:
        return None
    import subprocess  # A dry run is faster without.

    task = json.dumps([MAX_MATCH_SECONDS, risky, list(names)]).encode()
    trial = subprocess.run([sys.executable, "-I", "-S", "-c", _TRIAL], input=task, capture_output=True, check=False)
    return risky[len(trial.stdout) - 1] if trial.returncode and trial.stdout else None


def _may_backtrack(pattern: str) -> bool:
    """Without groups, two repeats take at worst the square of a name's length."""
    return "(" in pattern or sum(map(pattern.count, "*+?{")) > 2
