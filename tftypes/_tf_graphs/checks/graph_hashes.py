"""The four hashes of `saved_model.pb` in a fingerprint, as TensorFlow computes them.

It hashes what its C++ serialises, which differs from the file only in the order of each map's entries.
"""

from collections.abc import Callable, Iterable
from functools import cache
from typing import Any

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory
from google.protobuf.message import Message

from tftypes._schema import POOL, load

WHOLE_FILE = "saved_model_checksum"
PARTIAL = ("graph_def_program_hash", "signature_def_hash", "saved_object_graph_hash")

_MASK = 2**64 - 1
_MULTIPLIER = 0xC6A4A7935BD1E995


def graph_hashes(content: bytes, hash_of: Callable[[bytes], int]) -> dict[str, int]:
    """By the fingerprint's names for them. There are none if the file has fields that we could not put in order."""
    message_class, maps, holders = _schema_without_maps()
    model = message_class.FromString(content)
    size = model.ByteSize()
    model.DiscardUnknownFields()
    if model.ByteSize() != size:
        return {}
    pending = [model]
    while pending:
        for field, value in pending.pop().ListFields():
            if (kind := field.message_type and field.message_type.full_name) in holders:
                if kind in maps:
                    value.sort(key=lambda entry: entry.key)
                pending.extend([value] if isinstance(value, Message) else value)

    def chained(entries: Iterable[tuple[str, Any]]) -> int:
        result = 0
        for name, message in entries:
            result = _joined(_joined(result, hash_of(name.encode())), hash_of(message.SerializeToString()))
        return result

    whole, first = hash_of(model.SerializeToString()), model.meta_graphs[0]
    traces: dict[int, tuple[str, Any]] = {}
    for entry in first.object_graph_def.concrete_functions:
        stem, number = _numbered(entry.key)
        traces.setdefault(number, (stem, entry.value))
    partial = (
        hash_of(_program(first.graph_def)),
        chained((entry.key, entry.value) for entry in first.signature_def),
        chained(traces[number] for number in sorted(traces)),
    )
    return {WHOLE_FILE: whole, **dict(zip(PARTIAL, partial, strict=True))}


def _program(graph: Any) -> bytes:
    """The graph without its functions, and without what varies between exports. This changes it."""
    for node in graph.node:
        attributes = {entry.key: entry.value for entry in node.attr}
        if node.op in ("PartitionedCall", "StatefulPartitionedCall"):
            if "f" in attributes:
                attributes["f"].func.name = _numbered(attributes["f"].func.name)[0]
            if "config_proto" in attributes:
                attributes["config_proto"].s = b""
        is_text = "dtype" in attributes and attributes["dtype"].type == load("tensor").DataType.DT_STRING
        if node.op == "Const" and is_text and "value" in attributes:
            attributes["value"].Clear()
    for part in graph.library, graph.versions:
        part.Clear()
        part.SetInParent()
    return bytes(graph.SerializeToString())


def _numbered(name: str) -> tuple[str, int]:
    """A function's name without the number that ends it, and that number."""
    digits = name.rpartition("_")[2]
    is_number = digits.isascii() and digits.isdigit() and len(digits) < 20
    return (name.removesuffix(str(int(digits))), int(digits)) if is_number else (name, -1)


def _joined(first: int, second: int) -> int:
    def mixed(value: int) -> int:
        value = value * _MULTIPLIER & _MASK
        return value ^ value >> 47

    result = mixed(first ^ _MULTIPLIER ^ mixed(second) * _MULTIPLIER)
    return mixed(result)


@cache
def _schema_without_maps() -> tuple[Any, set[str], set[str]]:
    """SavedModel with each map as a list, which keeps its order; the maps' types; and the types that may hold one."""
    load("saved_model")
    pool: Any = descriptor_pool.DescriptorPool()
    maps: set[str] = set()
    held: dict[str, set[str]] = {}

    @cache
    def add(file_name: str) -> None:
        file = descriptor_pb2.FileDescriptorProto.FromString(POOL.FindFileByName(file_name).serialized_pb)
        for dependency in file.dependency:
            add(dependency)
        messages = [(f"{file.package}.{message.name}", message) for message in file.message_type]
        for name, message in messages:
            messages += [(f"{name}.{nested.name}", nested) for nested in message.nested_type]
            held[name] = {field.type_name.lstrip(".") for field in message.field}
            if message.options.map_entry:
                maps.add(name)
                message.options.map_entry = False
                for at, field in enumerate(message.field):  # An entry stores even an empty key or value.
                    field.proto3_optional, field.oneof_index = True, at
                    message.oneof_decl.add(name=f"_{field.name}")
        pool.AddSerializedFile(file.SerializeToString())

    add("saved_model.proto")
    holders = set(maps)
    while more := {name for name, types in held.items() if types & holders} - holders:
        holders |= more
    return message_factory.GetMessageClass(pool.FindMessageTypeByName("tensorflow.SavedModel")), maps, holders
