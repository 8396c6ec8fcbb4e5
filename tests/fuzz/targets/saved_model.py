"""A SavedModel's file, binary or text, or a frozen graph, beside a sound checkpoint. Its stubs must be Python.

An input's first byte chooses the checkpoint, and the rest is the file. A change to a binary file seldom keeps the
lengths of the messages around it right. So after EDITS an input may go on with changes to the parsed message, of five
bytes each: two choose a message, one its field, one a value, and one whether to clear the field instead.
"""

import ast
import io
import random
import shutil
import struct
from contextlib import redirect_stdout, suppress

from google.protobuf import text_format
from google.protobuf.message import DecodeError, Message

from tests.fuzz.harness import refusal
from tests.support import ROOT
from tftypes._formats import open_model
from tftypes._formats.stubs.saved_model import stub_module
from tftypes._formats.tensorflow.diff.models import model_changes
from tftypes._schema import load
from tftypes.cli import _output
from tftypes.cli._show import dot, reports
from tftypes.savedmodel import SavedModel

EDITS = b"<edits>"
WORDS = [
    EDITS,
    *(b"-1", b"2147483647", b"9223372036854775807", b"\\n", b'\\"', b"\\377", b"\\000", b"__call__", b"signatures"),
    *(b"children { node_id: 1 }", b"dependencies { node_id: 1 }", b"slot_variables { }", b"nodes { }", b"values { }"),
    *(
        b"none_value { }",
        b"tuple_value { }",
        b"dict_value { }",
        b"dim { size: 0 }",
        b"unknown_rank: true",
        b"DT_STRING",
    ),
    *(b"trackable_list_wrapper", b"trackable_tuple_wrapper", b"trackable_dict_wrapper", b'registered_saver: "s"'),
]

_DATA = ROOT / "tests" / "data"
_MODELS = (
    *("captured_tensor", "composites", "distributed_variable", "functions", "optimizer_slots_v1", "registered_class"),
    *("registered_saver", "resources", "tf1_two_graphs"),
)
_NUMBERS = (*range(-2, 36), 101, 255, 2**31 - 1, -(2**31), 2**40, 2**63 - 1)
_TEXTS = (
    *(
        "",
        "0",
        "1",
        "9999999",
        "x",
        "self",
        "class",
        "args",
        "defaults",
        "__call__",
        "signatures",
        "../a",
        '"""\n\x1b\\',
    ),
    *(
        "trackable_list_wrapper",
        "trackable_tuple_wrapper",
        "trackable_dict_wrapper",
        "signature_map",
        "x:0",
        "^x",
        "x:9",
    ),
)
_MOST_EDITS = 32
_MOST_CHILDREN = 2  # Of the root, in one seed: small inputs are tried faster.


def seeds():
    source = random.Random(0)
    for number, name in enumerate(_MODELS):
        content = (_DATA / "saved_models" / name / "model" / "saved_model.pb").read_bytes()
        for model in _parts(load("saved_model").SavedModel.FromString(content)):
            yield bytes([number]) + model.SerializeToString(deterministic=True)
            yield bytes([number]) + model.SerializeToString(deterministic=True) + EDITS + source.randbytes(30)
            yield bytes([number]) + text_format.MessageToString(model, as_one_line=True).encode()
    for file in sorted((_DATA / "graphs" / "frozen").glob("*.pb*")):
        yield b"\0" + file.read_bytes()


def run(data, folder):
    if not data:
        return
    name = _MODELS[data[0] % len(_MODELS)]
    if not (folder / name).exists():
        source, ignored = _DATA / "saved_models" / name / "model", shutil.ignore_patterns("*.pb")
        shutil.copytree(source, folder / name, ignore=ignored, copy_function=shutil.copyfile)
    original, _, edits = data[1:].partition(EDITS)
    (folder / name / "saved_model.pb").write_bytes(_edited(original, edits) if edits else original)

    _use(open_model(folder / name))


def _use(file):
    for show in _print_text, lambda file: _output.print_json(file.describe()), dot.print_dot:
        with refusal(), redirect_stdout(io.StringIO()) as output:
            show(file)
        assert output.getvalue().replace("\n", "").isprintable()
    with refusal():
        file.verify()
    for model in getattr(file, "graphs", ()):
        for use in _read_graph, _read_values, _write_stubs, _compare:
            with refusal():
                use(model)


def _print_text(file):
    reports.print_report(file.noun, file.describe())


def _read_graph(graph):
    model = SavedModel(graph)
    repr(model.signatures)
    if model.object_graph is not None and not model.object_graph.validate():
        assert sorted(model.object_graph.load_order()) == list(range(len(model.object_graph.nodes)))


def _read_values(graph):
    model = SavedModel(graph)
    for variable in model.variables.values():
        variable.numpy()
    repr(model.restore())


