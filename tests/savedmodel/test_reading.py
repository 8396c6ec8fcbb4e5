"""Finding models, telling what other files are, and surviving damaged and hostile ones."""

import contextlib
import copy
import random
import shutil
import zipfile

import pytest

from tests.savedmodel.models import FROZEN, altered, command, path_of
from tests.support import need, run_python
from tftypes import Error, FormatError, savedmodel
from tftypes import objectgraph as og
from tftypes._formats.stubs.saved_model import stub_module
from tftypes._formats.tensorflow.describe import describe_model
from tftypes._formats.tensorflow.diff.models import model_changes
from tftypes._schema import load


def test_the_folder_the_file_or_the_highest_version(tmp_path):
    for version, name in ("9", "empty"), ("000010", "keras_mlp"), ("latest", "empty"):
        shutil.copytree(path_of(name), tmp_path / version)
    (tmp_path / "11").mkdir()  # An export that has only begun.
    for path in tmp_path, tmp_path / "000010", str(tmp_path / "000010" / "saved_model.pb"):
        assert savedmodel.read(path).path == tmp_path / "000010"
    for path in tmp_path / "11", tmp_path / "absent":
        with pytest.raises(FileNotFoundError) as raised:
            savedmodel.read(path)
        assert isinstance(raised.value, Error)


def test_tags_choose_among_graphs():
    path = path_of("tf1_two_graphs")
    assert savedmodel.read(path, "gpu, serve").tags == savedmodel.read(path, ["serve", "gpu"]).tags == {"serve", "gpu"}
    for tags in None, "gpu":
        with pytest.raises(Error, match="'serve' or 'gpu,serve'"):
            savedmodel.read(path, tags)


def test_nothing_heavy_is_imported_to_show_a_model():
    code = (
        "import sys; from tftypes.cli import main; main(['show', sys.argv[1]]); "
        "print([name for name in ('tensorflow', 'numpy', 'rich') if name in sys.modules])"
    )
    assert run_python("-c", code, path_of("functions")).stdout.endswith("[]\n")


def test_values_are_read_only_when_used(tmp_path):
    folder = altered("keras_mlp", tmp_path / "model")
    (folder / "variables" / "variables.data-00000-of-00001").write_bytes(b"")
    model = savedmodel.read(folder)
    assert model.signatures and model.object_graph.validate() == []
    with pytest.raises(FormatError):
        model.variables["variables/0"].numpy()


def test_copied_objects_no_longer_need_the_files(tmp_path):
    root = savedmodel.read(altered("containers", tmp_path / "model")).restore()
    copied = copy.deepcopy(root)
    shutil.rmtree(tmp_path / "model")
    assert copied.child.same is copied.shared and float(copied.on_read) == 1.5 and len(copied.text) == 2
    assert copied.point.x is copied.point[0]


def test_text_as_editors_save_it_and_from_later_versions(tmp_path):
    text = (path_of("tf2_pbtxt") / "saved_model.pbtxt").read_text()
    shutil.copytree(path_of("tf2_pbtxt") / "variables", tmp_path / "variables")
    text = "\n# A comment\n" + text.replace("google.protobuf.StringValue", "my.Own") + "later { field: 1 }\n"
    (tmp_path / "saved_model.pb").write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    model = savedmodel.read(tmp_path)
    assert model.signatures == savedmodel.read(path_of("tf2_pbtxt")).signatures
    assert model.object_graph.nodes[1].user_state == ("type.googleapis.com/my.Own", None)
    assert model.restore().größe.weight.shape == (2,)
    og.register_class("tftypes.Labelled", dict, from_state=lambda state, needs: {})
    try:
        with pytest.raises(FormatError, match="import that message's module"):
            model.restore()
    finally:
        og.unregister("tftypes.Labelled")


def keras_archive(path):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("metadata.json", "{}")


