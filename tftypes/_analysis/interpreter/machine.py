"""The interpreter's state: frames, budgets, and what has been seen and found."""

import ast
from collections.abc import Callable, Generator, Hashable
from typing import Literal, TypeAlias, TypeVar

from tftypes._analysis.findings import Cause, Finding, Layer, Note, Place
from tftypes._analysis.host import Host
from tftypes._analysis.interpreter.frames import END, Code, Frame, Module, Origin, Signal
from tftypes._analysis.interpreter.sightings import Sightings
from tftypes._analysis.program.finder import Finder
from tftypes._analysis.values import MISSING, Class, Dict, Instance, Library, Raised, Unknown, Value
from tftypes._analysis.values.heap import Moment
from tftypes._analysis.values.unknown import Kind
from tftypes._sizes import Atom

MAX_DEPTH = 100
# How many undecided conditions a call may meet in a row, with no tensor or layer made between them.
# One counts ten times where the call has not been told what it works on.
MAX_BLIND_FORKS = 300
# The most bits in an int.
MAX_BITS = 4096

# A compound statement, which pauses wherever the generator that it stands in has something to give.
Steps: TypeAlias = Generator[None, None, Signal]
# A statement of the script, the first part of one, a statement of a lazy module, the constructor of an entry point,
# or an entry point, whose changes are taken back.
Piece: TypeAlias = Literal["statement", "callee", "step", "constructor", "entry"]
_T = TypeVar("_T")
_Function = TypeVar("_Function", bound=Callable[..., object])


def on_a_roomy_stack(function: _Function) -> _Function:
    """CPython maps memory for frames in small chunks, and unmaps one as soon as it is left. Deep calls to and fro over
    such a border took a fifth of a run. A frame of this size gets a chunk with as much room again for those it calls.
    """
    function.__code__ = function.__code__.replace(co_stacksize=1 << 17)
    return function


class OutOfSteps(Exception):
    pass


class Blind(Exception):
    """A call goes on branching on what is unknown, and makes no tensor or layer."""


class Attempt:
    """A `try` or a `with` that is running.

    Attributes:
        expects: It would catch a fault of shape.
        escapes: States in which something that we could not follow may have raised.
    """

    __slots__ = ("escapes", "expects")

    def __init__(self, expects: bool) -> None:
        self.expects = expects
        self.escapes: list[Moment] = []


