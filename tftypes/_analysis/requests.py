"""`--call`: one model on one input that no script provides, and the table of its layers."""

import ast
import re
from collections.abc import Callable, Mapping

from tftypes._analysis.findings import Finding, Layer
from tftypes._analysis.interpreter import Interpreter
from tftypes._analysis.interpreter.failures import is_layer
from tftypes._analysis.interpreter.frames import Frame, Module, Scope
from tftypes._analysis.interpreter.machine import on_a_roomy_stack
from tftypes._analysis.interpreter.scripts import MAX_SCRIPT_STEPS
from tftypes._analysis.models.classes import library, row_of
from tftypes._analysis.program.hints import dtype_named, spelt_size
from tftypes._analysis.program.sources import Source
from tftypes._analysis.shapes import ANY_AXES, element_count, tidy
from tftypes._analysis.values import MISSING, Instance, Library, Tensor, Unknown, Value
from tftypes._analysis.values.describing import describe
from tftypes._sizes import Dim, add, size_text
from tftypes._text import suggestion
from tftypes._types.errors import Error

PATH = "<call>"
# The first that a file imports is the framework of the tensors that it is called with.
_FRAMEWORKS = {
    rb"(?m)^\s*(?:from|import)\s+(?:%s)\b" % packages: name
    for packages, name in [
        (rb"torch\w*", "torch"),
        (rb"jax|flax|equinox", "jax"),
        (rb"tensorflow", "tensorflow"),
        (rb"keras\w*", "keras"),
        (rb"numpy", "numpy"),
    ]
}
_SYMBOLIC = "keras.KerasTensor"
_VAGUE_DTYPES = {"float": "float32", "double": "float64", "half": "float16", "int": "int64", "long": "int64"}


def parse_request(expression: str) -> Source:
    source = Source(PATH, expression.strip().encode(errors="replace"))
    try:
        body = source.tree.body
    except SyntaxError as error:
        raise Error(f"--call is not a Python expression: {error.msg}") from None
    if len(body) != 1 or not isinstance(body[0], ast.Expr):
        raise Error("--call must be one expression, such as 'Net(10)(float32[B, 3, 224, 224])'")
    return source


@on_a_roomy_stack
def run_request(
    machine: Interpreter,
    target: Module | Library,
    request: Source,
    weights: Mapping[str, tuple[int, ...]] | None = None,
) -> None:
    """`weights` has the shapes in a file, to be held against the model that the expression makes or calls."""
    module = Module(PATH, request, (), True, False)
    module.is_lazy = False
    machine.frame = Frame(Scope(module.names, None), module, None)
    machine.sees_whole_program, machine.limit = True, machine.steps + MAX_SCRIPT_STEPS
    statement = request.tree.body[0]
    assert isinstance(statement, ast.Expr)
    expression = _Inputs(machine, target, module).visit(statement.value)
    machine.watch_layer = table = _Table(machine)
    result = machine.attempt(lambda: machine.evaluate(expression), "the call")
    machine.watch_layer = None
    machine.attempt(table.finish, "the table of layers")
    has_error = any(one.severity == "error" for one in machine.findings.values())
    if isinstance(result, Unknown) and result.cause.what.startswith("a statement that raises") and not has_error:
        place = result.cause.place
        where = f" at {place.path}:{place.line}" if place and place.path != PATH else ""
        raise Error(f"--call {result.cause.what.removeprefix('a statement that ')}{where}")
    if weights is not None:
        from tftypes._analysis.weights import check_weights

        called = {id(layer): layer for layer, depth, _ in table.rows if depth == 0}
        is_called = len(called) == 1 and not is_layer(result)
        check_weights(machine, next(iter(called.values())) if is_called else result, weights, request.place(statement))
        if not is_called:
            return
    if is_layer(result):
        raise Error(f"--call only makes a {describe(result)}: give it an input too, as in (float32[B, 3])")
    machine.report(Finding(request.place(statement), "note", None, f'Revealed shape is "{describe(result)}"'))


