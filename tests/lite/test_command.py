"""`tftypes convert`, with the old commands' lines and the places where their users got stuck."""

import json
import shlex

import numpy as np
import pytest

from tests.lite.helpers import run
from tests.lite.models import KERNEL, SAMPLES, expected, graph_of
from tests.support import need, run_python
from tftypes.cli import main
from tftypes.lite import ModelCheck, ModelFlags, RnnState, TocoFlags

UINT8 = "--inference_type=QUANTIZED_UINT8 --default_ranges_min=-6 --default_ranges_max 6"


@pytest.fixture
def command(sources, tmp_path, monkeypatch, capsys):
    """Runs in an empty folder, but for the models, and gives the exit code and all that was printed."""
    monkeypatch.chdir(tmp_path)
    for name in ("frozen", "tf1", "tf2"):
        (tmp_path / sources[name].name).symlink_to(sources[name])
    np.save("samples.npy", SAMPLES)

    def call(line):
        try:
            status = main(["convert", *shlex.split(line)])
        except SystemExit as stop:
            status = stop.code
        printed = capsys.readouterr()
        return status, printed.out + printed.err

    return call


def report(command, line):
    status, printed = command(f"{line} --json")
    assert status == 0, printed
    return json.loads(printed)


def test_both_old_commands_mean_the_same(command):
    toco = report(
        command,
        "--input_file=frozen.pb --input_format=TENSORFLOW_GRAPHDEF --output_format=TFLITE --input_array=x "
        "--output_array=y --input_shape=1,8,8,3 --input_data_type=FLOAT --input_type=QUANTIZED_UINT8 "
        f"--mean_value=128 --std_value=127 {UINT8} --allow_custom_ops --dry-run",
    )
    script = report(
        command,
        "--enable_v1_converter --graph_def_file frozen.pb --input_arrays x --output_arrays y --input_shapes=1,8,8,3 "
        f"--mean_values=128 --std_dev_values=127 {UINT8.replace('QUANTIZED_U', 'u')} --allow_custom_ops=TRUE --dry_run",
    )
    assert toco == script and "std_value: 127" in toco["model_flags"]


def test_a_quantising_line_switched_to_float_converts_and_says_what_is_idle(command, tmp_path):
    found = report(
        command,
        "--input_file=frozen.pb --output_file=m.tflite --inference_type=FLOAT --inference_output_type=FLOAT "
        "--mean_values=128 --std_values=128 --default_ranges_min=0 --default_ranges_max=6 --inference_type=FLOAT",
    )
    ranges, statistics = found["notes"]
    assert "default_ranges_max have nothing to act on" in ranges and "does not normalise" in statistics
    assert command("frozen.pb -o plain.tflite")[0] == 0
    assert (tmp_path / "m.tflite").read_bytes() == (tmp_path / "plain.tflite").read_bytes()


def test_a_switch_is_turned_off_in_absls_way(command):
    line = "--noallow_custom_ops --nochange_concat_input_ranges --noexperimental_new_converter frozen.pb --dry-run"
    found = report(command, line)
    assert found["engine"] == "toco" and "allow_custom_ops: false" in found["toco_flags"]
    assert "change_concat_input_ranges: false" in found["model_flags"]


@pytest.mark.parametrize(
    ("flag", "shows_log"), [("--logtostderr", True), ("--v=1", True), ("--v -1", False), ("--nologtostderr", False)]
)
def test_the_logging_flags_show_tensorflows_output(command, tf, tmp_path, flag, shows_log):
    (tmp_path / "erf.pb").write_bytes(graph_of(tf, lambda x: tf.math.erf(x, name="y"), x=[2]))
    status, printed = command(f"erf.pb -o m {flag}")
    assert status == 1 and (printed.count("\n") > 1) == shows_log