def _write_stubs(model):
    compile(ast.parse(stub_module(model).encode()), "stubs.py", "exec")


def _compare(model):
    assert not [change for change in model_changes([model], [model], interfaces_only=False) if change.is_breaking]


def _edited(content, edits):
    try:
        model = load("saved_model").SavedModel.FromString(content)
    except DecodeError:
        return content
    messages = [model]
    for message in messages:
        for field, value in message.ListFields():
            if field.message_type:
                is_map = field.message_type.GetOptions().map_entry
                parts = [value[key] for key in sorted(value)] if is_map else value if field.is_repeated else [value]
                messages += [part for part in parts if isinstance(part, Message)]
    for place, number, choice, action in struct.iter_unpack("<HBBB", edits[: min(len(edits) // 5, _MOST_EDITS) * 5]):
        message = messages[place % len(messages)]
        if fields := message.DESCRIPTOR.fields:
            field = fields[number % len(fields)]
            if action % 4 == 0:
                message.ClearField(field.name)
            elif field.message_type:
                messages.append(_add_message(message, field, choice, messages))
            else:
                _set_scalar(message, field, choice)
    return model.SerializeToString(deterministic=True)


def _add_message(message, field, choice, others):
    """An empty one, or a copy of another of its type."""
    part = getattr(message, field.name)
    if field.message_type.GetOptions().map_entry:
        is_by_name = field.message_type.fields[0].type == field.TYPE_STRING
        part = part[_TEXTS[choice % len(_TEXTS)] if is_by_name else choice]
    elif field.is_repeated:
        part = part.add()
    if not isinstance(part, Message):
        return message
    alike = [other for other in others if type(other) is type(part)]
    part.MergeFromString(alike[choice // 2 % len(alike)].SerializeToString() if alike and choice % 2 else b"")
    part.SetInParent()
    return part


def _set_scalar(message, field, choice):
    value = _TEXTS[choice % len(_TEXTS)] if field.cpp_type == field.CPPTYPE_STRING else _NUMBERS[choice % len(_NUMBERS)]
    value = (
        value.encode() if field.type == field.TYPE_BYTES else bool(value) if field.type == field.TYPE_BOOL else value
    )
    with suppress(ValueError):  # The number is out of the field's range.
        getattr(message, field.name).append(value) if field.is_repeated else setattr(message, field.name, value)


def _parts(model):
    """The model without its functions' code: first its signatures alone, then a few of its objects at a time."""
    for meta in model.meta_graphs:
        meta.meta_info_def.DiscardUnknownFields()
        meta.graph_def.ClearField("library")
        kept = [node for node in meta.graph_def.node if node.op in ("Const", "Placeholder", "RestoreV2")][:4]
        meta.graph_def.CopyFrom(type(meta.graph_def)(node=kept))
    model.DiscardUnknownFields()
    whole = model.meta_graphs[0].object_graph_def
    bare = type(model).FromString(model.SerializeToString())
    bare.meta_graphs[0].ClearField("object_graph_def")
    yield bare
    for start in range(0, len(whole.nodes[0].children) if whole.nodes else 0, _MOST_CHILDREN):
        part = type(model)(meta_graphs=[{"asset_file_def": model.meta_graphs[0].asset_file_def}])
        graph = part.meta_graphs[0].object_graph_def
        graph.CopyFrom(whole)
        del graph.nodes[0].children[start + _MOST_CHILDREN :], graph.nodes[0].children[:start]
        _prune(graph)
        yield part


def _prune(graph):
    """Drop the nodes and traces that the root does not lead to, and number the rest anew."""
    kept, traces = [0], set()

    def renumbered(node_id):
        if node_id not in kept:
            kept.append(node_id)
        return kept.index(node_id)

    for node_id in kept:
        node = graph.nodes[node_id]
        for edge in *node.children, *node.dependencies:
            edge.node_id = renumbered(edge.node_id)
        for slot in node.slot_variables:
            slot.original_variable_node_id = renumbered(slot.original_variable_node_id)
            slot.slot_variable_node_id = renumbered(slot.slot_variable_node_id)
        for _, saveable in sorted(node.saveable_objects.items()):
            saveable.save_function = renumbered(saveable.save_function)
            saveable.restore_function = renumbered(saveable.restore_function)
        for name in *node.function.concrete_functions, node.bare_concrete_function.concrete_function_name:
            if name and name not in traces:
                traces.add(name)
                bound = graph.concrete_functions[name].bound_inputs
                bound[:] = list(map(renumbered, bound))
    nodes, functions = [graph.nodes[at] for at in kept], {name: graph.concrete_functions[name] for name in traces}
    graph.CopyFrom(type(graph)(nodes=nodes, concrete_functions=functions))
