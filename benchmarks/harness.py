"""Timing that is fair on a noisy machine: rivals take turns, and each keeps its best round."""

import timeit
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any


def best_seconds(
    rivals: Mapping[str, str | Callable[[], object]],
    number: int | Mapping[str, int],
    rounds: int = 30,
    names: dict[str, Any] | None = None,
) -> dict[str, float]:
    """The seconds that one run of each statement or function takes.

    Give a slow rival a smaller `number` of runs a round, or other processes will interrupt its rounds more often.
    """
    runs = dict.fromkeys(rivals, number) if isinstance(number, int) else number
    timers = {name: timeit.Timer(rival, globals=names) for name, rival in rivals.items()}
    best = dict.fromkeys(timers, float("inf"))
    for _ in range(rounds):
        for name, timer in timers.items():
            best[name] = min(best[name], timer.timeit(runs[name]) / runs[name])
    return best


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print a Markdown table."""
    for row in (header, ["---"] * len(header), *rows):
        print("|", " | ".join(map(str, row)), "|")
    print()