@pytest.mark.parametrize("flag", ["model_flags_file", "toco_flags_file", "arrays_extra_info_file"])
def test_a_file_of_flags_is_not_written_over(command, tmp_path, flag):
    (tmp_path / "flags.txt").write_text("# mine")
    status, printed = command(f"frozen.pb -o flags.txt --{flag}=flags.txt")
    assert status == 2 and "one of the files to be read" in printed
    assert (tmp_path / "flags.txt").read_text() == "# mine"


def test_a_batch_size_hides_no_note(command):
    line = "tf2 --dry-run --batch_size=4 --inference_type=FLOAT --mean_values=1 --std_values=2"
    found = report(command, f"{line} --output_arrays=y,z --allow_nonexistent_arrays")
    assert ModelFlags.from_text(found["model_flags"]).input_arrays[0].shape == (4, 8, 8, 3)
    assert "'z' is left out" in found["notes"][0] and "does not normalise" in found["notes"][1]


def test_a_wrong_call_is_reported_as_json_too(command):
    status, printed = command("frozen.pb --dry-run --json --input_arrays=x --mean_values=1,2,3 --std_values=1,2,3")
    assert status == 2 and len(json.loads(printed)["problems"]) == 2


def test_every_flag_of_tflite_convert_is_known(tf, command):
    parser = need("tensorflow.lite.python.tflite_convert")._get_parser(use_v2_converter=False)
    _, usage = command("--help")
    flags = [flag for action in parser._actions for flag in action.option_strings]
    assert len(flags) > 25 and set(flags) <= set(usage.replace(",", " ").split())


def test_lists_and_files_of_flags(command, tmp_path):
    (tmp_path / "model.txt").write_text('input_arrays { name: "x" mean_value: 1 std_value: 2 } output_arrays: "conv"')
    (tmp_path / "extra.txt").write_text('entries { name: "y" min: -1 max: 1 }')
    (tmp_path / "toco.pb").write_bytes(TocoFlags(allow_custom_ops=True).to_bytes())
    found = report(
        command,
        f"frozen.pb --dry-run {UINT8} --model_flags_file model.txt --output_arrays=y --mean_values=3 "
        "--arrays_extra_info_file extra.txt --toco_flags_file toco.pb --model_checks '{count_type:Conv,count_min:1}' "
        "--rnn_states '{state_array:a:0, back_edge_source_array:b, size:4, discardable:true}'",
    )
    flags = ModelFlags.from_text(found["model_flags"])
    assert (flags.input_arrays[0].mean_value, flags.input_arrays[0].std_value, flags.output_arrays) == (3, 2, ("y",))
    assert flags.model_checks == (ModelCheck(count_type="Conv", count_min=1),) and flags.arrays_extra_info.entries
    assert flags.rnn_states == (RnnState(state_array="a:0", back_edge_source_array="b", size=4, discardable=True),)
    assert found["engine"] == "toco" and "allow_custom_ops: true" in found["toco_flags"]


def test_saved_model_flags(command):
    found = report(
        command,
        "--savedmodel_directory=tf1 --savedmodel_tagset=serve --saved_model_signature_key=serving_default "
        "--batch_size=4 --experimental_new_converter=false -o m.tflite",
    )
    assert (found["engine"], found["inputs"][0]["shape"]) == ("toco", [4, 8, 8, 3])


