import hashlib
import itertools
import json
import math
import pickle
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.sharding.strategies import layouts, meshes, shapes
from tests.support import ROOT
from tftypes import Floating, FormatError, TensorSpec, checkpoint
from tftypes._slices.boxes import BoxTree, intersection, region_of, runs, tiling_fault, whole
from tftypes.sharding import Layout, LayoutError, Mesh, device_suffix, group_save_ops, plan_restore, plan_save

DATA = ROOT / "tests" / "data"
RECORDED = ["mesh_2x4", "mesh_8", "mesh_2x2x2", "idle_devices", "unit_dimension", "mesh_4x4"]
MESH = Mesh({"x": 2, "y": 4})


@pytest.mark.parametrize("fixture", RECORDED)
def test_the_plan_is_the_one_that_dtensor_made(fixture):
    expected = json.loads((DATA / "dtensor" / fixture / "expected.json").read_text())
    chosen = {name: Layout.parse(recorded["layout"]) for name, recorded in expected["layouts"].items()}
    saved = checkpoint.open(DATA / "dtensor" / fixture)
    plan = plan_save(saved.specs, chosen)
    ops = [op for device in range(plan.device_count) for op in plan.save_ops(device, "ckpt")]
    assert {prefix: {n: [s] for n, s in zip(*op, strict=True)} for prefix, *op in ops} == expected["plan"]
    assert Mesh(expected["mesh"]["dims"]).to_string() == expected["mesh"]["string"]
    restore = plan_restore(saved, chosen)
    for name, recorded in expected["layouts"].items():
        local = [saved.read(name, restore.regions(device)[name]) for device in range(restore.device_count)]
        assert [hashlib.sha256(array.tobytes()).hexdigest() for array in local] == recorded["local_sha256"]


@given(st.data(), meshes, st.lists(shapes, min_size=1, max_size=3), st.booleans())
def test_every_element_is_saved_once_by_a_device_that_holds_it(data, mesh, sizes, balance):
    chosen = {str(n): data.draw(layouts(len(shape), mesh)) for n, shape in enumerate(sizes)}
    times_saved = {str(n): np.zeros(shape, int) for n, shape in enumerate(sizes)}
    plan = plan_save(times_saved, chosen, balance=balance, uneven=True)
    for device in range(mesh.size):
        for name, region in plan.regions(device).items():
            array = times_saved[name]
            array[region] += 1
            if array.size:
                holders = [n for n in range(mesh.size) if chosen[name].region(array.shape, n, uneven=True) == region]
                assert device in (holders if balance else holders[:1])
    assert all((array == 1).all() for array in times_saved.values())
    assert sum(plan.bytes_per_device.values()) == sum(array.nbytes for array in times_saved.values())


@given(st.data(), shapes, st.booleans())
def test_saving_under_one_layout_and_restoring_under_another_gives_the_tensor_back(data, shape, balance):
    tensor = np.arange(math.prod(shape)).reshape(shape)
    before, after = data.draw(layouts(len(shape))), data.draw(layouts(len(shape)))
    saved = plan_save({"w": tensor}, {"w": before}, uneven=True, balance=balance)
    restore = plan_restore(saved, {"w": after}, uneven=True)
    for device in range(after.mesh.size):
        wanted = tensor[after.region(shape, device, uneven=True)]
        local = np.zeros_like(wanted)
        for stored, source, target in restore.reads(device)["w"]:
            assert stored in saved.slices("w").values()
            assert tensor[stored][source].size
            local[target] += tensor[stored][source] + 1
        np.testing.assert_array_equal(local, wanted + 1)


def test_balance_spreads_bytes_over_replicas():
    tensors = {f"{kind}{n}": TensorSpec([4, 8]) for kind in "rs" for n in range(8)}
    chosen = {f"s{n}": Layout(["x", None], MESH) for n in range(8)}
    assert plan_save(tensors, chosen).bytes_per_device == {0: 1536, 4: 512}
    balanced = plan_save(tensors, chosen, balance=True)
    assert balanced.bytes_per_device == dict.fromkeys(range(8), 256)
    assert balanced == plan_save(dict(reversed(tensors.items())), chosen, balance=True)
    assert balanced == pickle.loads(pickle.dumps(balanced))


def test_planning_never_visits_the_copies():
    mesh = Mesh({"x": 2, "copies": 2**19})
    tensors = {str(n): TensorSpec([2, n + 1]) for n in range(1000)}  # A billion steps, if it did.
    assert plan_save(tensors, dict.fromkeys(tensors, Layout(["x", None], mesh))).devices == [0, 2**19]


