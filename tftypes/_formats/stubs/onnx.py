"""A Python module that gives the stage of an ONNX model its types. Its named axes are type variables."""

from collections.abc import Mapping

from tftypes._formats.model_file import Interface, Port, named_axes
from tftypes._formats.stubs.annotations import Annotations
from tftypes._formats.stubs.names import FIRST_LINE, Names, is_usable, quoted
from tftypes._specs.tensor_spec import TensorSpec

_HEAD = f'''{FIRST_LINE} Run that again rather than edit this file.
# An overload for `[Never, Never]` takes only tensors whose dtype and shape the checker does not know.
# mypy: disable-error-code="overload-overlap, override"
# pyright: reportOverlappingOverload=false, reportIncompatibleMethodOverride=false
"""The types of an ONNX model. `load` gives the stage of `from_onnx`; the classes here only describe it."""

from __future__ import annotations
'''


def stub_module(interface: Interface) -> str:
    return _Module(interface).source()


class _Module:
    def __init__(self, interface: Interface) -> None:
        self._interface = interface
        self._names = names = Names([*interface.inputs, *interface.outputs, "source", "options", "feeds"])
        self._types = Annotations(names)
        self._public = {name: names.fresh(name) for name in ("Inputs", "Outputs", "Model")}
        # Only a class can be generic, and it needs keys that Python can spell.
        can_tie = len(interface.inputs) == 1 or all(map(is_usable, interface.inputs))
        axes = named_axes(interface.inputs) if can_tie else []
        self._variables = {axis: names.fresh(f"_{axis}" if is_usable(f"_{axis}") else "_Axis") for axis in axes}

    def source(self) -> str:
        names, types, (inputs, outputs, *_) = self._names, self._types, self._interface
        taking, takes, _ = self._record("Inputs", inputs, "TensorLike")
        giving, gives, gives_any = self._record("Outputs", outputs, "Array")
        tensor, never = names.imported("tftypes", "TensorLike"), names.typing("Never")
        mapping = f"{names.imported('collections.abc', 'Mapping')}[{names.builtin('str')}, {{}}]"
        calls = [(takes, gives), (mapping.format(f"{tensor}[{never}, {never}]"), gives_any)]
        if len(inputs) == 1:  # A single entry binds to a single feed, whatever its name.
            calls = [
                (mapping.format(self._annotation(next(iter(inputs.values())), "TensorLike", self._variables)), gives)
            ]
        methods = types.overloads("__call__", [(("self", f"feeds: {one}", "/"), result) for one, result in calls])
        if len(calls) > 1:
            methods.append(f"    def __call__(self, feeds: {types.any}, /) -> {types.any}: ...")
        else:
            methods[-1] = f"{methods[-1].removesuffix(' ...')}\n        raise {names.builtin('NotImplementedError')}"
        model = self._public["Model"]
        stage = "\n".join([f"class {model}({names.imported('tftypes.pipeline', 'GraphRunner')}):", *methods])
        runner = names.imported("tftypes.runners", "from_onnx")
        load = (
            f"def load(source: {types.any}, **options: {types.any}) -> {model}:\n"
            '    """`from_onnx`, for the model that these types were made from."""\n'
            f"    return {names.typing('cast')}({quoted(model)}, {runner}(source, **options))"
        )
        variables = [f"{name} = {names.typing('TypeVar')}({quoted(name)})" for name in self._variables.values()]
        exported = ", ".join(map(quoted, sorted([*self._public.values(), "load"])))
        head = "\n".join([_HEAD, *names.import_lines().values(), "", f"__all__ = [{exported}]", "", *variables])
        return "\n\n\n".join([head.rstrip(), taking, giving, stage, load]) + "\n"

    def _record(self, stem: str, ports: Mapping[str, Port], kind: str) -> tuple[str, str, str]:
        """A TypedDict's source, and its annotation: with the axes' variables, and with any sizes."""
        name, base = self._public[stem], self._names.typing("TypedDict")
        if not ports or not all(map(is_usable, ports)):
            fields = [f"    {quoted(key)}: {self._annotation(port, kind, {})}," for key, port in ports.items()]
            return "\n".join([f"{name} = {base}({quoted(name)}, {{", *fields, "})"]), name, name
        used = [self._variables[axis] for axis in named_axes(ports) if axis in self._variables]
        fields = [f"    {key}: {self._annotation(port, kind, self._variables)}" for key, port in ports.items()]
        if not used:
            return "\n".join([f"class {name}({base}):", *fields]), name, name
        listed = ", ".join(used)
        head = f"class {name}({base}, {self._names.typing('Generic')}[{listed}]):"
        return "\n".join([head, *fields]), f"{name}[{listed}]", f"{name}[{', '.join([self._types.any] * len(used))}]"

    def _annotation(self, port: Port, kind: str, variables: Mapping[str, str]) -> str:
        is_tensor = isinstance(port.spec, TensorSpec) and not port.is_optional
        return self._types.tensor(port.spec, kind, variables) if is_tensor else self._types.any