@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("--dry-run", 2, "give one model"),
        ("frozen.pb", 2, "give --output_file"),
        ("absent.pb -o m", 2, "does not exist"),
        ("frozen.pb -o frozen.pb", 2, "one of the files to be read"),
        ("frozen.pb -o m --allow_custom_ops --noallow_custom_ops", 2, "given twice"),
        ("frozen.pb -o tf1", 2, "not a regular file"),
        ("frozen.pb -o m --model_check=1", 2, "unrecognized arguments"),
        ("--allow_custom_ops frozen.pb -o m", 2, "put the model's path first"),
        ("frozen.pb -o m --input_arrays=x --input_shapes=1:2", 2, "one value for each input array, so 1, not 2"),
        ("frozen.pb -o m --output_arrays=y --output_array=conv", 2, "given twice, as 'y' and 'conv'"),
        ("frozen.pb -o m --allow_custom_ops --allow_custom_ops=false", 2, "given twice"),
        ("tf2 -o m --input_shapes=2,8,8,3 --batch_size=1", 2, "--batch_size is 1, but input 'x' has a batch of 2"),
        ("frozen.pb -o m --inference_output_type=UINT8", 2, "can only be FLOAT here"),
        ("frozen.pb -o m --mean_values=128 --std_values=127", 2, "its mean and std would do nothing"),
        ("frozen.pb -o m --input_shapes=1x8", 2, "whole numbers between commas"),
        ("frozen.pb -o m --input_range=0,1", 2, "needs a quantised input"),
        (f"frozen.pb -o m {UINT8} --input_range=1", 2, "a range is MIN,MAX"),
        (f"frozen.pb -o m {UINT8} --input_range=0,1 --mean_values=0", 2, "one or the other"),
        ("frozen.pb -o m --inference_type=FLOT", 2, "did you mean 'FLOAT'"),
        ("frozen.pb -o m --target_ops=GPU", 2, "choose from TFLITE_BUILTINS"),
        ("frozen.pb -o m --model_checks=Conv", 2, "write {key:value"),
        ("frozen.pb -o m --model_checks={count_min:x}", 2, "count_min cannot be 'x'"),
        ("frozen.pb -o m --samples frozen.pb", 2, "not a whole .npy"),
        ("tf2 -o m --saved_model_tag_set=gpu", 2, "no graph with the tags"),
        ("tf2 -o m --batch_size=2 --variable_batch", 2, "excludes --variable_batch"),
        (f"tf2 -o m {UINT8} --input_range=0,1 --post_training_quantize", 2, "choose one"),
        ("frozen.pb --dry-run --output_arrays=\x1b[2Jy", 1, "U+001B"),
        ("frozen.pb -o m --model_checks={count_type:Total,count_max:1}", 1, "wants at most 1"),
    ],
)
def test_a_refusal_is_one_line_and_loses_nothing(command, tmp_path, line, status, message):
    (tmp_path / "m").write_text("the old model")
    found, printed = command(line)
    assert found == status and message in printed and printed[:-1].isprintable()
    assert (tmp_path / "m").read_text() == "the old model"


def test_stuck_on_choosing_mean_std_and_default_ranges(command, tmp_path):
    status, printed = command("frozen.pb -o m.tflite --inference_type=INT8")
    assert status == 2 and "--input_range 0,1" in printed and "give samples to calibrate" in printed
    np.savez("named.npz", x=SAMPLES)
    found = report(command, "frozen.pb -o m.tflite --inference_type=INT8 --samples named.npz")
    assert found["mode"] == "calibrated_int8" and found["max_error"] < 8e-3


def test_stuck_on_knowing_only_the_inputs_range(command):
    status, printed = command(f"frozen.pb -o m.tflite {UINT8} --input_range 0,1")
    assert status == 0 and "scale 0.00392157, zero point 0" in printed
    assert "mean_value: 127.5" in command(f"frozen.pb --dry-run {UINT8} --input_range -1,1")[1]


def test_stuck_on_finding_the_names(command):
    status, printed = command("frozen.pb --dry-run")
    assert status == 0 and 'name: "x"' in printed and 'output_arrays: "y"' in printed


def test_stuck_on_an_invalid_tensor(command):
    line = "--graph_def_file=frozen.pb --output_file=m.tflite --input_arrays=input --output_arrays=y"
    assert command(line) == (2, "tftypes convert: input 'input' is not in the model; its likely inputs are 'x'\n")


