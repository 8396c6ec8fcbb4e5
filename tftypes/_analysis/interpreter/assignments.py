"""Binding names, attributes and items."""

import ast
from itertools import islice

from tftypes._analysis.interpreter.comprehensions import Comprehensions
from tftypes._analysis.interpreter.expressions import SYMBOLS
from tftypes._analysis.interpreter.failures import OTHER, is_layer
from tftypes._analysis.interpreter.frames import Frame, Scope
from tftypes._analysis.models.classes import row_of
from tftypes._analysis.shapes import UNKNOWN, has_rank
from tftypes._analysis.values import (
    Dict,
    Either,
    Gap,
    Instance,
    List,
    Measured,
    Sizes,
    Tensor,
    Unknown,
    Value,
    Written,
    has_gap,
    touch,
)
from tftypes._analysis.values.containers import any_item
from tftypes._analysis.values.describing import describe
from tftypes._analysis.values.heap import HEAP
from tftypes._sizes import Atom, Dim, symbol


class Assignments(Comprehensions):
    def store_name(self, name: str, value: Value) -> None:
        scope = self.frame.scope
        if scope.outward:
            scope = scope.outward.get(name, scope)
        if scope._stamp_ < HEAP.now:
            touch(scope)
        scope.names[name] = value

    def assign(self, target: ast.expr, value: Value) -> None:
        if type(target) is ast.Name:
            self.store_name(target.id, value)
        elif type(target) is ast.Attribute:
            owner = self.evaluate(target.value)
            self.frame.node = target
            if self.frame.contract is not None:
                value = self.stored(target, owner, value)
            self.set_attribute(owner, self.mangled(target.attr) if target.attr[0] == "_" else target.attr, value)
        elif type(target) is ast.Subscript:
            container, key = self.evaluate(target.value), self.evaluate(target.slice)
            self.frame.node = target
            self.set_item(container, key, value)
        elif isinstance(target, (ast.Tuple, ast.List)):
            self.frame.node = target
            for part, item in zip(target.elts, self._unpacked(target.elts, value), strict=True):
                self.assign(part.value if isinstance(part, ast.Starred) else part, item)

    def _unpacked(self, targets: list[ast.expr], value: Value) -> tuple[Value, ...]:
        if isinstance(value, Either):
            return self.each_option(value, lambda option: self._unpacked(targets, option))  # type: ignore[no-any-return]
        count = len(targets)
        star = next((at for at, one in enumerate(targets) if type(one) is ast.Starred), None)
        items = tuple(self.iterate(value) if star is not None else islice(self.iterate(value), count + 64))
        known = len(items) - sum(type(item) is Gap for item in items)
        if (known > count and star is None) or (known < count - (star is not None) and not has_gap(items)):
            if not isinstance(value, (Sizes, Tensor)) and not any(type(one) in (Tensor, Measured) for one in items):
                self.throw(ValueError, "the wrong number of values to unpack")
            value = value if isinstance(value, (Sizes, Tensor)) else items[:8]
            what = f"the shape {list(value)}" if isinstance(value, Sizes) and not has_gap(value) else describe(value)
            wanted = f"{count} names" if star is None else f"at least {count - 1} names"
            return (self.shape_error(f"cannot unpack {what} into {wanted}", ValueError),) * count
        if not has_gap(items):
            if star is None:
                return items
            end = len(items) - (count - star - 1)
            return (*items[:star], List(items[star:end]), *items[end:])
        self.may_raise()
        return self._around_gaps(items, count, star)

    def _around_gaps(self, items: tuple[Value, ...], count: int, star: int | None) -> tuple[Value, ...]:
        gaps = [at for at, item in enumerate(items) if type(item) is Gap]
        leading, trailing = gaps[0], len(items) - gaps[-1] - 1
        if star is None:
            middle = any_item(items[leading : len(items) - trailing], self.join)
            return (*items[:leading], *_copies(middle, count - leading - trailing), *items[len(items) - trailing :])
        after = count - star - 1
        first, last = min(star, leading), min(after, trailing)
        inner = items[first : len(items) - last]
        middle = any_item(inner, self.join)
        rest = List(inner if (first, last) == (star, after) else [Gap(middle)])
        return (
            *items[:first],
            *[middle] * (star - first),
            rest,
            *[middle] * (after - last),
            *items[len(items) - last :],
        )

    def _Assign(self, node: ast.Assign) -> None:
        before = (self.shape_tests, self.size_tests)
        value = self.evaluate(node.value)
        if type(value) is bool:
            self._note_verdict(node.targets[0], self.decided_since(before))
        elif type(node.targets[0]) is ast.Tuple and isinstance(value, (Unknown, Sizes)):
            value = self._named_sizes(node.targets[0], node.value, value)
        for target in node.targets:
            self.assign(target, value)
        if self.sightings.keeps_types and self.frame.module.is_checked:
            self.show_binding(node, node.targets[0], value)

    def _note_verdict(self, target: ast.expr, decided_by: int) -> None:
        if isinstance(target, ast.Name) and (decided_by != OTHER or self.frame.verdicts):
            self.frame.verdicts = {**(self.frame.verdicts or {}), target.id: decided_by}

    def show_binding(self, statement: ast.stmt | ast.expr, target: ast.expr, value: Value) -> None:
        if type(target) is ast.Name and type(value) is Tensor:
            self.sightings.bind(statement, self.frame.module.source, target.id, value)
        elif isinstance(value, Instance):
            return
        elif isinstance(target, ast.Tuple) and isinstance(value, (tuple, list)) and len(value) == len(target.elts):
            for part, item in zip(target.elts, value, strict=True):
                self.show_binding(statement, part, item)
        elif isinstance(target, ast.Tuple) and isinstance(value, Tensor):
            row = value.like(value.shape[1:] if value.shape and has_rank(value.shape[:1]) else UNKNOWN)
            for part in target.elts:
                self.show_binding(statement, part, None if isinstance(part, ast.Starred) else row)
        elif isinstance(value, (Tensor, Unknown, tuple, list)):
            name = (
                target.id if isinstance(target, ast.Name) else target.attr if isinstance(target, ast.Attribute) else ""
            )
            self.sightings.bind(statement, self.frame.module.source, name, value)

    def _named_sizes(self, target: ast.Tuple, source: ast.expr, value: Value) -> Value:
        """After `b, t, c = x.shape`, sizes that were not known go by those names."""
        if isinstance(source, ast.Call) and not source.args and not source.keywords:
            source = source.func
        if not (isinstance(source, ast.Attribute) and source.attr in ("shape", "size")):
            return value
        if not isinstance(source.value, ast.Name) or any(isinstance(one, ast.Starred) for one in target.elts):
            return value
        frame, name = self.frame, source.value.id
        tensor = frame.scope.names.get(name)
        if type(tensor) is Unknown and frame.arguments and is_layer(frame.arguments[0]) and tensor.kind == "tensor":
            cause, tensor = tensor.cause, Tensor(framework=frame.arguments[0]._framework_)
            touch(tensor)
            tensor.cause, value = cause, Sizes([Gap(Unknown(cause, "int"))])
        if (
            not isinstance(tensor, Tensor)
            or tensor.is_known
            or not isinstance(value, Sizes)
            or not frame.module.is_checked
        ):
            return value
        if len(value) - has_gap(value) > len(target.elts) or (len(value) != len(target.elts) and not has_gap(value)):
            return value
        sizes = self._unpacked(target.elts, value)
        shape = tuple(self._name_for(part, size) for part, size in zip(target.elts, sizes, strict=True))
        named = Tensor(shape, tensor.dtype, tensor.framework, kind=tensor.kind, view_of=tensor)
        named.origin, named.cause = tensor.origin, tensor.cause
        self.store_name(name, named)
        return self.attribute(named, "shape")

    def _name_for(self, target: ast.expr, size: Value) -> Dim:
        if not isinstance(size, Unknown):
            return int(size) if isinstance(size, int) else size
        if not isinstance(target, ast.Name) or target.id == "_" or self.sees_whole_program:
            return None
        return self.fresh_size(target.id, "opaque")

    def fresh_size(self, name: str, kind: Value) -> Dim:
        """A symbol that prints as the name, and is not any other of that name."""
        self.symbols += 1
        return symbol(Atom(kind, f"{self.symbols}.{name}"))

    def _AnnAssign(self, node: ast.AnnAssign) -> None:
        scope = self.frame.scope
        if isinstance(node.target, ast.Name) and isinstance(table := scope.names.get("__annotations__"), Dict):
            touch(table)
            table[node.target.id] = written = Written(ast.unparse(node.annotation))
            written.node, written.scope, written.module = node.annotation, scope, self.frame.module
        if node.value is not None:
            value = self.evaluate(node.value)
            if self.frame.module.is_checked:
                value = self.with_annotation(node.annotation, value)
                self.show_binding(node, node.target, value)
            self.assign(node.target, value)

    def annotation(self, written: Value, *, unquoted: bool = False) -> Value:
        if not isinstance(written, Written):
            return written
        node = written.node
        if not unquoted and written.module.source.has(b"from __future__ import annotations"):
            return str(written)
        caller = self.frame
        self.frame = Frame(written.scope, written.module, caller)
        try:
            value = self.evaluate(node)
            return self.call(row_of("builtins", "eval"), value) if unquoted and type(value) is str else value
        finally:
            self.frame = caller

    def with_annotation(self, annotation: ast.expr, value: Value) -> Value:
        raise NotImplementedError

    def _AugAssign(self, node: ast.AugAssign) -> None:
        target, operator = node.target, SYMBOLS[type(node.op)]

        def updated(old: Value) -> Value:
            right = self.evaluate(node.value)
            self.frame.node = node
            new = self.in_place(operator, old, right)
            if self.frame.module.is_checked:
                self.show_binding(node, target, new)
            return new

        if isinstance(target, ast.Name):
            self.store_name(target.id, updated(self._Name(target)))
        elif isinstance(target, ast.Attribute):
            owner, name = self.evaluate(target.value), self.mangled(target.attr)
            self.frame.node = target
            self.set_attribute(owner, name, updated(self.attribute(owner, name)))
        else:
            container, key = self.evaluate(target.value), self.evaluate(target.slice)
            self.frame.node = target
            self.set_item(container, key, updated(self.item(container, key)))

    def _Delete(self, node: ast.Delete) -> None:
        pending = list(node.targets)
        for target in pending:
            if isinstance(target, ast.Name):
                scope = (self.frame.scope.outward or {}).get(target.id, self.frame.scope)
                touch(scope)
                scope.names.pop(target.id, None)
            elif isinstance(target, ast.Attribute):
                self.delete_attribute(self.evaluate(target.value), self.mangled(target.attr))
            elif isinstance(target, ast.Subscript):
                self.delete_item(self.evaluate(target.value), self.evaluate(target.slice))
            elif isinstance(target, (ast.Tuple, ast.List)):
                pending += target.elts

    def _Global(self, node: ast.Global) -> None:
        scope = self.frame.scope
        if self.frame.code is not None:
            scope.outward = {**(scope.outward or {}), **dict.fromkeys(node.names, self.frame.module)}

    def _Nonlocal(self, node: ast.Nonlocal) -> None:
        scope = self.frame.scope
        for name in node.names:
            owner: Scope | None = scope.parent
            while owner is not None and name not in owner.names:
                owner = owner.parent
            scope.outward = {**(scope.outward or {}), name: owner or scope.parent or scope}


def _copies(item: Value, count: int) -> list[Value]:
    """Unknown items of one gap are not known to be equal."""
    return [item.derived(item.kind) if type(item) is Unknown else item for _ in range(count)]
