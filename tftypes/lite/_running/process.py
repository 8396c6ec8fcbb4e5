"""Runs a function in a process that has TensorFlow, so that the converter's crashes and hangs become errors.

Importing TensorFlow takes seconds and converting a small model a fraction of one, so a worker is kept for a while.
`multiprocessing` cannot start it: that would run a script without a guard again, and refuses a daemonic caller.
"""

import atexit
import contextlib
import math
import os
import pickle
import re
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from tftypes._files.scratch import temporary_folder
from tftypes._types.errors import Error
from tftypes.lite._errors import ConverterError
from tftypes.lite._running.worker import serve

T = TypeVar("T")

IDLE_SECONDS = 60

_LOG_BYTES = 20_000
_FATAL_LINE = re.compile(r"^F\d{4} [^\]\n]*\] (.+)$|^\w*Error: .+$", re.MULTILINE)


class _Worker:
    def __init__(self) -> None:
        environment = {
            "TF_CPP_MIN_LOG_LEVEL": "2",
            **os.environ,
            "PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path)),
            "CUDA_VISIBLE_DEVICES": "-1",
        }
        self.expiry: threading.Timer | None = None
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-c", f"from {serve.__module__} import serve; serve()"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=environment,
            bufsize=0,
            start_new_session=True,
        )

    def run(self, folder: Path, timeout: float) -> int | None:
        """The exit status of the job in the folder, or None if its time ran out."""
        assert self.process.stdin is not None and self.process.stdout is not None
        late = threading.Event()

        def expire() -> None:
            late.set()
            self._kill()

        timer = threading.Timer(timeout, expire)
        timer.daemon = True
        timer.start()
        try:
            with contextlib.suppress(BrokenPipeError):
                self.process.stdin.write(pickle.dumps((folder, os.getcwd(), math.ceil(timeout))))
            reply = self.process.stdout.readline()
        finally:
            timer.cancel()
        timer.join()
        if reply and not late.is_set():
            return int(reply)
        status = self.process.wait()
        return None if late.is_set() else status

    def stop(self) -> None:
        self._kill()
        with self.process:  # Closes the pipes and waits.
            pass

    def _kill(self) -> None:
        if self.process.poll() is not None:
            return
        if sys.platform == "win32":
            self.process.kill()
        else:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(self.process.pid, signal.SIGKILL)


# By process id: a fork of the caller must not share its parent's workers.
_idle: dict[int, list[_Worker]] = {}


def call(function: Callable[..., T], *arguments: Any, timeout: float) -> T:
    """The function's result, run in a child process. tftypes' errors are raised again here."""
    with temporary_folder("convert") as folder:
        with open(folder / "job", "wb") as file:
            pickle.dump((function, arguments), file, pickle.HIGHEST_PROTOCOL)
        worker = _take()
        try:
            status = worker.run(folder, timeout)
        except BaseException:
            worker.stop()
            raise
        _give_back(worker)
        if status == 0 and (folder / "result").exists():
            with open(folder / "result", "rb") as file:
                result: T | Error = pickle.load(file)
        else:
            result = ConverterError(_cause(status, timeout, _log(folder)))
        if isinstance(result, ConverterError):
            result.log = _log(folder)
    if isinstance(result, Error):
        raise result
    return result


def _take() -> _Worker:
    while True:
        try:
            worker = _idle[os.getpid()].pop()
        except LookupError:
            return _Worker()
        if worker.expiry:
            worker.expiry.cancel()
        if worker.process.poll() is None:
            return worker
        worker.stop()


def _give_back(worker: _Worker) -> None:
    if worker.process.poll() is not None:
        worker.stop()
        return
    worker.expiry = threading.Timer(IDLE_SECONDS, _retire, [worker])
    worker.expiry.daemon = True
    _idle.setdefault(os.getpid(), []).append(worker)
    worker.expiry.start()


def _retire(worker: _Worker) -> None:
    try:
        _idle[os.getpid()].remove(worker)
    except ValueError:  # A conversion has just taken it.
        return
    worker.stop()


@atexit.register
def _retire_all() -> None:
    for worker in list(_idle.get(os.getpid(), ())):
        _retire(worker)


def _log(folder: Path) -> str:
    if not (folder / "log").exists():
        return ""
    with open(folder / "log", "rb") as file:
        file.seek(max(file.seek(0, os.SEEK_END) - _LOG_BYTES, 0))
        return file.read().decode(errors="replace")


def _cause(status: int | None, timeout: float, log: str) -> str:
    if status is None:
        return f"the converter was stopped after its time limit of {timeout:g} s"
    how = signal.strsignal(-status) if status < 0 else f"exit status {status}"
    last_words = [f": {found[1] or found[0]}" for found in _FATAL_LINE.finditer(log)]
    return f"the converter crashed ({how}){last_words[-1] if last_words else ''}"
