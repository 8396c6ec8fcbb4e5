"""The converter's flags, as typed, immutable records. docs/reference/lite-flags.md says what becomes of each."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Self

from tftypes._text import quoted
from tftypes.lite._enums import DATA_TYPES, FileFormat, IODataType, dtype_name
from tftypes.lite._errors import FlagsError
from tftypes.lite._message import Field, Message, Plain, Repeated
from tftypes.lite._quantization import Quantization

if TYPE_CHECKING:
    from tftypes import Signature, TensorSpec

_Shape = Field[tuple[int, ...] | None, Iterable[int | None]]
_DataType = Field[IODataType, IODataType | str]


class InputArray(Message, proto="InputArray"):
    """One input of the model.

    Attributes:
        name: A key of the model's signature, or a tensor of its graph.
        shape: The sizes, with -1 for an unknown one. `()` is a scalar, and None is "as in the graph".
        mean_value: With `std_value`, how a quantised input is read: `real = (q - mean_value) / std_value`.
        std_value: See `mean_value`. 1 when unset.
        data_type: The array's type in the original graph, not in the converted model.
    """

    __module__ = "tftypes.lite"

    name: Plain[str] = Field()
    shape: _Shape = Field()
    mean_value: Plain[float] = Field()
    std_value: Plain[float] = Field()
    data_type: _DataType = Field()

    @classmethod
    def from_spec(cls, spec: "TensorSpec", name: str | None = None) -> Self:
        """The array that a spec describes, under `name` or else the spec's own. Named axes become unknown sizes."""
        name = spec.name if name is None else name
        data_type = DATA_TYPES.get(getattr(spec.dtype, "name", ""))
        if data_type is None and spec.dtype is not None:
            raise FlagsError(f"input {quoted(name or '')}: the converter has no single data type for {spec.dtype}")
        return cls(name=name, shape=None if spec.shape.rank is None else spec.shape.as_list(), data_type=data_type)

    def to_spec(self) -> "TensorSpec":
        """The array's spec. What is unset stays unknown."""
        from tftypes import TensorSpec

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

    __module__ = "tftypes.lite"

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

    __module__ = "tftypes.lite"

    count_type: Plain[str] = Field()
    count_min: Plain[int] = Field()
    count_max: Plain[int] = Field()


class ArraysExtraInfo(Message, proto="ArraysExtraInfo"):
    """Facts about arrays that the graph does not record, above all their ranges. Later entries win."""

    __module__ = "tftypes.lite"

    class Entry(Message, proto="ArraysExtraInfo.Entry"):
        """Facts about one array, or about every array whose whole name matches a pattern.

        Attributes:
            name: The array.
            name_regexp: The pattern.
            min: With `max`, the real range to quantise the array over.
            max: See `min`.
            data_type: The array's type in a quantised model.
            shape: The array's shape.
            constant_float_value: Makes the array a constant of that shape, filled with this value.
        """

        __module__ = "tftypes.lite"

        name: Plain[str] = Field()
        name_regexp: Plain[str] = Field()
        min: Plain[float] = Field()
        max: Plain[float] = Field()
        data_type: _DataType = Field()
        shape: _Shape = Field()
        constant_float_value: Plain[float] = Field()

    entries: Repeated[Entry] = Field()


class ModelFlags(Message, proto="ModelFlags"):
    """What the converter needs to know about the model.

    Attributes:
        input_arrays: The inputs, in order. Found from the model when empty.
        output_arrays: The outputs, in order. Found from the model when empty.
        variable_batch: The converted model takes any size on the first axis of its inputs.
        rnn_states: Arrays that carry state from one run to the next.
        model_checks: Counts that the converted model must meet.
        allow_nonexistent_arrays: Leave out inputs and outputs that the graph lacks, instead of refusing them.
        allow_nonascii_arrays: Allow names outside printable ASCII.
        arrays_extra_info: Ranges and other facts about single arrays.
        change_concat_input_ranges: A concatenation may give its inputs one range. True when unset.
        saved_model_tags: Which graph of a SavedModel to convert.
        saved_model_exported_names: Which signature of a SavedModel to convert. At most one.
    """

    __module__ = "tftypes.lite"

    input_arrays: Repeated[InputArray] = Field()
    output_arrays: Repeated[str] = Field()
    variable_batch: Plain[bool] = Field()
    rnn_states: Repeated[RnnState] = Field()
    model_checks: Repeated[ModelCheck] = Field()
    allow_nonexistent_arrays: Plain[bool] = Field()
    allow_nonascii_arrays: Plain[bool] = Field()
    arrays_extra_info: Plain[ArraysExtraInfo] = Field()
    change_concat_input_ranges: Plain[bool] = Field()
    saved_model_tags: Repeated[str] = Field()
    saved_model_exported_names: Repeated[str] = Field()

    @classmethod
    def from_signature(cls, signature: "Signature") -> Self:
        """The inputs and outputs of an annotated function's signature, or of a SavedModel's."""
        from tftypes.lite._signatures import arrays_of

        inputs, outputs = arrays_of(signature)
        return cls(
            input_arrays=[InputArray.from_spec(spec, key) for key, spec in inputs.items()], output_arrays=outputs
        )

    def check(self, signature: "Signature") -> None:
        """Raise `FlagsError`, with every difference, unless the inputs and outputs named here fit the signature."""
        from tftypes.lite._signatures import differences

        if problems := list(differences(self, signature)):
            raise FlagsError(*problems)


