"""The headers, pytype's stubs and the running code have the same names. test_cases.py compares their dtype families."""

import ast
import importlib
import inspect
import sysconfig
from pathlib import Path

import pytest

import tftypes
from tests.support import ROOT, unavailable

TYPES = ROOT / "tftypes" / "_types"
HEADERS = sorted(TYPES.glob("*.pyi"))


def bound_names(body):
    """{name: statement} for what a module or class body defines."""
    found = {}
    for statement in body:
        if isinstance(statement, ast.ClassDef | ast.FunctionDef):
            found[statement.name] = statement
        elif isinstance(statement, ast.AnnAssign):
            found[statement.target.id] = statement
        elif isinstance(statement, ast.Assign):
            found |= {target.id: statement for target in statement.targets if isinstance(target, ast.Name)}
    return found


def read(path):
    return ast.parse(path.read_text()).body


def public(names):
    return {name for name in names if not name.startswith("_")}


def running(header):
    return importlib.import_module(f"tftypes._types.{header.stem}")


@pytest.mark.parametrize("header", HEADERS, ids=lambda path: path.name)
def test_header_declares_what_its_module_defines(header):
    declared = bound_names(read(header))
    assert public(declared) == public(bound_names(read(header.with_suffix(".py"))))


@pytest.mark.parametrize("header", HEADERS, ids=lambda path: path.name)
def test_header_documents_every_name(header):
    body = read(header)
    for name in public(bound_names(body)):
        statement = bound_names(body)[name]
        if isinstance(statement, ast.ClassDef):
            assert ast.get_docstring(statement), name
        else:
            assert ast.get_docstring(ast.Module(body[body.index(statement) + 1 :], [])), name


@pytest.mark.parametrize("header", HEADERS, ids=lambda path: path.name)
def test_methods_of_running_classes_are_declared_alike(header):
    declared = bound_names(read(header))
    for name in public(declared):
        value, node = getattr(running(header), name), declared[name]
        if not isinstance(node, ast.ClassDef):
            continue
        bases = [declared.get(getattr(base, "value", base).id) for base in node.bases]
        members = bound_names([line for cls in (*bases, node) if cls for line in cls.body])
        assert public(vars(value)) <= members.keys(), name
        for method in public(vars(value)):
            if isinstance(members[method], ast.FunctionDef):
                parameters = [parameter.arg for parameter in members[method].args.args]
                assert parameters == list(inspect.signature(getattr(value, method)).parameters)


def test_headers_give_each_dtype_its_real_name():
    declared = bound_names(read(TYPES / "dtypes.pyi")).values()
    names = {node.name: node.bases[0].slice.elts[1] for node in declared if isinstance(node, ast.ClassDef)}
    concrete = {cls: name.slice.value for cls, name in names.items() if isinstance(name, ast.Subscript)}
    assert len(concrete) > 30
    assert concrete == {cls: tftypes.as_dtype(getattr(tftypes, cls)).name for cls in concrete}


@pytest.mark.parametrize("module", ["__init__", "axes", "jax", "numpy", "tensorflow", "torch"])
def test_pytype_stubs_have_every_public_name(module):
    body = read(ROOT / "stubs" / "tftypes" / f"{module}.py")
    renamed = {alias.asname for node in body if isinstance(node, ast.ImportFrom) for alias in node.names}
    real = importlib.import_module(f"tftypes.{module}".removesuffix(".__init__"))
    assert set(real.__all__) - renamed - bound_names(body).keys() == set()


# The members that return the type of `self` in a library's stubs, and do keep the shape and the dtype. In-place
# operators are left out: they have to.
KEEP_THEIR_TYPE = {
    *("__copy__", "__deepcopy__", "__invert__", "__neg__", "__new__", "__pos__", "byteswap", "conj", "conjugate"),
    *("copy", "flat", "round", "to_device"),
    *("reshape", "view"),  # Only when given no shape and no dtype.
}
IN_PLACE = "add sub mul matmul truediv floordiv mod pow lshift rshift and or xor"


@pytest.mark.parametrize(
    ("framework", "stub", "classes"),
    [
        ("numpy", "numpy/__init__.pyi", {"ndarray", "_ArrayOrScalarCommon"}),
        ("torch", "torch/_C/__init__.pyi", {"TensorBase"}),
        ("torch", "torch/_tensor.py", {"Tensor"}),
        ("jax", "jax/_src/basearray.pyi", {"Array"}),
        ("tensorflow", "tensorflow-stubs/__init__.pyi", {"Tensor", "Variable"}),
    ],
)
def test_no_method_passes_on_a_shape_or_dtype_that_it_changes(framework, stub, classes):
    path = Path(sysconfig.get_path("purelib"), stub)
    if not path.exists():
        unavailable(f"{stub} is not installed")
    theirs = [node for node in read(path) if isinstance(node, ast.ClassDef) and node.name in classes]
    assert len(theirs) == len(classes)
    returning_self = {method.name for cls in theirs for method in methods(cls) if returns_self(method)}
    overridden = {method.name for node in read(TYPES / "workarounds" / f"{framework}.pyi") for method in methods(node)}
    in_place = {f"__i{operator}__" for operator in IN_PLACE.split()}
    assert returning_self - overridden - in_place - KEEP_THEIR_TYPE == set()


def methods(node):
    return [method for method in ast.walk(node) if isinstance(method, ast.FunctionDef)]


def returns_self(method):
    first = [*method.args.posonlyargs, *method.args.args][:1]
    own = {"Self"} | {parameter.annotation.id for parameter in first if isinstance(parameter.annotation, ast.Name)}
    returned = {node.id for node in ast.walk(method.returns or ast.Pass()) if isinstance(node, ast.Name)}
    return bool(own & returned - {"Tensor", "Array"})
