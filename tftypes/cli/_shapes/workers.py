"""Checking many files on all the cores."""

import gc
import os
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, suppress
from typing import Any, NoReturn, TypeAlias

from tftypes._progress import progress
from tftypes._project.results import Fault, Outcome

_Check: TypeAlias = Callable[[str], Outcome]

# Each worker loads the tables and parses the libraries anew, which fewer files do not pay for.
_FILES_FOR_A_WORKER = 4
# A worker has its next file at hand, so that it never waits for us.
_FILES_AHEAD = 2


def check_all(check: _Check, files: Sequence[str], jobs: int | None) -> Iterator[tuple[str, Outcome]]:
    """Each file with its outcome, in the order given. A long run shows its progress on a terminal."""
    count = min(jobs, len(files)) if jobs else len(files) // _FILES_FOR_A_WORKER
    count = min(count, _cores()) if count > 1 and not jobs else count
    outcomes = _in_workers(check, files, count) if count > 1 and hasattr(os, "fork") else map(check, files)
    with progress("Checking", "files", quiet_seconds=1) as update:
        for done, (path, outcome) in enumerate(zip(files, outcomes, strict=True), 1):
            yield path, outcome
            update(done, len(files))


def _cores() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    with suppress(OSError, ValueError), open("/sys/fs/cgroup/cpu.max") as limit:  # A container's share.
        quota, period = map(int, limit.read().split())
        return min(cores, -(-quota // period))
    return cores


def _in_workers(check: _Check, files: Sequence[str], count: int) -> Iterator[Outcome]:
    with closing(_Pool(check, files, count)) as pool:
        for index in range(len(files)):
            yield pool.outcome(index)


class _Worker:
    """A forked process that is sent the numbers of files, and answers each with its outcome."""

    def __init__(self, check: _Check, files: Sequence[str], others: Sequence["_Worker"]) -> None:
        from multiprocessing.connection import Pipe  # Slow to load, and a few files need no worker.

        self.pipe, theirs = Pipe()
        with theirs:
            self.pid = os.fork()  # A `Process` would refuse a caller that is itself a pool's worker.
            if not self.pid:
                _serve(check, files, theirs, [self, *others])
        self.assigned: deque[int] = deque()

    def assign(self, index: int) -> None:
        self.assigned.append(index)
        with suppress(ConnectionError):  # Its death shows when we read.
            self.pipe.send(index)

    def end(self) -> str:
        """Stop it if it still runs, and say how it ended."""
        import signal

        self.pipe.close()
        try:
            os.kill(self.pid, signal.SIGKILL)
            status = os.waitstatus_to_exitcode(os.waitpid(self.pid, 0)[1])
        except (ProcessLookupError, ChildProcessError):  # Our parent had children reaped for us.
            return "ended"
        return f"was ended by signal {-status}" if status < 0 else f"exited with status {status}"


class _Pool:
    def __init__(self, check: _Check, files: Sequence[str], count: int) -> None:
        self.check, self.files, self.count = check, files, count
        self.waiting = deque(range(len(files)))
        self.workers: list[_Worker] = []
        self.done: dict[int, Outcome] = {}

    def outcome(self, index: int) -> Outcome:
        while index not in self.done:
            self._hand_out()
            if self.workers:
                self._collect()
            else:
                self.waiting.remove(index)
                return self.check(self.files[index])
        return self.done.pop(index)

    def close(self) -> None:
        while self.workers:
            self.workers.pop().end()

    def _hand_out(self) -> None:
        while self.waiting and len(self.workers) < self.count:
            try:
                self.workers.append(_Worker(self.check, self.files, self.workers))
            except OSError:  # The system allows no more, so those that we have must do.
                self.count = len(self.workers)
        for depth in range(1, _FILES_AHEAD + 1):
            for worker in self.workers:
                if self.waiting and len(worker.assigned) < depth:
                    worker.assign(self.waiting.popleft())

    def _collect(self) -> None:
        from multiprocessing.connection import wait

        ready = wait([worker.pipe for worker in self.workers])
        for worker in [worker for worker in self.workers if worker.pipe in ready]:
            with suppress(EOFError, OSError):  # It has died.
                outcome = worker.pipe.recv()
                self.done[worker.assigned.popleft()] = outcome
                continue
            self.workers.remove(worker)
            fault = Fault(f"the process that was checking it {worker.end()}")
            if worker.assigned:
                self.done[worker.assigned.popleft()] = Outcome.failed(fault)
                self.waiting.extendleft(reversed(worker.assigned))


def _serve(check: _Check, files: Sequence[str], pipe: Any, inherited: Sequence[_Worker]) -> NoReturn:
    try:
        gc.freeze()  # A collection would copy every page that it shares with its parent.
        for worker in inherited:
            worker.pipe.close()
        while True:  # Until it is killed, or its parent is gone.
            pipe.send(check(files[pipe.recv()]))
    finally:
        os._exit(1)
