"""Every class of converter flags, as text and as bytes. What is read must read back, and validate or be refused."""

import math
from collections import defaultdict

from tests.fuzz.harness import refusal
from tftypes import Error
from tftypes._schema import load
from tftypes.lite import ArraysExtraInfo, InputArray, ModelCheck, ModelFlags, RnnState, TocoFlags, validate

_KINDS = (ModelFlags, TocoFlags, InputArray, ArraysExtraInfo, ArraysExtraInfo.Entry, RnnState, ModelCheck)
_BETWEEN = b"\n---\n"  # What follows is the TocoFlags to validate with.

WORDS = [
    *{f"{field.name}:".encode() for kind in _KINDS for field in kind._kind.DESCRIPTOR.fields},
    *(b"QUANTIZED_INT8", b"INT8", b"GRAPHVIZ_DOT", b"true", b"nan", b"-inf", b"1e39", b"1e-45", b"2147483647", b"-1"),
    *(b"unknown_rank:true", b'"dense/Relu"', b":0", b"(.*)*", b"{9999}", b"\\377", b"\xef\xbb\xbf", b"#", _BETWEEN),
]


def _graph():
    graph = load("graph").GraphDef()
    for name, op, *inputs in map(
        str.split,
        (
            "x Placeholder",
            "state Placeholder",
            "dense/weights Const",
            "dense/MatMul MatMul x dense/weights",
            "dense/Relu Relu dense/MatMul",
            "a_layer_whose_name_is_as_long_as_real_ones_are/add AddV2 dense/Relu state",
            "y Softmax a_layer_whose_name_is_as_long_as_real_ones_are/add",
        ),
    ):
        node = graph.node.add(name=name, op=op, input=inputs)
        node.attr["T" if inputs else "dtype"].type = 1
        for size in (-1, 4) if op == "Placeholder" else ():
            node.attr["shape"].shape.dim.add(size=size)
    return graph.SerializeToString()


_GRAPH = _graph()
_INPUT = 'name: "x" shape { dims: [1, 4] } mean_value: 127 std_value: 127.5 data_type: FLOAT'
_ENTRY = 'name_regexp: "dense/.*|state" min: -1 max: 6'
_STATE = 'state_array: "state" back_edge_source_array: "y" size: 4'
_CHECK = 'count_type: "Conv" count_min: 0 count_max: 2'
_CONSTANT = 'entries { name: "state" constant_float_value: 0.5 shape { dims: [1, 4] } }'
_REQUESTS = [
    ("", "post_training_quantize: true quantize_to_float16: true output_format: TFLITE"),
    (f'output_arrays: "y" variable_batch: true model_checks {{ {_CHECK} }}', "allow_custom_ops: true"),
    (f"rnn_states {{ {_STATE} }}", "dedupe_array_min_size_bytes: 1"),
    (
        f"input_arrays {{ {_INPUT} }} arrays_extra_info {{ entries {{ {_ENTRY} }} }} output_arrays: 'dense/Relu'",
        "inference_type: QUANTIZED_UINT8",
    ),
    (
        f"input_arrays {{ {_INPUT} }} arrays_extra_info {{ {_CONSTANT} }}",
        "inference_type: QUANTIZED_INT8 default_ranges_min: 0 default_ranges_max: 6",
    ),
]