BINARY = (path_of("functions") / "saved_model.pb").read_bytes()
TEXT = (path_of("tf1_pbtxt") / "saved_model.pbtxt").read_bytes()
FOREIGN = {
    "a .keras archive": ("model.keras", keras_archive),
    "an HDF5 file": ("model.h5", b"\x89HDF\r\n\x1a\n" + bytes(99)),
    "a TensorFlow Lite model": ("model.tflite", b"\x1c\0\0\0TFL3" + bytes(99)),
    "a Git LFS pointer": ("saved_model.pb", b"version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 9\n"),
    "an ONNX model": ("model.onnx", b"\x08\x07\x12\x01a"),
    "it is empty": ("saved_model.pb", b""),
    "is truncated or damaged": ("saved_model.pb", BINARY[:5000]),
    "holds no graph": ("saved_model.pb", BINARY[:2]),
    "text SavedModel is truncated": ("saved_model.pbtxt", TEXT[:5000]),
    "UTF-16": ("saved_model.pbtxt", TEXT.decode().encode("utf-16")),
    "nested too deeply": ("saved_model.pbtxt", b"meta_graphs {" + b"a {" * 5000),
}


@pytest.mark.parametrize("words", FOREIGN)
def test_a_foreign_or_truncated_file_gets_one_line_that_says_what_it_is(words, tmp_path, capsys):
    name, content = FOREIGN[words]
    file = tmp_path / name
    content(file) if callable(content) else file.write_bytes(content)
    with pytest.raises(FormatError, match=words):
        savedmodel.read(file)
    if file.suffix in (".keras", ".h5", ".tflite", ".onnx"):  # The commands read these, and find them damaged.
        words = name
        need({".tflite": "ai_edge_litert", ".onnx": "onnx"}.get(file.suffix, "h5py"))
    for arguments in ["show", file], ["stubs", file], ["diff", file, file]:
        status, out, err = command(capsys, *arguments)
        assert (status, out, err.count("\n")) == (2, "", 1) and words in err
    status, out, err = command(capsys, "verify", file)
    assert status and words in out + err


def test_a_frozen_graph_is_not_a_saved_model():
    with pytest.raises(FormatError, match="is a frozen graph"):
        savedmodel.read(FROZEN / "frozen.pb")


@pytest.mark.parametrize("name", ["../../secret", "SECRET", "a/../../../secret", "..\\..\\secret", "C:x", "", "link"])
def test_an_asset_cannot_lead_outside(name, tmp_path):
    (tmp_path / "secret").write_text("private")

    def rename(meta):
        meta.asset_file_def[0].filename = name.replace("SECRET", str(tmp_path / "secret"))

    folder = altered("resources", tmp_path / "model", rename)
    (folder / "assets" / "link").symlink_to(tmp_path / "secret")
    model = savedmodel.read(folder)
    for use in lambda: model.assets[0], model.restore, lambda: model.write(tmp_path / "copy"):
        with pytest.raises(FormatError, match="the model's folder"):
            use()
    assert len(model.verify()) == 1 and not (tmp_path / "copy").exists()


def test_a_folder_in_which_every_file_is_a_link_is_fine(tmp_path):
    (tmp_path / "blobs").mkdir()
    for at, file in enumerate(path for path in path_of("resources").rglob("*") if path.is_file()):
        for folder, target in ("cached", shutil.copy(file, tmp_path / "blobs" / str(at))), ("mirror", file):
            link = tmp_path / folder / file.relative_to(path_of("resources"))
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(target)
    for folder in "cached", "mirror":
        savedmodel.read(tmp_path / folder).write(tmp_path / f"{folder}-copy")
        assert savedmodel.read(tmp_path / f"{folder}-copy").verify() == []


