"""Which axes of a function's arguments its code fixes, and which it ties together. Only a trial that fails is proof."""

from collections.abc import Collection, Mapping, Sequence
from itertools import starmap
from typing import NamedTuple

from tftypes._analysis.shapes import Shape
from tftypes._analysis.trials import Settings
from tftypes._annotate.bench import Bench, Sizes, Slot, is_followed
from tftypes._sizes import Atom, Dim, add, lone_atom, symbol

_INSTEAD_OF_ONE = 4  # A size of 1 would broadcast.
_MAX_NUMBERS_TRIED = 4
_MAX_ROUNDS = 8
_AMPLE = 223


class Breach(NamedTuple):
    sizes: Sizes
    settings: Settings = ()  # Those under which it is known to fail.
    built_for: int | None = None  # It fails after a call in which its one slot had this size.


class Axes:
    """`numbers` are those that the code spells, any of which it may treat apart.

    Attributes:
        fixed: The slots that must have one number.
        leaders: For every other slot, the first that must have its size; often itself.
        broadcasts: Those that may also be 1.
        settings: The leaders that must equal a parameter, of the function or of its constructor.
        symbols: A size for each leader: a symbol of our own, its setting, or None.
        built: The leaders that must be as in the call that built the layer.
        loose: The leaders that must fit another size, in a way that is not a plain tie.
        partners: For slots that must be equal unless either is 1, the first of them.
    """

    def __init__(self, bench: Bench, numbers: set[int]) -> None:
        self._bench = bench
        self.fixed: dict[Slot, int] = {}
        self.leaders: dict[Slot, Slot] = {}
        self.broadcasts: set[Slot] = set()
        self.settings: dict[Slot, str] = {}
        self.built: set[Slot] = set()
        self.loose: set[Slot] = set()
        self.partners: dict[Slot, Slot] = {}
        self._known_by: dict[Slot, Settings] = {}
        is_usable = not bench.refuses({})
        special = sorted(number for number in numbers if number > 0)[-_MAX_NUMBERS_TRIED:]
        for slot, size in bench.sizes.items():
            if is_usable and size and self._is_fixed(slot, size, special):
                self.fixed[slot] = size
            else:
                self.leaders[slot] = slot
                if is_usable and size:
                    self._tie(slot, size)
        self.symbols: dict[Slot, Dim] = {}

    def tie_by_calls(self, calls: Sequence[Mapping[str, Shape]]) -> None:
        """Sizes of two arguments that varied together, unless the code shows that they need not."""
        columns = {slot: [_size_in(call, slot) for call in calls] for slot in self.leaders}
        for slot in [slot for slot in self.leaders if self.group(slot) == [slot]]:
            for leader in dict.fromkeys(self.leaders.values()):
                if leader == slot:
                    break
                pairs = {pair for pair in zip(columns[leader], columns[slot], strict=True) if None not in pair}
                is_apart = all(one.tensor != slot.tensor for one in self.group(leader))
                if not (is_apart and len(pairs) > 1 and all(a == b for a, b in pairs)):
                    continue
                n = _INSTEAD_OF_ONE
                if not any(self._works({leader: a, slot: b}) for a, b in [(n, 2 * n), (2 * n, n), (1, n)]):
                    self.leaders[slot] = leader
                    self.broadcasts |= {slot} if self._works({leader: n, slot: 1}) else set()
                    break

    def find_settings(self, seen: Settings) -> None:
        """Give each leader a symbol, and see what those clash with. Then try the numbers of a real instance."""
        own = {slot: symbol(Atom("inferred", f"{slot.tensor}[{slot.axis}]")) for slot in self.leaders.values()}
        self.symbols = dict(own)
        for _ in range(_MAX_ROUNDS):
            trial = next(self._bench.trials(self._bench.tensors(self._bench.shapes(self.spread(self.symbols)))))
            # Of two that clash, the first stays: a layer may have been built for it.
            clashing = [(slot, pair) for pair in trial.conflicts for slot in reversed(own) if own[slot] in pair]
            if not clashing:
                break
            slot, pair = clashing[0]
            self._settle(slot, [size for size in pair if size != own[slot] and size not in own.values()])
        for slot in own:
            size = self._bench.sizes[slot]
            names = [name for name, value in seen if value == size and slot not in self.settings]
            if size and (name := next((one for one in names if self._follows(slot, size, one, seen)), None)):
                self.settings[slot], self.symbols[slot] = name, symbol(Atom("inferred", name))
                self.loose.discard(slot)
                self._known_by[slot] = seen
        for slot, name in self.settings.items():
            settings = self._known_by.get(slot) or ((name, _INSTEAD_OF_ONE),)
            if dict(settings)[name] != 1 and not self._bench.refuses({slot: 1}, settings=settings):
                self.broadcasts.add(slot)

    def find_built(self, lasting: Collection[str]) -> None:
        """Among the axes that no lasting setting sizes, those that a Keras layer takes from its first input."""
        for slot in self.symbols:
            if self._bench.sizes[slot] and self.settings.get(slot) not in lasting and self._is_built(slot):
                self.built.add(slot)
                self.settings.pop(slot, None)
                self.loose.discard(slot)

    def _is_built(self, slot: Slot) -> bool:
        bench, n = self._bench, max(self._bench.sizes[slot] or 1, 2)

        def refuses(first: int, second: int) -> bool:
            earlier = {slot.tensor: bench.shapes({slot: first})[slot.tensor]}
            return bench.fails_after(earlier, bench.shapes({slot: second}), [slot.tensor])

        unequal = [(n, 2 * n), (2 * n, n), (2 * n, 2 * n + 1), (2 * n, 2 * n - 1)]
        if not all(starmap(refuses, unequal)) or refuses(n, n) or refuses(2 * n, 2 * n):
            return False
        if not (refuses(n, 1) and refuses(1, n)):
            self.broadcasts.update(self.group(slot))
        return True

    def find_partners(self) -> None:
        """Among the slots of which nothing else is claimed, those that broadcast against each other."""
        sizes, groups = self._bench.sizes, list[list[Slot]]()
        for slot in self.leaders:
            if sizes[slot] and self.group(slot) == [slot] and slot not in {*self.settings, *self.built}:
                alike = (group for group in groups if sizes[group[0]] == sizes[slot])
                if group := next((one for one in alike if all(self._must_agree(other, slot) for other in one)), None):
                    group.append(slot)
                else:
                    groups.append([slot])
        self.partners = {slot: group[0] for group in groups if len(group) > 1 for slot in group}

    def group(self, leader: Slot) -> list[Slot]:
        return [slot for slot, one in self.leaders.items() if one == leader]

    def spread(self, sizes: Sizes) -> dict[Slot, Dim]:
        """From the sizes of leaders to those of all slots."""
        return {**self.fixed, **{slot: sizes.get(leader) for slot, leader in self.leaders.items()}}

    def breaches(self) -> list[Breach]:
        """For each thing that is claimed, sizes that go against it."""
        # At another rank a small size may fail by chance, for being under a kernel's.
        found = [Breach({slot: size + more}) for slot, size in self.fixed.items() for more in (1, _AMPLE)]
        for slot in self.settings:
            size = self._bench.sizes[slot] if slot in self._known_by else self.symbols[slot]
            found.append(Breach({slot: add(size, 1)}, self._known_by.get(slot, ())))
        for slot in sorted(self.built):
            size = self._bench.sizes[slot] or 1
            found.append(Breach({slot: 2 * size + 1}, built_for=2 * size))
        n = _INSTEAD_OF_ONE
        return found + [Breach({leader: n, slot: n + 1}) for slot, leader in self.leaders.items() if slot != leader]

    def breaches_of_partners(self) -> list[Breach]:
        n = _INSTEAD_OF_ONE
        return [Breach({first: n, slot: n + 1}) for slot, first in self.partners.items() if slot != first]

    def _follows(self, slot: Slot, size: int, name: str, seen: Settings) -> bool:
        """Whether the axis must equal that setting, when either of them changes."""

        def refuses(given: int, built_for: int) -> bool:
            return self._bench.refuses({slot: given}, settings=_with(seen, name, built_for))

        unequal = [(2 * size, size), (size + 1, size), (size // 2 or 3, size), (size, 2 * size)]
        return all(refuses(*pair) for pair in unequal) and not any(refuses(both, both) for both in (size, 2 * size))

    def _works(self, sizes: Sizes) -> bool:
        changed = self._bench.tensors(self._bench.shapes(sizes))
        return any(map(is_followed, self._bench.trials(changed, [slot.tensor for slot in sizes])))

    def _is_fixed(self, slot: Slot, size: int, special: list[int]) -> bool:
        others = [other for other in (2 * size, size + 1, size - 1, size // 2, 1, *special) if other not in (0, size)]
        return all(self._bench.refuses({slot: other}) for other in others) and not self._bench.refuses({slot: size})

    def _tie(self, slot: Slot, size: int) -> None:
        """Only sizes that are equal in the example can be tied, but that alone shows nothing."""
        bench, n = self._bench, size if size > 1 else _INSTEAD_OF_ONE
        for leader in dict.fromkeys(self.leaders.values()):
            is_alike = leader != slot and bench.sizes[leader] == size
            if is_alike and self._must_agree(leader, slot) and bench.refuses({leader: 1, slot: n}):
                self.leaders[slot] = leader
                if not bench.refuses({leader: n, slot: 1}):
                    self.broadcasts.add(slot)
                return

    def _must_agree(self, first: Slot, second: Slot) -> bool:
        """Whether unequal sizes are refused, unless perhaps one is 1."""
        bench, size = self._bench, self._bench.sizes[second] or 1
        n = size if size > 1 else _INSTEAD_OF_ONE
        unequal = [(n, 2 * n), (2 * n, n), (n, n + 1), (n + 1, n)]
        # If they cannot grow together, it is something else that is fixed, such as their product.
        return all(bench.refuses({first: a, second: b}) for a, b in unequal) and not any(
            bench.refuses({first: both, second: both}) for both in (n, 2 * n)
        )

    def _settle(self, slot: Slot, others: list[Dim]) -> None:
        setting = lone_atom(others[0]) if len(others) == 1 else None
        self.symbols[slot] = None
        is_named = setting is not None and setting.kind in ("inferred", "variable") and setting.name.isidentifier()
        if is_named and self._bench.refuses({slot: add(others[0], 1)}):
            self.settings[slot], self.symbols[slot] = str(setting), others[0]
        else:
            self.loose.add(slot)


def _with(settings: Settings, name: str, value: int) -> Settings:
    return tuple((dict(settings) | {name: value}).items())


def _size_in(call: Mapping[str, Shape], slot: Slot) -> int | None:
    size = call[slot.tensor][slot.axis] if slot.tensor in call else None
    return size if isinstance(size, int) else None
