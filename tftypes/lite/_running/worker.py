"""The child's side of `process`. Imports TensorFlow once, then runs each job in a fork of itself.

A fork may crash freely, and starts with none of the global state that the engines leave behind. Only Linux can fork
safely after these imports; elsewhere the worker runs one job itself and exits.

The caller imports this module to name a job, so only the functions import TensorFlow.
"""

import os
import pickle
import signal
import sys
import traceback
from pathlib import Path
from typing import Any

from tftypes._types.errors import Error
from tftypes.lite._errors import ConverterError
from tftypes.lite._running.result import Conversion
from tftypes.lite._wording import gist

# The caller enforces the time limit. This is for a job whose caller was killed.
_GRACE_SECONDS = 5


def convert(*job: Any) -> Conversion:
    from tftypes.lite._running.job import Job

    return Job(*job).run()


def export_keras(path: Any, folder: str) -> list[str]:
    from tftypes.lite._running import tensorflow

    return tensorflow.export_keras(path, folder)


def serve() -> None:
    import multiprocessing

    replies = os.dup(1)
    while True:
        try:
            folder, directory, seconds = pickle.load(sys.stdin.buffer)
        except EOFError:
            return
        with open(folder / "log", "wb") as log:
            os.dup2(log.fileno(), 1)
            os.dup2(log.fileno(), 2)
        os.chdir(directory)
        import tftypes.lite._running.job  # noqa: F401  # Here, for the forks to inherit and the log to show a failure.

        if sys.platform != "linux":
            _run(folder)
            os._exit(0)
        fork = multiprocessing.get_context("fork").Process(target=_run_in_fork, args=(folder, replies, seconds))
        fork.start()
        fork.join()
        os.write(replies, f"{fork.exitcode}\n".encode())


def _run_in_fork(folder: Path, replies: int, seconds: int) -> None:
    os.close(replies)
    signal.alarm(seconds + _GRACE_SECONDS)
    _run(folder)


def _run(folder: Path) -> None:
    with open(folder / "job", "rb") as file:
        function, arguments = pickle.load(file)
    try:
        result = function(*arguments)
    except Error as error:
        result = error
    except Exception as error:  # TensorFlow raises every class of exception, plain `Exception` most of all.
        traceback.print_exc()
        result = ConverterError(f"TensorFlow failed: {gist(error)}")
    with open(folder / "result", "wb") as output:
        pickle.dump(result, output, pickle.HIGHEST_PROTOCOL)
