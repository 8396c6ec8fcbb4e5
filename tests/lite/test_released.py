"""Files of flags that released versions wrote, which every later one must read. Never write one of them again."""

import pytest

from tests.support import ROOT
from tftypes.lite import ArraysExtraInfo, InputArray, ModelCheck, ModelFlags, RnnState, TocoFlags

FOLDER = ROOT / "tests" / "data" / "released" / "0.1" / "flags"

EXTRA_INFO = ArraysExtraInfo(
    entries=[
        ArraysExtraInfo.Entry(name="dense/Relu:0", min=0, max=0.1, data_type="QUANTIZED_INT16"),
        ArraysExtraInfo.Entry(name_regexp=r'conv_\d+/"?.*', shape=[2, 3], constant_float_value=-1.5),
    ]
)
WRITTEN = {
    "arrays_extra_info": EXTRA_INFO,
    "model_flags": ModelFlags(
        input_arrays=[
            InputArray(name="image", shape=[-1, 8, 8, 3], mean_value=127.5, std_value=0.1, data_type="FLOAT"),
            InputArray(name="größe", shape=[], std_value=1, data_type="PLAIN_INT8"),
            InputArray(name="codes", data_type="QUANTIZED_INT8"),
        ],
        output_arrays=["scores", "detect:1"],
        variable_batch=True,
        rnn_states=[RnnState(state_array="h", back_edge_source_array="next", discardable=True, size=4, num_dims=2)],
        model_checks=[ModelCheck(count_type="Conv", count_min=1, count_max=2), ModelCheck()],
        allow_nonexistent_arrays=False,
        allow_nonascii_arrays=True,
        arrays_extra_info=EXTRA_INFO,
        change_concat_input_ranges=False,
        saved_model_tags=["serve", "gpu"],
        saved_model_exported_names=["serving_default"],
    ),
    "toco_flags": TocoFlags(
        input_format="TENSORFLOW_GRAPHDEF",
        output_format="TFLITE",
        inference_type="QUANTIZED_INT8",
        inference_input_type="QUANTIZED_UINT8",
        default_ranges_min=-0.1,
        default_ranges_max=6,
        default_int16_ranges_min=-8,
        default_int16_ranges_max=7.5,
        drop_fake_quant=True,
        reorder_across_fake_quant=False,
        allow_custom_ops=True,
        drop_control_dependency=False,
        debug_disable_recurrent_cell_fusion=True,
        propagate_fake_quant_num_bits=False,
        allow_nudging_weights_to_use_fast_gemm_kernel=True,
        dedupe_array_min_size_bytes=2**40,
        split_tflite_lstm_inputs=False,
        quantize_weights=True,
        dump_graphviz_dir="drawings\\first try",
        dump_graphviz_include_video=False,
        post_training_quantize=True,
        enable_select_tf_ops=False,
        force_select_tf_ops=True,
        quantize_to_float16=False,
        allow_dynamic_tensors=True,
    ).replace(select_user_tf_ops=["Mine"], disable_per_channel_quantization=True),
}


@pytest.mark.parametrize("name", WRITTEN)
def test_flags_of_0_1_read_back_whole(name):
    flags, binary, text = WRITTEN[name], FOLDER / f"{name}.pb", FOLDER / f"{name}.pbtxt"
    kind = type(flags)
    assert kind.from_bytes(binary.read_bytes()) == kind.from_file(binary) == flags
    assert kind.from_text(text.read_text("utf-8")) == kind.from_file(text) == flags
