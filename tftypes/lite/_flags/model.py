"""What the converter must know about a model. docs/reference/lite-flags.md says what becomes of each flag."""

from collections.abc import Iterable, Iterator
from typing import Self

from tftypes._specs.signature import Signature
from tftypes._specs.tensor_spec import TensorSpec
from tftypes._text import listed, quoted, suggestion
from tftypes.lite._errors import FlagsError
from tftypes.lite._flags.enums import DATA_TYPES, IODataType, dtype_name
from tftypes.lite._flags.message import DataType, Field, Message, Plain, Repeated
from tftypes.lite._flags.ports import Port, arrays_of, find_port, fits, port_of
from tftypes.lite._flags.quantization import Quantization
from tftypes.lite._wording import shape_text

_Shape = Field[tuple[int, ...] | None, Iterable[int | None]]


class InputArray(Message, proto="InputArray"):
    """One input of the model.

    Attributes:
        name: A key of the model's signature, or a tensor of its graph. It may be left out if there is one input.
        shape: The sizes, with -1 for an unknown one. `()` is a scalar, and None is "as in the graph".
        mean_value: With `std_value`, how a quantised input is read: `real = (q - mean_value) / std_value`.
        std_value: See `mean_value`. 1 when unset.
        data_type: The array's type in the original graph, not in the converted model.
    """

    name: Plain[str] = Field()
    shape: _Shape = Field()
    mean_value: Plain[float] = Field()
    std_value: Plain[float] = Field()
    data_type: DataType = Field()

    @classmethod
    def from_spec(cls, spec: TensorSpec, name: str | None = None) -> Self:
        """The array that a spec describes, under `name` or else the spec's own. Named axes become unknown sizes."""
        name = spec.name if name is None else name
        data_type = DATA_TYPES.get(getattr(spec.dtype, "name", ""))
        if data_type is None and spec.dtype is not None:
            raise FlagsError(f"input {quoted(name or '')}: the converter has no single data type for {spec.dtype}")
        return cls(name=name, shape=None if spec.shape.rank is None else spec.shape.as_list(), data_type=data_type)

    def to_spec(self) -> TensorSpec:
        """The array's spec. What is unset stays unknown."""
        if self.shape and min(self.shape) < -1:
            raise FlagsError(f"input {quoted(self.name)} has the size {min(self.shape)}")
        sizes = None if self.shape is None else [None if size == -1 else size for size in self.shape]
        return TensorSpec(sizes, dtype_name(self.data_type) if self.data_type else None, self.name or None)

    def with_range(self, min: float, max: float, data_type: IODataType = IODataType.QUANTIZED_UINT8) -> Self:
        """A copy whose mean and std spread the integers of `data_type` over the real numbers from `min` to `max`."""
        quantization = Quantization(min, max, data_type)
        return self.replace(mean_value=quantization.mean, std_value=quantization.std)


class RnnState(Message, proto="RnnState"):
    """An array that each run reads, and that the previous run wrote.

    Attributes:
        state_array: The array that holds the state.
        back_edge_source_array: The array that is copied into it after a run.
        discardable: The converter may drop the state if nothing uses it.
        size: The size of the state's last axis.
        num_dims: The state's rank. The other axes have size 1.
    """

    state_array: Plain[str] = Field()
    back_edge_source_array: Plain[str] = Field()
    discardable: Plain[bool] = Field()
    size: Plain[int] = Field()
    num_dims: Plain[int] = Field()


class ModelCheck(Message, proto="ModelFlags.ModelCheck"):
    """A bound on how many of something the converted model holds.

    Attributes:
        count_type: An operator (`Conv` or `CONV_2D`), `Total` for all operators, or `Arrays`. `None` checks nothing.
        count_min: The fewest allowed. Negative, as when unset, for no bound.
        count_max: The most allowed. Below `count_min`, as when unset, it asks for exactly `count_min`.
    """

    count_type: Plain[str] = Field()
    count_min: Plain[int] = Field()
    count_max: Plain[int] = Field()


class ArraysExtraInfo(Message, proto="ArraysExtraInfo"):
    """Facts about arrays that the graph does not record, above all their ranges. Later entries win."""

    class Entry(Message, proto="ArraysExtraInfo.Entry"):
        """Facts about one array, or about every array whose whole name matches a pattern.

        Attributes:
            name: The array.
            name_regexp: The pattern, in Python's syntax.
            min: With `max`, the real range to quantise the array over.
            max: See `min`.
            data_type: The array's type in a quantised model.
            shape: The array's shape.
            constant_float_value: Makes the array a constant of that shape, filled with this value, and no input.
        """

        name: Plain[str] = Field()
        name_regexp: Plain[str] = Field()
        min: Plain[float] = Field()
        max: Plain[float] = Field()
        data_type: DataType = Field()
        shape: _Shape = Field()
        constant_float_value: Plain[float] = Field()

    entries: Repeated[Entry] = Field()


