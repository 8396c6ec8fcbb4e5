"""Ordinary mistakes, and models that are not as TensorFlow left them. Nothing is lost, and the message says why."""

import copy
import os
import shutil
import tracemalloc
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest

from tests.savedmodel.models import MODELS, altered, command, copied_files, files_in, path_of
from tftypes import Error, FormatError, checkpoint, savedmodel
from tftypes import objectgraph as og
from tftypes._schema import load
from tftypes._tf_graphs import files as graph_files
from tftypes.cli import main
from tftypes.objectgraph import Module, Variable

both_writers = pytest.mark.parametrize(
    "write",
    [
        lambda target, **options: savedmodel.read(path_of("keras_mlp")).write(target, **options),
        lambda target, **options: savedmodel.save_variables(target, Module(w=Variable(1)), **options),
    ],
    ids=["write", "save_variables"],
)


@both_writers
@pytest.mark.parametrize(
    "name",
    ["train.py", ".git/HEAD", "2/saved_model.pb", "variables/best.index", "assets/mine.txt", "assets.extra/warmup"],
)
def test_other_work_beside_a_model_is_never_deleted(write, name, tmp_path):
    folder = altered("resources", tmp_path / "project")
    (folder / name).parent.mkdir(exist_ok=True)
    (folder / name).write_text("years of work")
    before = files_in(folder)
    with pytest.raises(FileExistsError, match=f"({name}|{name.split('/')[0]}) is not part of a model"):
        write(folder, overwrite=True)
    assert files_in(folder) == before


def test_an_earlier_copy_is_replaced_unless_it_has_gained_a_file(tmp_path):
    (altered("keras_mlp", tmp_path / "model") / "notes").mkdir()
    (tmp_path / "model" / "notes" / "card.md").write_text("about")
    model = savedmodel.read(tmp_path / "model")
    model.write(tmp_path / "copy")
    (tmp_path / "copy" / ".DS_Store").touch()
    model.write(tmp_path / "copy", overwrite=True)
    assert copied_files(tmp_path / "copy") == files_in(tmp_path / "model")
    (tmp_path / "copy" / "notes" / "mine.md").touch()
    with pytest.raises(FileExistsError, match=r"mine\.md"):
        model.write(tmp_path / "copy", overwrite=True)


