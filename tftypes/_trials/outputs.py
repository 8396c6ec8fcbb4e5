"""Two models on the same samples: how far apart their outputs are, and what of that is a reason to stop."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from tftypes._formats import ModelFile
from tftypes._formats.diff.interfaces import Gap, paired_ports
from tftypes._formats.model_file import Change
from tftypes._sizes import tensor_text
from tftypes._text import counted, listed, quoted
from tftypes._trials.errors import OutputError
from tftypes._trials.running import Runnable
from tftypes._trials.samples import read_samples
from tftypes._types.errors import BadValueError, RunError
from tftypes._weights.work import Progress
from tftypes.pipeline import GraphRunner

_BATCH_SIZE = 32


@dataclass
class Outcome:
    """`errors` is empty if the models could not be run to the end."""

    count: int = 0
    errors: list[OutputError] = field(default_factory=list)
    changes: list[Change] = field(default_factory=list)
    gaps: list[Gap] = field(default_factory=list)


class Trial:
    """Making one checks the samples against the old model, which is quick. The new one's faults are its result."""

    def __init__(self, old: ModelFile, new: ModelFile, path: str, signature: str | None) -> None:
        self._old, self._new = Runnable(old, signature), Runnable(new, signature)
        self._samples, self._path = read_samples(path), path
        self._is_one_format = old.kind == new.kind
        by_position = self._old.interface.takes_by_position and self._new.interface.takes_by_position
        self._twins = paired_ports(self._old.inputs, self._new.inputs, by_position=by_position and self._is_one_format)
        self._columns = self._columns_for(self._old, self._twins)
        self._old_size = self._old.batch_size(self._columns)
        self._count = len(next(iter(self._columns.values())))

    def run(self, max_error: float | None, progress: Progress | None = None) -> Outcome:
        old, new, found = self._old, self._new, Outcome(self._count)
        try:
            columns = self._columns_for(new, {theirs: ours for ours, theirs in self._twins.items()})
            size = new.batch_size(columns)
        except RunError as error:
            return Outcome(changes=[Change(True, "samples", str(error))])
        sizes = [one for one in (self._old_size, size) if one]
        step = math.lcm(*sizes) if sizes else _BATCH_SIZE
        if sizes and self._count % step:
            raise BadValueError(
                f"the models take batches of {step}, which {counted(self._count, 'sample')} do not fill"
            )
        by_position = old.interface.gives_by_position and new.interface.gives_by_position and self._is_one_format
        pairs = paired_ports(old.outputs, new.outputs, by_position=by_position)
        found.changes = [Change(True, f"output {name!r}", "removed") for name in old.outputs if name not in pairs]
        if others := [name for name in old.interface.outputs if name not in old.outputs]:
            found.gaps.append(Gap(f"these outputs are not plain tensors, and were not measured: {listed(others)}"))
        errors = {name: OutputError(name) for name in old.outputs if name in pairs}
        with old.load() as first, new.load() as second:
            for start in range(0, self._count, step):
                rows = range(start, min(start + step, self._count))
                before = _results(old, first, self._columns, rows, self._old_size)
                try:
                    after = _results(new, second, columns, rows, size)
                except RunError as error:
                    return Outcome(changes=[Change(True, "samples", str(error))])
                for name, measured in list(errors.items()):
                    if misfit := self._misfit(name, before[name], pairs[name], after[pairs[name]]):
                        found.changes.append(Change(True, f"output {name!r}", f"on the samples it is {misfit}"))
                        del errors[name]
                    else:
                        measured.add(before[name], after[pairs[name]])
                if progress:
                    progress(rows.stop, self._count)
        found.errors = list(errors.values())
        for one in found.errors:
            if one.new_nans:
                found.changes.append(Change(True, f"output {one.name!r}", f"NaN in {counted(one.new_nans, 'value')}"))
            elif max_error is not None and (excess := one.excess(max_error)):
                found.changes.append(Change(True, f"output {one.name!r}", excess))
        return found

    def _columns_for(self, model: Runnable, twins: Mapping[str, str]) -> dict[str, Any]:
        """An input's samples are under its own name, or under that of its twin in the other model."""
        samples, wants = self._samples, f"{model.file.path} takes {listed(model.inputs)}"
        if not isinstance(samples, Mapping):
            if len(model.inputs) != 1:
                raise RunError(f"{self._path} is one array, but {wants}: save them by name, with np.savez")
            samples = dict.fromkeys(model.inputs, samples)
        keys = {name: name if name in samples else twins.get(name, name) for name in model.inputs}
        if not keys or any(key not in samples for key in keys.values()):
            raise RunError(f"{self._path} has {listed(samples)}, but {wants}")
        columns = {name: samples[key] for name, key in keys.items()}
        if empty := [name for name, column in columns.items() if not (column.ndim and len(column))]:
            raise RunError(f"{self._path} has no samples for {quoted(empty[0])}: its first axis must count them")
        if len({len(column) for column in columns.values()}) > 1:
            raise RunError(f"in {self._path}, the inputs {listed(columns)} have different numbers of samples")
        return columns

    def _misfit(self, name: str, old: Any, other: str, new: Any) -> str | None:
        """Where both files record a dtype, a change in it is one of the interfaces."""
        is_recorded = self._old.outputs[name].spec.dtype and self._new.outputs[other].spec.dtype
        if old.shape == new.shape and (is_recorded or old.dtype == new.dtype or old.dtype.kind in "OSU"):
            return None
        return f"{tensor_text(new.dtype, new.shape)}, and was {tensor_text(old.dtype, old.shape)}"


def _results(
    model: Runnable, stage: GraphRunner, columns: Mapping[str, Any], rows: range, size: int | None
) -> dict[str, Any]:
    size = size or len(rows)
    parts = [model.run(stage, columns, slice(start, start + size)) for start in rows[::size]]
    return {name: np.concatenate([np.atleast_1d(part[name]) for part in parts]) for name in model.outputs}
