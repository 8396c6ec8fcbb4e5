"""The child's side of `_process`. Imports TensorFlow once, then runs each job in a fork of itself.

A fork may crash freely, and starts with none of the global state that the engines leave behind. Only Linux can fork
safely after these imports; elsewhere the worker runs one job itself and exits.
"""

import importlib
import os
import pickle
import signal
import sys
import traceback
from typing import NoReturn

from tftypes._types.errors import Error
from tftypes.lite._errors import ConverterError
from tftypes.lite._wording import gist

# The caller enforces the time limit. This is for a job whose caller was killed.
_GRACE_SECONDS = 5


def _serve() -> None:
    replies = os.dup(1)
    while True:
        try:
            folder, directory, seconds = pickle.load(sys.stdin.buffer)
        except EOFError:
            return
        with open(os.path.join(folder, "log"), "wb") as log:
            os.dup2(log.fileno(), 1)
            os.dup2(log.fileno(), 2)
        os.chdir(directory)
        importlib.import_module("tftypes.lite._job")
        if sys.platform != "linux":
            _run(folder)
        child = os.fork()
        if child == 0:
            os.close(replies)
            signal.alarm(seconds + _GRACE_SECONDS)
            _run(folder)
        os.write(replies, b"%d\n" % os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))


def _run(folder: str) -> NoReturn:
    status = 1
    try:
        with open(os.path.join(folder, "job"), "rb") as file:
            function, arguments = pickle.load(file)
        module, _, name = function.partition(":")
        try:
            result = getattr(importlib.import_module(module), name)(*arguments)
        except Error as error:
            result = error
        except Exception as error:  # TensorFlow raises every class of exception, plain `Exception` most of all.
            traceback.print_exc()
            result = ConverterError(f"TensorFlow failed: {gist(error)}")
        with open(os.path.join(folder, "result"), "wb") as output:
            pickle.dump(result, output, pickle.HIGHEST_PROTOCOL)
        status = 0
    except BaseException:
        traceback.print_exc()
    finally:
        sys.stderr.flush()
        os._exit(status)


if __name__ == "__main__":
    _serve()
