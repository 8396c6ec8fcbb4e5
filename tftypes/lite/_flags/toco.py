"""What the converter is to do with a model. docs/reference/lite-flags.md says what becomes of each flag."""

from tftypes.lite._flags.enums import FileFormat
from tftypes.lite._flags.message import DataType, Field, Message, Plain


class TocoFlags(Message, proto="TocoFlags"):
    """What the converter is to do with the model. TensorFlow now calls this message `ConverterFlags`.

    Attributes:
        input_format: The source's format. Found from the source when unset. A `TFLITE` source can only be drawn.
        output_format: The result's format. `TFLITE` when unset. `TENSORFLOW_GRAPHDEF` selects `toco`.
        inference_type: The type of real numbers in the result: `FLOAT`, `QUANTIZED_UINT8` or `QUANTIZED_INT8`.
        inference_input_type: The same for the inputs alone. `inference_type` when unset.
        default_ranges_min: With `default_ranges_max`, a guess at the range of each array that has none.
        default_ranges_max: See `default_ranges_min`.
        default_int16_ranges_min: With `default_int16_ranges_max`, the same for arrays quantised to 16 bits.
        default_int16_ranges_max: See `default_int16_ranges_min`.
        drop_fake_quant: Remove the graph's FakeQuant nodes.
        reorder_across_fake_quant: Let rewrites cross FakeQuant nodes, though the arithmetic then differs from training.
        allow_custom_ops: Write operators that TensorFlow Lite lacks as custom ones.
        drop_control_dependency: Remove the edges that only order nodes. When unset, true; but false for GraphDef
            output, for TF1 control flow, and for a SavedModel converted whole.
        debug_disable_recurrent_cell_fusion: Do not fuse LSTM cells.
        propagate_fake_quant_num_bits: Take the width of arrays from FakeQuant nodes.
        allow_nudging_weights_to_use_fast_gemm_kernel: Move uint8 weights of 0 to 1 where a fast kernel needs that.
        dedupe_array_min_size_bytes: Equal constants of at least this size are stored once. 64 when unset.
        split_tflite_lstm_inputs: Write many-input LSTM cells, which LiteRT cannot run. Unset, it is passed as false.
        quantize_weights: The old name of `post_training_quantize`.
        dump_graphviz_dir: A folder for drawings of the graph at each stage.
        dump_graphviz_include_video: Draw it after every rewrite too.
        post_training_quantize: Store the weights of a float model in 8 bits.
        enable_select_tf_ops: Use TensorFlow's own kernels, through Flex, for operators that TensorFlow Lite lacks.
        force_select_tf_ops: Use them for every operator.
        quantize_to_float16: With `post_training_quantize`, store the weights as float16 instead.
        allow_dynamic_tensors: Allow shapes that are only known at run time. True when unset.
    """

    input_format: Field[FileFormat, FileFormat | str] = Field()
    output_format: Field[FileFormat, FileFormat | str] = Field()
    inference_type: DataType = Field()
    inference_input_type: DataType = Field()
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