class Machine(Host):
    """Attributes:
    doubt: The step at which the innermost condition began that may be false whenever it would matter, or 0.
    escapes: How many times an exception may have been raised, or not.
    expectations: How many times code has prepared to catch a fault.
    shape_tests, size_tests: How many comparisons a tensor's size has decided, and how many any ints have.
    facts: What tests have shown of symbolic sizes on this path. `compared` has every name that a test has met.
    trail: A digest of the layers made and called, by which a loop is seen to repeat itself.
    """

    # Python reads the attributes of an object that has this many more slowly from its dict.
    __slots__ = (
        "attempts", "awaited", "births", "blind_calls", "codes", "compared", "definitions", "doubt", "escapes",
        "expectations", "facts", "finder", "findings", "fitting", "forks", "forks_allowed", "frame", "futile_calls",
        "handling", "hurry", "imported_objects", "is_script_like", "layers", "lent", "limit", "long_calls",
        "long_decorators", "progress", "reached", "registries", "roots", "shape_tests", "sightings", "size_tests",
        "steps", "symbols", "tensor_calls", "tests_before", "trail", "undecided", "unfinished", "watch_layer",
    )  # fmt: skip
    frame: Frame

    def __init__(self, finder: Finder, roots: list[str]) -> None:
        super().__init__()
        self.finder, self.roots = finder, roots
        self.steps, self.limit = 0, 0
        self.lent = 0  # The steps beyond the limit that a call back from a package without tensors may take.
        self.is_script_like = False  # The entry point takes nothing, so it is as well known as a file's top level.
        self.hurry = END  # The step after which calls into other files are kept short.
        self.attempts: list[Attempt] = []
        self.awaited: list[str] = []  # Exceptions by which a method tells Python that it has no more items.
        self.doubt = self.escapes = self.expectations = 0
        self.undecided = Unknown()
        self.shape_tests = self.size_tests = 0
        self.tests_before = (END, END)
        self.facts = Dict()
        self.compared: set[Atom] = set()
        self.trail = self.tensor_calls = self.symbols = 0
        self.findings: dict[tuple[Place, str | None, str], Finding] = {}
        self.fitting: set[Place] = set()
        self.unfinished: dict[Note, None] = {}
        self.searched: dict[str, None] = {}  # Modules and packages, for a registry's entries.
        self.sightings = Sightings()
        self.births: dict[int, Origin] = {}
        self.codes: dict[ast.AST, Code] = {}
        self.definitions: dict[ast.AST, Value] = {}
        self.handling: list[Raised] = []
        self.futile_calls: dict[tuple[Code, Hashable], Unknown] = {}
        self.long_decorators: dict[Code, None] = {}
        self.long_calls: dict[int, Value] = {}  # Into packages that have no tensors.
        self.forks, self.forks_allowed, self.progress = 0, END, 0
        self.blind_calls: dict[Code, int] = {}
        self.imported_objects: dict[tuple[str, Instance], None] = {}  # State that the script shares with a package.
        self.reached: dict[ast.AST, bool] = {}
        self.registries: dict[int, tuple[Value, Module, str, bool]] = {}
        self.watch_layer: Callable[[Instance, Callable[[], Value]], Value] | None = None
        self.layers: list[Layer] = []

    @property
    def place(self) -> Place:
        shown = self.frame.shown
        return shown.module.source.place(shown.node)

    def unknown(self, what: str, remedy: str = "", kind: Kind = None, *, free: bool = False) -> Unknown:
        return Unknown(Cause(what, self.place, remedy), kind, free=free, harmless=True)

    def stranger(self, what: str, remedy: str = "") -> Unknown:
        """An unknown that may do anything when it is called."""
        return Unknown(Cause(what, self.place, remedy))

    def spend(self, steps: int) -> None:
        self.steps += steps
        if self.steps > self.limit:
            raise OutOfSteps

    def expects(self) -> bool:
        return bool(self.attempts)

    def note_progress(self) -> None:
        self.progress += 1
        self.forks_allowed = max(self.forks_allowed, self.forks + MAX_BLIND_FORKS)

    def piece(self, kind: Piece, key: Hashable, action: Callable[[], _T]) -> _T:
        """Do a part of the run that an editor may know from the run before."""
        return action()

    def report(self, finding: Finding) -> None:
        key = (finding.place, finding.code, "" if finding.code else finding.message)
        self.findings.setdefault(key, finding)

    # What the later parts provide.

    def evaluate(self, node: ast.expr) -> Value:
        raise NotImplementedError

    def test(self, node: ast.expr) -> bool | None:
        raise NotImplementedError

    def assign(self, target: ast.expr, value: Value) -> None:
        raise NotImplementedError

    def run_block(self, block: list[ast.stmt]) -> Signal:
        raise NotImplementedError

    def invoke(self, function: Value, arguments: tuple[Value, ...], keywords: dict[str, Value]) -> Value:
        raise NotImplementedError

    def instantiate(self, cls: Class, arguments: tuple[Value, ...], keywords: dict[str, Value]) -> Value:
        raise NotImplementedError

    def start_generator(self, frame: Frame, body: list[ast.stmt]) -> Value:
        raise NotImplementedError

    def global_name(self, module: Module, name: str, limit: int) -> Value:
        raise NotImplementedError

    def module_attribute(self, module: Module, name: str) -> Value:
        raise NotImplementedError

    def returned(self, node: ast.Return, value: Value) -> Value:
        raise NotImplementedError

    def stored(self, target: ast.Attribute, owner: Value, value: Value) -> Value:
        raise NotImplementedError

    def followed(self, part: Library) -> Value:
        raise NotImplementedError

    def unless(self, exception: str, action: Callable[[], Value]) -> Value:
        frame = self.frame
        self.awaited.append(exception)
        try:
            return action()
        except Raised as raised:
            if not self.is_exception(raised, exception):
                raise
            self.frame = frame
            return MISSING
        finally:
            self.awaited.pop()

    def is_exception(self, raised: Raised, name: str) -> bool:
        cls = self.class_of(raised.value)
        return cls is not None and any(one.path == f"builtins.{name}" for one in cls.mro)
