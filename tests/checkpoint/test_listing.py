"""Listing all entries at once gives what parsing each does."""

from hypothesis import given, settings
from hypothesis import strategies as st

from tftypes import TensorSpec, checkpoint
from tftypes._bundle.listing import specs_of_entries
from tftypes._bundle.table import encode_table
from tftypes._schema import load
from tftypes._schema.dtypes import dtype_from_number

kinds = st.tuples(
    st.sampled_from([1, 1, 9, 101]), st.lists(st.sampled_from([0, 1, 18, 300, 2**40, 2**63 - 1]), max_size=3)
)


def entry(dtype, sizes, unknown_rank=False, name=""):
    shape = {"dim": [{"size": size, "name": name} for size in sizes], "unknown_rank": unknown_rank}
    return load("bundle").BundleEntryProto(dtype=dtype, shape=shape, offset=5, crc32c=7).SerializeToString()


@given(st.lists(kinds, min_size=1, max_size=5), st.data())
def test_sound_entries_are_listed_and_one_damaged_one_is_noticed(listed, data):
    entries = [entry(*kind) for kind in listed]
    assert specs_of_entries(entries) == [TensorSpec(sizes, dtype_from_number(dtype)) for dtype, sizes in listed]
    at = data.draw(st.integers(0, len(entries)))
    for damaged in (
        entry(0, []),
        entry(99, []),
        entry(1, [-1]),
        entry(1, [2, -1, 3]),
        entry(1, [-2]),
        entry(1, [2] * 255),
        entry(1, [], True),
        entry(1, [2])[:-1],
    ):
        assert specs_of_entries([*entries[:at], damaged, *entries[at:]]) is None


def test_an_entry_without_a_shape_does_not_take_its_neighbours():
    shapeless = load("bundle").BundleEntryProto(dtype=1).SerializeToString()
    assert specs_of_entries([shapeless, entry(1, [2]) + entry(1, [3])]) is None


def listed_from_file(folder, entries):
    header = load("bundle").BundleHeaderProto(num_shards=1).SerializeToString()
    records = [(b"", header), *((b"w%d" % at, one) for at, one in enumerate(entries))]
    (folder / "ckpt.index").write_bytes(encode_table(records))
    return list(checkpoint.open(folder / "ckpt").specs.values())


def test_entries_that_tensorflow_would_spell_otherwise_are_listed_too(tmp_path):
    entries = [entry(1, [0, 2], name="n"), entry(0, [3]) + b"\x08\x09"]
    assert listed_from_file(tmp_path, entries) == [TensorSpec([0, 2], "float32"), TensorSpec([3], "int64")]
    assert listed_from_file(tmp_path, []) == []


@settings(max_examples=500)
@given(st.lists(kinds, min_size=1, max_size=3), st.data())
def test_an_edited_entry_is_never_listed_as_something_else(listed, data):
    entries = [entry(*kind) for kind in listed]
    which = data.draw(st.integers(0, len(entries) - 1))
    at, cut = data.draw(st.integers(0, len(entries[which]))), data.draw(st.integers(0, 2))
    new = bytes(data.draw(st.lists(st.sampled_from([0, 1, 2, 3, 8, 0x0B, 0x12, 0x80, 0xFF]), max_size=2)))
    entries[which] = entries[which][:at] + new + entries[which][at + cut :]
    if (specs := specs_of_entries(entries)) is not None:
        parsed = map(load("bundle").BundleEntryProto.FromString, entries)
        assert specs == [
            TensorSpec([dim.size for dim in one.shape.dim], dtype_from_number(one.dtype)) for one in parsed
        ]
