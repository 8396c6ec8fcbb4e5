"""What the axes of one function are called."""

import ast
from collections.abc import Collection

from tftypes._annotate.axes import Axes
from tftypes._annotate.bench import Bench, Slot
from tftypes._annotate.hints import BUILT, OF_INSTANCE, axis
from tftypes._annotate.layouts import Layout
from tftypes._annotate.names import camel_case
from tftypes._annotate.reading import axis_names, names_in_annotations, parameters_of
from tftypes._sizes.terms import Named


class Variables:
    """Each is named after the setting that it must equal, the variable that takes its size, or where it stands.

    Args:
        lasting: The parameters of the constructor that can give an axis its size for the instance.
    """

    def __init__(
        self, function: ast.FunctionDef, bench: Bench, axes: Axes, layout: Layout, lasting: Collection[str]
    ) -> None:
        # An axis that the function has already would be tied to a new one of its name.
        self._taken = {name.removesuffix("Axis") for name in names_in_annotations(function)}
        self._settings: dict[str, Named | None] = {}
        self.of_leaders: dict[Slot, Named] = {}
        own = {one.arg for one in parameters_of(function)}
        for setting in axes.settings.values():
            if setting in lasting and setting not in own:
                self._settings[setting] = axis(OF_INSTANCE + setting)
                self._taken.add(camel_case(setting))
        for slot in sorted(axes.symbols, key=lambda one: one not in axes.settings):
            named = self.of_setting(axes.settings[slot]) if slot in axes.settings else None
            rank = bench.ranks[slot.tensor]
            # A jax function is often written for one example, and mapped over the batch.
            is_first = slot == next(iter(bench.sizes)) and layout.ends.get(slot.tensor, (1,))[0] > 0
            is_batch = is_first and rank > 1 and bench.example[slot.tensor].framework != "jax"
            wishes = [
                axis_names(function, one.tensor, bench.ranks[one.tensor]).get(one.axis) for one in axes.group(slot)
            ]
            wishes += ["batch" if is_batch else "width" if slot in axes.built and slot.axis == rank - 1 else None]
            wishes += [f"{slot.tensor}_axis_{slot.axis}{'x' * extra}" for extra in range(len(self._taken) + 1)]
            self.of_leaders[slot] = named or next(one for wish in wishes if wish and (one := self._new(wish)))
            if slot in axes.built:
                self.of_leaders[slot] = axis(BUILT + self.of_leaders[slot].key)

    def of_setting(self, name: str) -> Named | None:
        if name not in self._settings:
            self._settings[name] = self._new(name)
        return self._settings[name]

    def _new(self, wish: str) -> Named | None:
        name = camel_case(wish)
        if name in self._taken:
            return None
        self._taken.add(name)
        return axis(name)