# Mutated text seldom parses, so each input is also read as a choice among these, to reach the rules behind the parser.
_NAMES = ("", "x", "x:0", "x:1", "state", "dense/weights", "dense/MatMul", "dense/Relu", "y", "^y", "é")
_PATTERNS = (".*", "x", "dense/.*", "[")
_SHAPES = ([], [-1, 4], [1, 4], [0], [-2], [2**31 - 1] * 2)
_RANGES = ((0, 0), (-1, 1), (1, -1), (0, 1e-45), (127, 3e38), (-3e38, 3e38), (0, math.inf), (math.nan, 1), (0, None))
_ARRAY_PARTS = [
    *({"name": name} for name in _NAMES),
    *({"shape": shape} for shape in _SHAPES),
    *({"data_type": kind} for kind in ("FLOAT", "QUANTIZED_UINT8", "QUANTIZED_INT16", "STRING")),
]
_PARTS = [
    *((InputArray, part) for part in _ARRAY_PARTS),
    *((InputArray, {"mean_value": mean, "std_value": std}) for mean, std in _RANGES),
    *((ArraysExtraInfo.Entry, part) for part in (*_ARRAY_PARTS, {"constant_float_value": 1})),
    *((ArraysExtraInfo.Entry, {"name_regexp": pattern}) for pattern in _PATTERNS),
    *((ArraysExtraInfo.Entry, {"min": low, "max": high}) for low, high in _RANGES),
    *((RnnState, {"state_array": name, "back_edge_source_array": "y", "size": 4}) for name in _NAMES),
    *((ModelFlags, {"output_arrays": [name]}) for name in _NAMES),
    *((ModelFlags, {name: True}) for name in ("variable_batch", "allow_nonexistent_arrays", "allow_nonascii_arrays")),
    *((TocoFlags, {"default_ranges_min": low, "default_ranges_max": high}) for low, high in _RANGES),
    *((TocoFlags, {name: kind}) for name in ("inference_type", "inference_input_type") for kind in (1, 2, 9)),
    *((TocoFlags, {"output_format": kind}) for kind in (1, 3)),
]
_MOST_PARTS = 12


def seeds():
    requests = [(ModelFlags.from_text(model), TocoFlags.from_text(toco)) for model, toco in _REQUESTS]
    for request in requests:
        validate(_GRAPH, *request)
    return [
        *(text.encode() for text in (_INPUT, _ENTRY, _STATE, _CHECK, _CONSTANT)),
        *(model.encode() + _BETWEEN + toco.encode() for model, toco in _REQUESTS),
        *(model.to_bytes() + _BETWEEN + toco.to_bytes() for model, toco in requests),
    ]


def run(data, folder):
    first, _, second = data.partition(_BETWEEN)
    read = {kind: _read(kind, first) for kind in _KINDS}
    for array in read[InputArray]:
        with refusal():
            array.to_spec()
    for toco in _read(TocoFlags, second)[:1] or [TocoFlags()]:
        for model in read[ModelFlags][:1]:
            _validate(model, toco)
    if len(data) <= _MOST_PARTS:
        _validate(*_chosen(data))


def _chosen(data):
    records = defaultdict(list)
    for byte in data:
        kind, part = _PARTS[byte % len(_PARTS)]
        if not records[kind] or (kind not in (ModelFlags, TocoFlags) and part.keys() & records[kind][-1].keys()):
            records[kind].append({})
        records[kind][-1] |= part
    made = {kind: [kind(**fields) for fields in records[kind]] for kind in _KINDS}
    model = next(iter(made[ModelFlags]), ModelFlags()).replace(
        input_arrays=made[InputArray],
        rnn_states=made[RnnState],
        arrays_extra_info=ArraysExtraInfo(entries=made[ArraysExtraInfo.Entry]),
    )
    return model, next(iter(made[TocoFlags]), None)


def _validate(model, toco):
    with refusal():
        plan = validate(_GRAPH, model, toco)
        _round_trip(plan.model_flags)
        _round_trip(plan.toco_flags)


def _read(kind, data):
    found = []
    for parse in (kind.from_text, kind.from_bytes):
        with refusal():
            found.append(parse(data))
    for flags in found:
        _round_trip(flags)
    return found


def _round_trip(flags):
    kind = type(flags)
    try:
        assert repr(kind.from_text(flags.to_text())) == repr(flags)
        assert kind.from_bytes(flags.to_bytes()) == flags
    except Error as error:
        raise AssertionError(f"{flags!r} was accepted, but does not read back") from error
