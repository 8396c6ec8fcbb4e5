"""The interpreter for hovers, which also records every name, layer and unknown. It is half as slow again."""

import ast
from functools import cached_property
from itertools import islice

from tftypes._analysis.interpreter.failures import is_layer
from tftypes._analysis.interpreter.frames import Frame
from tftypes._analysis.values import Instance, Library, Tensor, Unknown, Value
from tftypes._analysis.values.describing import describe
from tftypes._analysis.watching import Watching

_LONGEST_ARGUMENT = 40


class Looking(Watching):
    keeps_expressions = True

    @cached_property
    def _layer_texts(self) -> dict[Instance, str]:
        return {}

    def run_frame(self, frame: Frame) -> Value:
        for parameter in ast.iter_child_nodes(frame.code.node.args) if frame.code else ():
            if isinstance(parameter, ast.arg):
                self._look(parameter, frame.scope.names.get(parameter.arg), frame)
        return super().run_frame(frame)

    def evaluate(self, node: ast.expr) -> Value:
        value = super().evaluate(node)
        if type(value) is not Tensor and type(node) is not ast.Name:  # Those have been seen.
            self._look(node, value, self.frame)
        return value

    def _Name(self, node: ast.Name) -> Value:
        value = super()._Name(node)
        self._look(node, value, self.frame)
        return value

    def _Attribute(self, node: ast.Attribute) -> Value:
        """Only a callee comes this way."""
        value = super()._Attribute(node)
        if is_layer(value):
            self._look(node, value, self.frame)
        return value

    def assign(self, target: ast.expr, value: Value) -> None:
        super().assign(target, value)
        if type(target) in (ast.Name, ast.Attribute):
            self._look(target, value, self.frame)

    def _look(self, node: ast.AST, value: Value, frame: Frame) -> None:
        if not frame.module.is_checked:
            return
        if type(value) is Tensor:
            self.sightings.look(node, frame.module.source, self.narrowed(value) if self.facts else value)
        elif isinstance(value, Unknown):
            if value.kind in (None, "tensor") and type(value) is not Library:
                self.sightings.look(node, frame.module.source, value)
        elif is_layer(value):
            self.sightings.look(node, frame.module.source, self._layer_text(value))
        elif isinstance(value, (tuple, list, dict)) and _holds_tensor(value):
            self.sightings.look(node, frame.module.source, describe(value))

    def _layer_text(self, layer: Instance) -> str:
        """`Linear(400, 10)`, or only the name for a class of the checked code."""
        if layer in self._layer_texts:
            return self._layer_texts[layer]
        cls, birth = self.class_of(layer), self.births.get(id(layer))
        text = cls.name if cls else "?"
        if cls and cls.path and birth:
            parts = [_argument_text(one) for one in birth.arguments[1:]]
            parts += [f"{name}={_argument_text(one)}" for name, one in birth.keywords.items()]
            text += f"({', '.join(parts)})"
        self._layer_texts[layer] = text
        return text


def _argument_text(value: Value) -> str:
    text = describe(value).removesuffix(" object")
    return text if len(text) <= _LONGEST_ARGUMENT else "..."


def _holds_tensor(container: tuple[Value, ...] | list[Value] | dict[Value, Value]) -> bool:
    return Tensor in map(type, islice(dict.values(container) if isinstance(container, dict) else container, 8))