@pytest.mark.parametrize(
    ("shape", "specs"),
    [
        ([6], ["6 0,2", "6 2,2", "6 4,1", "6 5,1"]),
        ([2], ["2 0,1", "2 1,1"]),
        ([1], [""]),
        ([0], [""]),
        ([4, 0], [f"4 0 {n},1:-" for n in range(4)]),
        ([2**34], [f"{2**34} {n * 2**32},{2**32}" for n in range(4)]),
    ],
)
def test_uneven_empty_and_huge_axes(shape, specs):
    plan = plan_save({"w": TensorSpec(shape)}, {"w": Layout(["y", None][: len(shape)], MESH)}, uneven=True)
    assert [plan.specs(device)["w"][0] for device in plan.devices] == specs


@pytest.mark.parametrize(
    ("tensor", "specs", "cause"),
    [
        (TensorSpec([6, 8]), ["y", None], "axis 0 has size 6, which does not divide into 4 slices along 'y'"),
        (TensorSpec([4, 8]), ["x"], "the shape [4, 8] has rank 2, but the layout [x] has 1"),
        (TensorSpec([4, None]), ["x", None], "the size of axis 1 is unknown"),
        (TensorSpec(None), [], "its rank is unknown"),
        (TensorSpec([4], Floating), ["x"], "its dtype must be one concrete dtype"),
        ((4, 8), ["x", None], "expected a tensor or a TensorSpec, not tuple"),
    ],
)
def test_a_layout_that_does_not_fit_names_the_tensor(tensor, specs, cause):
    with pytest.raises(LayoutError, match=re.escape(f"tensor 'w': {cause}")):
        plan_save({"w": tensor}, {"w": Layout(specs, MESH)})


def test_layouts_need_their_tensors_and_one_set_of_devices():
    tensors = {"a": TensorSpec([8]), "b": TensorSpec([8])}
    with pytest.raises(LayoutError, match="layout for 'c', but no tensor"):
        plan_save(tensors, {"c": Layout(["x"], MESH)})
    assert plan_save(tensors, {"a": Layout(["x"], MESH), "b": Layout(["z"], Mesh({"z": 8}))}).device_count == 8
    for other in ("z=4", "|z=8|7,6,5,4,3,2,1,0||"):
        with pytest.raises(LayoutError, match="same devices in the same order"):
            plan_save(tensors, {"a": Layout(["x"], MESH), "b": Layout(["z"], Mesh.parse(other))})


def test_save_ops_repeat_neither_a_name_nor_a_prefix():
    assert group_save_ops({"a": ["4 0,2", "4 2,2"], "b": [""]}, "p", 2, 16) == [
        ("p_dev-02-of-16", ["a", "b"], ["4 0,2", ""]),
        ("p_dev-02-of-16_op-1", ["a"], ["4 2,2"]),
    ]
    assert [device_suffix(4, 8), device_suffix(9, 10)] == ["_dev-4-of-8", "_dev-09-of-10"]


def test_a_restore_plan_refuses_slices_with_a_gap():
    saved = checkpoint.open(DATA / "checkpoints" / "slices")
    with pytest.raises(FormatError, match=r"ckpt.index: tensor 'incomplete': .* gap at \[2:5, 0:4\]"):
        plan_restore(saved, names=["incomplete"])
    assert len(plan_restore(saved, names=["tiles"]).reads(0)["tiles"]) == 4


spans = st.tuples(st.integers(0, 3), st.integers(0, 3)).map(lambda ends: tuple(sorted(ends)))
boxes = st.tuples(spans, spans)


@given(st.lists(boxes, max_size=5), boxes)
def test_a_tiling_fault_is_real_and_none_is_missed(tiles, box):
    counts = np.zeros((3, 3), int)
    for tile in tiles:
        counts[region_of(tile)] += 1
    fault = tiling_fault(box, tiles)
    assert (fault is None) == (counts[region_of(box)] == 1).all()
    if fault:
        top, bottom, left, right = map(int, re.findall(r"\d+", fault))
        named = counts[top:bottom, left:right]
        assert named.size
        assert (named == 0 if "gap" in fault else named > 1).all()


def test_a_gap_is_found_among_many_slices_although_an_overlap_makes_up_its_size():
    tiles = [((a, a + 1), (b, b + 1)) for a, b in itertools.product(range(70), repeat=2)]
    assert tiling_fault(whole((70, 70)), tiles) is None
    tiles[71] = tiles[-1]
    assert tiling_fault(whole((70, 70)), tiles) == "its slices leave a gap at [1:2, 1:2]"


@given(st.lists(boxes, max_size=40), boxes)
def test_the_tree_finds_what_a_scan_does(stored, box):
    assert BoxTree(stored).touching(box) == [(n, p) for n, one in enumerate(stored) if (p := intersection(one, box))]


@given(shapes, st.integers(1, 30))
def test_runs_walk_a_box_in_order(shape, most):
    array = np.arange(math.prod(shape)).reshape(shape)
    parts = [array[region_of(run)].ravel().tolist() for run in runs(whole(shape), most)]
    assert all(0 < len(part) <= most for part in parts)
    assert list(itertools.chain(*parts)) == list(range(array.size))