@both_writers
@pytest.mark.parametrize(("target", "words"), [("gs://bucket/m", "only local"), ("m/saved_model.pb", "the folder")])
def test_a_target_that_is_no_local_folder_is_refused(write, target, words, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(Error, match=words):
        write(target)
    assert os.listdir() == []


def test_a_path_that_just_misses_gets_a_hint(tmp_path):
    with pytest.raises(Error, match="only local paths"):
        savedmodel.read("s3://bucket/model")
    folder = altered("keras_mlp", tmp_path / "export")
    with pytest.raises(FileNotFoundError, match=r"did you mean .*export.saved_model\.pb\?"):
        savedmodel.read(tmp_path)
    (folder / "saved_model.pb").rename(folder / "mine.pb")
    with pytest.raises(FileNotFoundError, match=r"did you mean .*mine\.pb\?"):
        savedmodel.read(folder)


@pytest.mark.parametrize(("name", "file"), [("resources", "saved_model.pb"), ("tf2_pbtxt", "saved_model.pbtxt")])
def test_a_renamed_model_is_copied_without_its_neighbours(name, file, tmp_path):
    downloads = shutil.copytree(path_of(name), tmp_path / "downloads")
    (downloads / file).rename(downloads / "mine (1).pb")
    (downloads / "taxes.txt").write_text("private")
    model = savedmodel.read(downloads / "mine (1).pb")
    model.write(downloads / "copy")
    assert copied_files(downloads / "copy") == files_in(path_of(name))
    before = files_in(tmp_path)
    for target in downloads, downloads / "variables" / "inner", tmp_path:
        with pytest.raises(Error, match="own folder"):
            model.write(target, overwrite=True)
    assert files_in(tmp_path) == before


def test_a_checkpoint_that_is_cut_short_is_neither_copied_nor_called_unchanged(capsys, tmp_path):
    data = altered("keras_mlp", tmp_path / "cut") / "variables" / "variables.data-00000-of-00001"
    data.chmod(0o644)
    os.truncate(data, 40)
    with pytest.raises(FormatError, match="cut short"):
        savedmodel.read(tmp_path / "cut").write(tmp_path / "copy")
    status, out, _ = command(capsys, "diff", path_of("keras_mlp"), tmp_path / "cut")
    assert status == 1 and "cut short" in out
    status, out, error = command(capsys, "diff", tmp_path / "cut", path_of("keras_mlp"))
    assert (status, out) == (2, "") and "cut short" in error


@pytest.mark.parametrize(("root", "words"), [(None, "NoneType"), ("model", "str"), (Module, "the class Module")])
def test_a_root_that_cannot_hold_variables_is_refused(root, words, tmp_path):
    model = savedmodel.read(altered("keras_mlp", tmp_path / "model"))
    for use in og.capture, model.restore_into, lambda root: savedmodel.save_variables(model.path, root, overwrite=True):
        with pytest.raises(Error, match=words):
            use(root)
    with pytest.raises(Error, match="use its `write`"):
        savedmodel.save_variables(tmp_path / "copy", model)


@pytest.mark.parametrize("name", ["my-model.py", "1.py", "class.py", "model.v2.py"])
def test_stubs_that_could_not_be_imported_are_not_written(name, capsys, tmp_path):
    status, _, error = command(capsys, "stubs", path_of("empty"), "-o", tmp_path / name)
    assert status == 2 and "could not be imported" in error and os.listdir(tmp_path) == []


def test_dot_has_no_entity_that_graphviz_misreads(capsys, tmp_path):
    def rename(meta):
        meta.object_graph_def.nodes[0].children[0].local_name = "é中\u07ff😀"

    out = command(capsys, "show", altered("keras_mlp", tmp_path / "model", rename), "--dot")[1]
    assert r'label="&#233;&#20013;\\u07ff\\U0001f600"' in out


def test_an_unknown_saver_is_an_error_only_when_its_values_are_needed(tmp_path):
    root = savedmodel.read(path_of("registered_saver")).restore()
    assert root.plain.numpy() == [1.25] and root.b.store.numpy().tolist() == [0.75, 1.0]
    assert len(root.variables) == 3 and not hasattr(root.b, "unpacked")
    uses = [
        lambda: root.b.unpacked,
        lambda: copy.deepcopy(root).b.unpacked,
        lambda: og.capture(root.b),
        lambda: savedmodel.save_variables(tmp_path / "copy", root),
    ]
    for use in uses:
        with pytest.raises(Error, match=r"root\.[ab] were stored by the saver 'tftypes\.PackedSaver', which is not"):
            use()


def test_a_variable_whose_value_only_its_saver_has():
    """TensorFlow 2.22 wrote `plain` as usual, and `odd`, which was [1, 2], through a saver that doubles it."""
    name = "tests.Doubling"
    model = savedmodel.read(MODELS.parent / "variable_with_saver")
    root = model.restore()
    assert model.verify() == [] and root.plain.numpy() == 3 and root.odd.shape == (2,)
    with pytest.raises(Error, match=f"{name}', which is not registered"):
        root.odd.numpy()
    live = Module(odd=Variable([0.0, 0.0]), plain=Variable(0))
    og.register_saver(
        name,
        predicate=lambda value: value is live.odd,
        save=dict,
        restore=lambda objects, tensors: [one.assign(tensors[key] / 2) for key, one in objects.items()],
    )
    try:
        assert model.restore().odd.numpy().tolist() == [1, 2]
        assert model.restore_into(live).is_complete and live.odd.numpy().tolist() == [1, 2]
    finally:
        og.unregister(name)


@pytest.mark.parametrize(
    ("path", "words"),
    [
        ("a\0b", "holds a NUL"),
        (None, "not NoneType"),
        ("S3://me:secret@host/m", r"^S3://\.\.\. is a URL"),
        (Path("git+https://me:secret@host/m"), r"^git\+https://\.\.\. is a URL"),
    ],
)
def test_every_reader_and_writer_refuses_what_is_no_local_path(path, words):
    writers = [lambda path: savedmodel.save_variables(path, [Variable(1)]), lambda path: checkpoint.save(path, {})]
    readers = [savedmodel.read] if str(path).startswith("S3:") else [savedmodel.read, checkpoint.open]  # It takes URLs.
    for use in *readers, savedmodel.read(path_of("keras_mlp")).write, *writers:
        with pytest.raises(Error, match=words):
            use(path)


def test_a_model_that_is_replaced_while_it_is_parsed_never_gets_the_new_values(tmp_path, monkeypatch):
    savedmodel.save_variables(tmp_path / "model", Module(w=Variable(1)))
    parse = graph_files.parse

    def replace_and_parse(*arguments):
        savedmodel.save_variables(tmp_path / "model", Module(w=Variable(2), more=Variable(3)), overwrite=True)
        return parse(*arguments)

    monkeypatch.setattr(graph_files, "parse", replace_and_parse)
    with pytest.raises(OSError, match="has changed since it was read"):
        savedmodel.read(tmp_path / "model").variables["w"].numpy()


def test_a_variant_constant_is_no_damage(tmp_path, capsys):
    message = load("graph").GraphDef()
    constant = message.node.add(name="list", op="Const")
    constant.attr["dtype"].type = constant.attr["value"].tensor.dtype = load("tensor").DataType.DT_VARIANT
    constant.attr["value"].tensor.tensor_content = b"\x00"
    (tmp_path / "frozen.pb").write_bytes(message.SerializeToString())
    assert command(capsys, "verify", tmp_path / "frozen.pb")[0] == 0


def test_an_asset_that_is_not_there_is_a_mismatch(tmp_path):
    (tmp_path / "words.txt").write_text("a b")
    root = Module(w=Variable(1), words=og.Asset(tmp_path / "words.txt"))
    savedmodel.save_variables(tmp_path / "model", root)
    graph = savedmodel.read(tmp_path / "model").object_graph
    graph.assets[0].unlink()
    report = graph.restore_into(root)
    assert report.restored == ("root.w",) and report.mismatched[0].message.endswith("words.txt is missing")
    graph.nodes[graph.nodes[0].children["words"]].index = 5
    assert graph.restore_into(root).mismatched[0].message == "no file was saved for it"


def test_a_copy_holds_only_a_chunk_of_what_has_not_changed(tmp_path):
    savedmodel.save_variables(tmp_path / "model", Module(step=Variable(1), table=Variable(np.arange(2**22 + 1))))
    model = savedmodel.read(tmp_path / "model")
    model.variables["step"].assign(2)
    tracemalloc.start()
    try:
        model.write(tmp_path / "copy")
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 2**24
    assert np.array_equal(savedmodel.read(tmp_path / "copy").variables["table"], np.arange(2**22 + 1))


@both_writers
def test_a_models_own_assets_go_with_it_and_its_modes_stay(write, tmp_path):
    folder = altered("resources", tmp_path / "model")
    for path in folder.rglob("*"):
        path.chmod(0o750 if path.is_dir() else 0o600)
    write(folder, overwrite=True)
    assert not (folder / "assets/vocab.txt").exists()
    assert {path.stat().st_mode & 0o777 for path in folder.rglob("*") if path.is_file()} == {0o600}
    assert (folder / "variables").stat().st_mode & 0o777 == 0o750


def test_a_copy_is_no_more_open_than_its_source(tmp_path):
    for path in altered("resources", tmp_path / "model").rglob("*.*"):
        path.chmod(0o600)
    model = savedmodel.read(tmp_path / "model")
    for variable in model.variables.values():
        variable.assign(variable.numpy())
    model.write(tmp_path / "copy")
    assert {path.stat().st_mode & 0o777 for path in (tmp_path / "copy").rglob("*.*")} == {0o600}


def test_a_file_that_arrives_during_a_write_is_not_deleted(tmp_path):
    class Slow:
        shape, dtype, assign = (), np.dtype("float32"), None

        def __array__(self, *args, **kwargs):
            (tmp_path / "model/notes.txt").write_text("new")
            return np.zeros((), np.float32)

    altered("keras_mlp", tmp_path / "model")
    with pytest.raises(FileExistsError, match=r"notes\.txt is not part of a model"):
        savedmodel.save_variables(tmp_path / "model", Module(w=Slow()), overwrite=True)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ("root.step = 100", "root.step was replaced or removed"),
        ("root.step = Variable(100)", "root.step was replaced or removed"),
        ("del root.fixed", "root.fixed was replaced or removed"),
        ("root.layers[0]['w'] = np.ones(2)", r"root.layers\[0\]\[.w.\] was replaced"),
        ("root.layers.append(Module(v=Variable(1)))", r"root.layers\[1\] holds a variable that the model does not"),
        ("root.optimizer.add_slot(root.step, 'm', Variable(5))", "root.optimizer's slot 'm' was replaced"),
    ],
)
def test_a_change_that_write_could_not_store_is_refused(change, words, tmp_path):
    saved = Module(step=Variable(0), fixed=np.ones(1), layers=[{"w": Variable([0.0, 0.0])}], optimizer=og.Optimizer())
    saved.optimizer.add_slot(saved.step, "m")
    savedmodel.save_variables(tmp_path / "model", saved)
    model = savedmodel.read(tmp_path / "model")
    root = model.restore()
    root.note, root.alias = "harmless", root.step.assign(1)
    model.write(tmp_path / "fine")
    exec(change)
    with pytest.raises(Error, match=words):
        model.write(tmp_path / "copy")
    assert not (tmp_path / "copy").exists()