def test_a_few_bytes_cannot_ask_for_a_huge_constant(tmp_path):
    def inflate(meta):
        tensor = next(node for node in meta.graph_def.node if node.name == "Const").attr["value"].tensor
        tensor.CopyFrom(load("tensor").TensorProto(dtype=1, float_val=[1, 2], tensor_shape={"dim": [{"size": 2**40}]}))

    graph = savedmodel.read(altered("functions", tmp_path / "model", inflate)).object_graph
    (constant,) = [graph.values[at] for at, node in enumerate(graph.nodes) if getattr(node, "operation", "") == "Const"]
    with pytest.raises(FormatError, match="over the limit"):
        constant.numpy()


def test_a_shape_whose_size_overflows_is_refused(tmp_path):
    def inflate(meta):
        meta.object_graph_def.nodes.add(variable={"dtype": 1, "shape": {"dim": [{"size": 2**62}] * 254}})

    with pytest.raises(FormatError, match="over the limit"):
        savedmodel.read(altered("empty", tmp_path / "model", inflate)).restore()


def test_a_large_trace_that_thousands_of_functions_share_is_refused(tmp_path):
    def share(meta):
        meta.object_graph_def.concrete_functions["big"].output_signature.string_value = "x" * 100_000
        for _ in range(5000):
            meta.object_graph_def.nodes.add(function={"concrete_functions": ["big"]})

    with pytest.raises(FormatError, match="share their traces over the limit"):
        savedmodel.read(altered("empty", tmp_path / "model", share)).object_graph  # noqa: B018


def exercise(folder):
    """All that can be asked of a model. Each step must give a result or one of our errors."""
    with contextlib.suppress(Error):
        model = savedmodel.read(folder, "serve")
        for step in (
            model.verify,
            model.restore,
            lambda: describe_model(model._graph.file, [model._graph]),
            lambda: compile(stub_module(model._graph), "stubs", "exec"),
            lambda: model_changes([model._graph], [model._graph], interfaces_only=False),
            lambda: model.restore_into(og.Module(w=og.Variable(0))),
        ):
            with contextlib.suppress(Error):
                step()


def fields_in(message):
    pending = [message]
    for holder in pending:
        for field, value in holder.ListFields():
            yield holder, field
            if field.message_type:
                parts = value.values() if hasattr(value, "values") and callable(value.values) else value
                pending += [
                    part for part in ([value] if hasattr(value, "ListFields") else parts) if hasattr(part, "ListFields")
                ]


def mutate(meta, chance):
    """Changes that still parse, since changing random bytes seldom gets past protobuf."""
    parts = [meta.object_graph_def, *meta.signature_def.values(), *meta.asset_file_def]
    places = [place for part in parts for place in fields_in(part)]
    for holder, field in chance.sample(places, min(len(places), chance.randint(1, 6))):
        value = getattr(holder, field.name)
        if isinstance(value, bool) or not isinstance(value, int | str) or chance.random() < 0.2:
            holder.ClearField(field.name)
        elif isinstance(value, str):
            setattr(holder, field.name, chance.choice(["", "0", "self", "__call__", "a b", "trackable_tuple_wrapper"]))
        else:
            setattr(holder, field.name, chance.choice([-2, -1, 0, 1, 2, 3, 7, 20, 21, value + 1, 2**31 - 1]))


@pytest.mark.parametrize("rounds", [12, pytest.param(400, marks=pytest.mark.slow)])
@pytest.mark.parametrize(
    "name", ["functions", "composites", "containers", "resources", "optimizer_slots", "tf1_two_graphs"]
)
def test_a_mutated_model_gives_a_result_or_one_of_our_errors(name, rounds, tmp_path):
    folder = altered(name, tmp_path / "model")
    original, chance = (folder / "saved_model.pb").read_bytes(), random.Random(name)
    for turn in range(rounds):
        if turn % 4:
            message = load("saved_model").SavedModel.FromString(original)
            mutate(message.meta_graphs[0], chance)
            content = message.SerializeToString()
        else:
            content = bytearray(original)
            content[chance.randrange(len(content))] = chance.randrange(256)
        (folder / "saved_model.pb").write_bytes(content)
        exercise(folder)