class ModelFlags(Message, proto="ModelFlags"):
    """What the converter needs to know about the model.

    Attributes:
        input_arrays: The inputs, in order. Found from the model when empty. An inner tensor cuts the graph there.
        output_arrays: The outputs, in order. Found from the model when empty.
        variable_batch: The converted model takes any size on the first axis of its inputs.
        rnn_states: Arrays that carry state from one run to the next, in an LSTM cell that the engine fuses.
        model_checks: Counts that the converted model must meet.
        allow_nonexistent_arrays: Leave out inputs and outputs that the graph lacks, instead of refusing them.
        allow_nonascii_arrays: Allow names outside printable ASCII.
        arrays_extra_info: Ranges and other facts about single arrays.
        change_concat_input_ranges: A concatenation may give its inputs one range. True when unset.
        saved_model_dir: The SavedModel that the flags are for. If set, it must be the source.
        saved_model_tags: Which graph of a SavedModel to convert. By default the only one, or else `serve`.
        saved_model_exported_names: The one signature to convert. By default the only one, or else `serving_default`.
    """

    input_arrays: Repeated[InputArray] = Field()
    output_arrays: Repeated[str] = Field()
    variable_batch: Plain[bool] = Field()
    rnn_states: Repeated[RnnState] = Field()
    model_checks: Repeated[ModelCheck] = Field()
    allow_nonexistent_arrays: Plain[bool] = Field()
    allow_nonascii_arrays: Plain[bool] = Field()
    arrays_extra_info: Plain[ArraysExtraInfo] = Field()
    change_concat_input_ranges: Plain[bool] = Field()
    saved_model_dir: Plain[str] = Field()
    saved_model_tags: Repeated[str] = Field()
    saved_model_exported_names: Repeated[str] = Field()

    @classmethod
    def from_signature(cls, signature: Signature) -> Self:
        """The inputs and outputs of an annotated function's signature, or of a SavedModel's."""
        inputs, outputs = arrays_of(signature)
        return cls(
            input_arrays=[InputArray.from_spec(spec, key) for key, spec in inputs.items()], output_arrays=outputs
        )

    def check(self, signature: Signature) -> None:
        """Raise `FlagsError`, with every difference, unless the inputs and outputs named here fit the signature."""
        if problems := list(_differences(self, signature)):
            raise FlagsError(*problems)


def contradictions(array: InputArray, port: Port, variable_batch: bool) -> Iterator[str]:
    """How a stated input differs from the model's own."""
    subject = f"input {quoted(array.name)}"
    if array.data_type and port.dtype and dtype_name(array.data_type) != port.stored_dtype:
        quantized = array.data_type.name.startswith("QUANTIZED_")
        hint = "; the type in the converted model is inference_input_type" if quantized else ""
        yield f"{subject} has data_type {array.data_type.name}, but the model's is {port.dtype}{hint}"
    if array.shape is not None and port.shape is not None and not fits(array.shape, port.shape, int(variable_batch)):
        hint = "; variable_batch frees the first axis" if fits(array.shape, port.shape, 1) else ""
        yield f"{subject} has shape {shape_text(array.shape)}, but the model's is {shape_text(port.shape)}{hint}"


def _differences(flags: ModelFlags, signature: Signature) -> Iterator[str]:
    inputs, outputs = ([port_of(key, spec) for key, spec in specs.items()] for specs in arrays_of(signature))
    stated = set()
    for array in flags.input_arrays:
        if port := find_port(array.name, inputs):
            stated.add(port.key)
            yield from contradictions(array, port, flags.variable_batch)
        else:
            yield _unknown("input", array.name, inputs)
    if flags.input_arrays and (missing := [port.key for port in inputs if port.key not in stated]):
        yield f"input_arrays lacks the signature's {listed(missing)}"
    yield from (_unknown("output", name, outputs) for name in flags.output_arrays if not find_port(name, outputs))


def _unknown(role: str, name: str, ports: list[Port]) -> str:
    keys = [port.key for port in ports]
    return f"the signature has no {role} {quoted(name)}{suggestion(name, keys) or f'; it has {listed(keys)}'}"