def test_an_assignment_that_only_a_saver_could_store_is_refused(tmp_path):
    model = savedmodel.read(MODELS.parent / "variable_with_saver")
    model.restore().odd.assign([5.0, 6.0])
    with pytest.raises(Error, match=r"root\.odd was assigned"):
        model.write(tmp_path / "copy")


@pytest.mark.parametrize("constant", [np.zeros(2, "M8[s]"), np.array([1, None]), np.array(["\udc80"])])
def test_a_constant_that_cannot_be_saved_is_named(constant, tmp_path):
    with pytest.raises(Error, match=r"^root\.odd: "):
        savedmodel.save_variables(tmp_path / "model", Module(odd=constant))


def test_a_chunked_model_is_named_and_no_older_version_stands_in(capsys, tmp_path):
    altered("empty", tmp_path / "1")
    (altered("empty", tmp_path / "2") / "saved_model.pb").rename(tmp_path / "2/saved_model.cpb")
    for path in tmp_path, tmp_path / "2", tmp_path / "2/saved_model.cpb":
        for name in "show", "verify", "stubs":
            status, _, error = command(capsys, name, path)
            assert status == 2 and "a chunked SavedModel (saved_model.cpb)" in error


@pytest.mark.parametrize(
    "words",
    [
        ["show", "x"],
        ["convert", "--dry-run"],
        ["stubs", "x", "-o"],
    ],
)
def test_no_command_prints_a_urls_password(words, capsys):
    with suppress(SystemExit):
        main([*words, "https://me:secret@127.0.0.1/m?token=secret"])
    error = capsys.readouterr().err
    assert "https:" in error and "secret" not in error