class TocoFlags(Message, proto="TocoFlags"):
    """What the converter is to do with the model. TensorFlow now calls this message `ConverterFlags`.

    Attributes:
        input_format: The source's format. Found from the source when unset.
        output_format: The result's format. `TFLITE` when unset.
        inference_type: The type of real numbers in the result: `FLOAT`, `QUANTIZED_UINT8` or `QUANTIZED_INT8`.
        inference_input_type: The same for the inputs alone. `inference_type` when unset.
        default_ranges_min: With `default_ranges_max`, a guess at the range of each array that has none.
        default_ranges_max: See `default_ranges_min`.
        default_int16_ranges_min: With `default_int16_ranges_max`, the same for arrays quantised to 16 bits.
        default_int16_ranges_max: See `default_int16_ranges_min`.
        drop_fake_quant: Remove the graph's FakeQuant nodes.
        reorder_across_fake_quant: Let rewrites cross FakeQuant nodes, though the arithmetic then differs from training.
        allow_custom_ops: Write operators that TensorFlow Lite lacks as custom ones.
        drop_control_dependency: Remove the edges that only order nodes. When unset, true unless writing a GraphDef.
        debug_disable_recurrent_cell_fusion: Do not fuse LSTM cells.
        propagate_fake_quant_num_bits: Take the width of arrays from FakeQuant nodes.
        allow_nudging_weights_to_use_fast_gemm_kernel: Move uint8 weights of 0 to 1 where a fast kernel needs that.
        dedupe_array_min_size_bytes: Equal constants of at least this size are stored once. 64 when unset.
        split_tflite_lstm_inputs: Write LSTM cells in their many-input form, which LiteRT cannot run.
        quantize_weights: The old name of `post_training_quantize`.
        dump_graphviz_dir: A folder for drawings of the graph at each stage.
        dump_graphviz_include_video: Draw it after every rewrite too.
        post_training_quantize: Store the weights of a float model in 8 bits.
        enable_select_tf_ops: Use TensorFlow's own kernels for operators that TensorFlow Lite lacks.
        force_select_tf_ops: Use them for every operator.
        quantize_to_float16: With `post_training_quantize`, store the weights as float16 instead.
        allow_dynamic_tensors: Allow shapes that are only known at run time. True when unset.
    """

    __module__ = "tftypes.lite"

    input_format: Field[FileFormat, FileFormat | str] = Field()
    output_format: Field[FileFormat, FileFormat | str] = Field()
    inference_type: _DataType = Field()
    inference_input_type: _DataType = Field()
    default_ranges_min: Plain[float] = Field()
    default_ranges_max: Plain[float] = Field()
    default_int16_ranges_min: Plain[float] = Field()
    default_int16_ranges_max: Plain[float] = Field()
    drop_fake_quant: Plain[bool] = Field()
    reorder_across_fake_quant: Plain[bool] = Field()
    allow_custom_ops: Plain[bool] = Field()
    drop_control_dependency: Plain[bool] = Field()
    debug_disable_recurrent_cell_fusion: Plain[bool] = Field()
    propagate_fake_quant_num_bits: Plain[bool] = Field()
    allow_nudging_weights_to_use_fast_gemm_kernel: Plain[bool] = Field()
    dedupe_array_min_size_bytes: Plain[int] = Field()
    split_tflite_lstm_inputs: Plain[bool] = Field()
    quantize_weights: Plain[bool] = Field()
    dump_graphviz_dir: Plain[str] = Field()
    dump_graphviz_include_video: Plain[bool] = Field()
    post_training_quantize: Plain[bool] = Field()
    enable_select_tf_ops: Plain[bool] = Field()
    force_select_tf_ops: Plain[bool] = Field()
    quantize_to_float16: Plain[bool] = Field()
    allow_dynamic_tensors: Plain[bool] = Field()