def test_stuck_on_one_activation_without_a_range(tf, command, tmp_path):
    def build(x):
        first = tf.quantization.fake_quant_with_min_max_args(tf.nn.conv2d(x, KERNEL, 1, "SAME"), -2, 2)
        tf.nn.relu(tf.nn.conv2d(first, KERNEL.transpose(0, 1, 3, 2), 1, "SAME"), name="bare")

    (tmp_path / "g.pb").write_bytes(graph_of(tf, build, x=[1, 8, 8, 3]))
    line = "g.pb -o m.tflite --inference_type=QUANTIZED_UINT8 --input_range=-1,1"
    assert "there is no range to quantise 'bare' over" in command(line)[1]
    (tmp_path / "extra.txt").write_text('entries { name: "bare" min: 0 max: 2 }')
    assert report(command, f"{line} --arrays_extra_info_file=extra.txt --samples=samples.npy")["max_error"] < 0.03


def test_stuck_on_the_documented_frozen_graph_call(command, tmp_path):
    (tmp_path / "m.tflite").write_text("replaced, as the old commands do")
    assert command("--output_file=m.tflite --graph_def_file=frozen.pb --input_arrays=x --output_arrays=y")[0] == 0
    found = run((tmp_path / "m.tflite").read_bytes(), x=SAMPLES[:1])["y"]
    np.testing.assert_allclose(found, expected(SAMPLES[:1]), atol=6e-7)


def test_stuck_on_unknown_height_and_width(tf, command, tmp_path):
    (tmp_path / "g.pb").write_bytes(graph_of(tf, lambda x: tf.nn.conv2d(x, KERNEL, 1, "VALID", name="y"), x=None))
    assert report(command, "g.pb -o m.tflite --input_shapes=1,None,-1,3")["inputs"][0]["shape"] == [1, None, None, 3]
    assert run((tmp_path / "m.tflite").read_bytes(), x=np.ones((1, 5, 7, 3)))["y"].shape == (1, 3, 5, 8)


@pytest.mark.parametrize("flags", ["", "--drop_control_dependency", "--inference_type=INT8 --samples=s.npy"])
def test_stuck_on_renamed_and_reordered_outputs(tf, command, tmp_path, flags):
    def function(x):
        return {"scores": x * 2, "boxes": x * 3, "classes": x * 4}

    tf.saved_model.save(
        tf.Module(), "many", tf.function(function, input_signature=[tf.TensorSpec([2])], autograph=False)
    )
    np.save("s.npy", [[0.0, 1.0]])
    assert command(f"many -o m.tflite --output_arrays=scores,boxes,classes {flags}")[0] == 0
    interpreter = need("ai_edge_litert.interpreter").Interpreter("m.tflite")
    assert [details["name"] for details in interpreter.get_output_details()] == ["scores", "boxes", "classes"]
    found = run((tmp_path / "m.tflite").read_bytes(), x=np.ones(2))
    assert {name: round(value[0]) for name, value in found.items()} == {"scores": 2, "boxes": 3, "classes": 4}


@pytest.mark.slow
def test_the_program_itself_is_quiet(frozen, tmp_path):
    done = run_python("-m", "tftypes", "convert", frozen, "-o", tmp_path / "m.tflite")
    assert (done.returncode, done.stderr) == (0, "") and done.stdout.startswith("wrote ")


def test_a_result_that_is_too_far_off_is_not_written(command, tmp_path):
    np.savez("labelled.npz", x=SAMPLES, labels=np.arange(3), notes=np.array([None]))
    (old := tmp_path / "m.tflite").write_bytes(b"the last release")
    line = "frozen.pb -o m.tflite --inference_type=INT8 --samples labelled.npz"
    guessed = f"{line} --input_range=-1,1 --default_ranges_min=0 --default_ranges_max=0.01"
    for words, reason in (f"{line} --max-error 1e-6", "is over 1e-06"), (guessed, "is useless on the samples"):
        status, printed = command(words)
        assert status == 1 and reason in printed and old.read_bytes() == b"the last release"
    assert report(command, f"{guessed} --max-error inf")["max_error"] > 0.1
    status, printed = command("frozen.pb -o m.tflite --max-error 1")
    assert status == 2 and "--max-error needs --samples" in printed
