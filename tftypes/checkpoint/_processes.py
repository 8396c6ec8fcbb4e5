"""The processes that take part in one save, and how they hear from each other."""

import importlib
import pickle
import sys
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple, TypeVar

import numpy as np

from tftypes._slices.placed import is_dtensor
from tftypes._types.errors import Error

_Result = TypeVar("_Result")


class Processes(NamedTuple):
    """All those of a job. `gather` gives each of them the values of all, in order, and so waits for all."""

    own: int
    device: int  # This process's first, which saves the tensors that are not sharded.
    device_count: int
    gather: Callable[[Any], list[Any]]

    def each(self, step: Callable[[], _Result]) -> list[_Result]:
        """Every process's result. If the step fails in one it fails in all, so that none is left waiting."""
        try:
            result = step()
        except Exception as error:
            self.gather((None, f"{type(error).__name__}: {error}"))
            raise
        outcomes = self.gather((result, ""))
        for process, (_, failure) in enumerate(outcomes):
            if failure:
                raise Error(f"the save failed in process {process}: {failure}")
        return [result for result, _ in outcomes]


def processes_of(placed: Iterable[Any]) -> Processes | None:
    """The job over which these sharded tensors are spread. None if this process has all of them."""
    for tensor in placed:
        if is_dtensor(tensor):
            distributed = sys.modules["torch.distributed"]
            rank, size = distributed.get_rank(), distributed.get_world_size()
            if size > 1:
                return Processes(rank, rank, size, _gather_in_torch)
        elif not tensor.is_fully_addressable:
            jax = sys.modules["jax"]
            devices = jax.devices()
            return Processes(jax.process_index(), devices.index(jax.local_devices()[0]), len(devices), _gather_in_jax)
    return None


def _gather_in_torch(value: Any) -> list[Any]:
    distributed = sys.modules["torch.distributed"]
    values = [None] * distributed.get_world_size()
    distributed.all_gather_object(values, value)
    return values


def _gather_in_jax(value: Any) -> list[Any]:
    """jax gathers only arrays of one size. Unpickling stops before the padding."""
    gather = importlib.import_module("jax.experimental.multihost_utils").process_allgather
    own = pickle.dumps(value)
    longest = int(gather(np.int32(len(own))).max())
    return [pickle.loads(row.tobytes()) for row in gather(np.frombuffer(own.ljust(longest), np.uint8))]