class _Inputs(ast.NodeTransformer):
    """Turns `float32[B, 3]` into a tensor, and finds every other name."""

    def __init__(self, machine: Interpreter, target: Module | Library, own: Module) -> None:
        self.machine, self.target, self.own = machine, target, own
        text = target.source.data if isinstance(target, Module) else f"import {target.path}".encode()
        self.framework = next((name for word, name in _FRAMEWORKS.items() if re.search(word, text)), "torch")

    def visit_Subscript(self, node: ast.Subscript) -> ast.AST:
        dtype = dtype_named(node.value.id) if isinstance(node.value, ast.Name) else None
        if isinstance(node.value, ast.Name) and node.value.id in _VAGUE_DTYPES:
            raise Error(f"{node.value.id} in --call is no dtype; did you mean {_VAGUE_DTYPES[node.value.id]!r}?")
        if not isinstance(dtype, str):
            return self.generic_visit(node)
        parts = node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]
        shape = [ANY_AXES if getattr(part, "value", None) is ... else spelt_size(part) for part in parts]
        if None in shape:
            raise Error(f"{ast.unparse(node)} in --call must have whole numbers and names as its sizes")
        return ast.copy_location(ast.Constant(Tensor(tidy(shape), dtype, self.framework)), node)  # type: ignore[arg-type]

    def visit_Lambda(self, node: ast.Lambda) -> ast.AST:
        self.own.names.update({parameter.arg: None for parameter in node.args.args})
        return self.generic_visit(node)

    def visit_Name(self, node: ast.Name) -> ast.AST:
        name, machine = node.id, self.machine
        if name in self.own.names or isinstance(node.ctx, ast.Store):
            return node
        target = self.target
        value = machine.attempt(
            lambda: (
                machine.evident_attribute(target, name) if isinstance(target, Module) else row_of(target.path, name)
            ),
            name,
        )
        if value is MISSING and machine.global_name(self.own, name, 0) is not MISSING:
            return node
        if value is MISSING:
            value = {"nn": library("torch.nn"), "np": library("numpy")}.get(name) or machine.import_module(name)
        if value is None:
            owner, known = (
                (target.name, target.source.index.binders) if isinstance(target, Module) else (target.path, {})
            )
            raise Error(f"{owner} has no {name!r}{suggestion(name, known)}")
        self.own.names[name] = value
        return node


class _Table:
    def __init__(self, machine: Interpreter) -> None:
        self.machine, self.depth = machine, 0
        self.rows: list[tuple[Instance, int, str]] = []
        self.building: set[int] = set()  # The rows of the calls that only built a functional Keras model.

    def __call__(self, layer: Instance, call: Callable[[], Value]) -> Value:
        at, depth = len(self.rows), self.depth
        self.rows.append((layer, depth, "unknown"))
        self.depth += 1
        try:
            result = call()
        finally:
            self.depth = depth
        self.rows[at] = (layer, depth, describe(result))
        results = result if isinstance(result, (tuple, list)) else [result]
        if depth == 0 and any(isinstance(one, Tensor) and one.kind == _SYMBOLIC for one in results):
            self.building.update(range(at, len(self.rows)))
        return result

    def finish(self) -> None:
        machine = self.machine
        self.rows = [row for at, row in enumerate(self.rows) if at not in self.building] or self.rows
        names: dict[int, str] = {}
        for root in {id(layer): layer for layer, depth, _ in self.rows if depth == 0}.values():
            pairs = root._layers_()
            names |= {id(pair[1]): pair[0] for pair in pairs if isinstance(pair, tuple) and isinstance(pair[0], str)}
        for layer, depth, output in self.rows:
            cls = machine.class_of(layer)
            name, kind = names.get(id(layer), "?"), cls.name if cls else "?"
            machine.layers.append(Layer(name, kind, depth, output, size_text(self._weights(layer))))

    def _weights(self, layer: Instance) -> Dim:
        total: Dim = 0
        for weight in layer._weights_():
            total = add(total, element_count(weight.shape) if isinstance(weight, Tensor) else None)
        return total
