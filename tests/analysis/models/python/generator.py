"""Random programs without tensors. They always end, and raise only where a `try` surrounds them."""

import re

PRELUDE = """\
import copy, dataclasses, enum, functools, itertools
from typing import NamedTuple

class Colour(enum.Enum):
    RED = 0
    GREEN = enum.auto()
    BLUE = enum.auto()

class Pair(NamedTuple):
    left: int
    right: int = 5

@dataclasses.dataclass
class Box:
    size: int
    items: list = dataclasses.field(default_factory=list)

class Guard:
    def __init__(self, log, swallows):
        self.log, self.swallows = log, swallows
    def __enter__(self):
        self.log.append(1)
        return len(self.log)
    def __exit__(self, kind, error, trace):
        self.log.append(2 if kind is None else 3)
        return self.swallows

def plus(amount):
    def decorate(function):
        @functools.wraps(function)
        def wrapper(*args, **kwargs):
            return function(*args, **kwargs) + amount
        return wrapper
    return decorate
"""

VARIABLES = {
    "int": ["a", "b", "c"],
    "str": ["s", "t"],
    "list": ["xs", "ys"],
    "dict": ["d", "e"],
    "set": ["u"],
    "object": ["o", "p"],
    "box": ["box"],
    "pair": ["pair"],
    "colour": ["colour"],
}
_START = """\
a, b, c, s, t = 1, 2, 7, "ab", "c_d"
xs, ys, d, e, u = [1, 2, 3], [4], {"k": 1}, {"m": 2, "n": 3}, {1, 5}
o, p, box, pair, colour = Base(3), Base(4), Box(2), Pair(1), Colour.RED
"""
_BASE = """\
class Base:
    shared = 1
    def __init__(self, x):
        self.x = x
    def step(self, n):
        self.x = (self.x + n) % 50
        return self.x
    @property
    def twice(self):
        return self.x * 2
    @twice.setter
    def twice(self, value):
        self.x = value // 2
    @classmethod
    def make(cls, x):
        return cls(x + cls.shared)
    @staticmethod
    def fixed(n):
        return n + 1
"""

# In a template, `<kind>` is an expression, `<$kind>` a variable, and `<kind with x>` may also use the int x.
LEAVES = {
    "int": ["0", "1", "2", "3", "5", "-1", "12"],
    "str": ["'k'", "'m'", "'a b'", "''", "'Zz_9'"],
    "list": ["[]", "[0]", "[2, 1]"],
    "dict": ["{}", "{'k': 4}"],
    "set": ["{2}", "set()"],
    "bool": ["True", "False", "(a < b)", "(c > 3)"],
    "key": ["'k'", "'m'", "'z'"],
    "class": ["Base"],
}
EXPRESSIONS = {
    "int": """(<int> + <int>) ; (<int> - <int>) ; (<int> * <int> % 97) ; (<int> // 3) ; (-<int>) ; abs(<int>)
        (<int> & <int>) ; (<int> if <bool> else <int>) ; (<int> or <int>) ; (<int> and <int>) ; len(<list>) ; len(<str>)
        len(<dict>) ; len(<set>) ; sum(<list>) ; max(<int>, <int>) ; min(<list>, default=<int>) ; int(<bool>)
        <dict>.get(<key>, <int>) ; (<list> + [0])[0] ; [1, *<list>][-1] ; <list>.count(<int>) ; <str>.find(<str>)
        <object>.x ; <object>.twice ; <$object>.step(<int>) ; <object>.shared ; <class>.fixed(<int>)
        getattr(<object>, 'y', <int>) ; <box>.size ; <pair>.left ; <pair>[1] ; <colour>.value ; divmod(<int>, 4)[1]
        (lambda q, r=<int>: <int with q> + r)(<int>) ; sum(<int with q> for q in <list>) ; round(<int> / 4)
        next(iter(<list>), <int>) ; functools.reduce(lambda q, r: q - r, <list>, <int>) ; <$dict>.pop(<key>, <int>)
        <$dict>.setdefault(<key>, <int> % 97) ; <call>; <call> ; <call>""",
    "bool": """(<int> < <int>) ; (<int> == <int>) ; (<int> <= <int> < <int>) ; (not <bool>) ; (<bool> and <bool>)
        (<bool> or <bool>) ; (<int> in <list>) ; (<key> in <dict>) ; (<int> not in <set>) ; (<list> == <list>)
        (<str> < <str>) ; bool(<list>) ; (<$list> is <$list>) ; (<$object> is not <$object>) ; <str>.startswith(<str>)
        isinstance(<object>, <class>) ; hasattr(<object>, 'y') ; any(<bool with q> for q in <list>) ; (<box> == <box>)
        all(<list>) ; (<colour> is Colour.RED) ; (<pair> < <pair>) ; (<dict> == <dict>) ; (<set> <= <set>)""",
    "str": """(<str> + <str>)[:9] ; <str>.upper() ; <str>[::-1] ; str(<int>) ; f'{a}-{b:03d}{s!r:.4}' ; <colour>.name
        '_'.join(map(str, <list>))[:9] ; <str>.replace('a', 'bb')[:9] ; ('%d:%s' % (<int>, <key>)) ; <str>.strip('a')
        '{}{x}'.format(<int>, x=<key>) ; <str>.split('_')[0] ; type(<object>).__name__ ; ''.join(<dict>)[:9]
        (<str> if <bool> else <str>) ; repr(<list>)[:9]""",
    "list": """[<int>, <int>] ; (<list> + <list>)[:6] ; <list>[1:] ; <list>[::-1] ; sorted(<list>) ; sorted(<set>)
        [<int with q> % 97 for q in <list> if <bool with q>] ; list(range(<int> % 4)) ; [*<list>, <int>][:6]
        list(<dict>.values()) ; [q * r % 97 for q, r in zip(<list>, <list>)] ; [q + r for q, r in enumerate(<list>)]
        [q + r for q in <list>[:2] for r in range(q % 3)] ; list(map(lambda q: <int with q> % 97, <list>[:4]))
        list(filter(None, <list>)) ; ([<int>] * (<int> % 3)) ; <box>.items ; list(<pair>) ; <list>.copy()
        sorted(<list>, key=lambda q: q % 3, reverse=<bool>) ; (<list> if <bool> else <list>) ; (<list> or <list>)
        list(itertools.islice(itertools.cycle(<list>[:]), 3)) ; list(reversed(<list>)) ; copy.deepcopy(<list>)
        list(<stream>) ; list(itertools.islice(<stream>, 2))""",
    "dict": """{<key>: <int>, <key>: <int>} ; {**<dict>, <key>: <int>} ; dict(<dict>, z=<int>) ; (<dict> | <dict>)
        {k: <int with q> % 97 for k, q in list(<dict>.items())} ; dict(zip('kmz', <list>)) ; <dict>.copy()
        dict.fromkeys('kn', <int>) ; (<dict> if <bool> else <dict>)""",
    "set": "set(<list>) ; (<set> | <set>) ; (<set> & <set>) ; (<set> - {<int>}) ; {q % 3 for q in <list>}",
    "object": """<class>(<int> % 50) ; <class>.make(<int> % 50) ; copy.copy(<object>)
        (<object> if <bool> else <object>)""",
    "box": "Box(<int>) ; Box(items=<list>, size=<int>) ; dataclasses.replace(<box>, size=<int>) ; copy.deepcopy(<box>)",
    "pair": "Pair(<int>) ; Pair(right=<int>, left=<int>) ; <pair>._replace(left=<int>) ; Pair(*(<list> + [1, 2])[:2])",
    "colour": "Colour(<int> % 3) ; Colour['BLUE'] ; list(Colour)[<int> % 3] ; Colour.GREEN",
}
SIMPLE = """<$int> = <int> % 97 ; <$int> += <int> % 7 ; <$str> = <str> ; <$list> = <list> ; <$dict> = <dict>
    <$set> = <set> ; <$object> = <object> ; <$box> = <box> ; <$pair> = <pair> ; <$colour> = <colour>
    <$list> = <$list> ; <$dict> = <$dict> ; <$object> = <$object> ; <$int>, <$int> = <$int>, <$int>
    <$int>, *<$list> = [<int> % 97, *<list>[:5]] ; (<$int>, <$int>), <$str> = <pair>, <str>
    <$int> = <$int> = <int> % 97
    <$list>.append(<int> % 97) ; <$list>.extend(<list>[:2]) ; <$list>.insert(<int>, 8)
    <$list>.sort() ; <$list>.reverse()
    <$list> += [<int> % 97] ; <$list>[:1] = <list>[:2] ; del <$list>[2:] ; <$dict>[<key>] = <int> % 97
    <$dict>.update(<dict>) ; <$set>.add(<int> % 5) ; <$set>.discard(<int>) ; <$set> |= <set> ; <$object>.x = <int> % 50
    <$object>.twice = <int> % 50 ; setattr(<$object>, 'y', <int> % 50) ; <$object>.x += 1 ; <class>.shared = <int> % 9
    <$box>.items.append(<int> % 97) ; <$box>.size -= 1 ; <call> ; vars(<$object>).update(y=<int> % 50)"""
RISKY = """<$int> = getattr(<object>, 'y')
    <$int> = <list>[<int>] % 97 ; <$int> = <dict>[<key>] % 97 ; <$int> = 50 // <int> ; <$int> = <$list>.pop()
    <$list>.remove(<int>) ; del <$dict>[<key>]
    <$int>, <$int> = <list> ; <$int> = int(<str>) % 97
    assert <bool> ; if <bool>: raise ValueError(<int>) ; <$list>[<int>] = 9 ; <$colour> = Colour(<int>)"""
COMPOUND = [
    "if <bool>:\n<block>",
    "if <bool>:\n<block>\nelse:\n<block>",
    "if <bool>:\n<block>\nelif (c := <int> % 97) > 2:\n<block>\nelse:\n<block>",
    "for <$int> in <list>[:3]:\n<loop>",
    "for <$int> in range(<int> % 4):\n<loop>\nelse:\n<block>",
    "for <$str>, <$int> in list(<dict>.items()):\n<loop>",
    "for <$int> in itertools.islice(<stream>, 3):\n<loop>",
    "<fresh> = <int> % 4\nwhile <same> > 0:\n    <same> -= 1\n<loop>\nelse:\n<block>",
    "<fresh> = 0\nwhile True:\n    <same> += 1\n    if <same> > 2 or <bool>: break\n<loop>",
    "try:\n<risky>\nexcept (KeyError, IndexError):\n<block>\nexcept Exception:\n<block>",
    "try:\n<risky>\nexcept Exception as error:\n    t = type(error).__name__\nelse:\n<block>\nfinally:\n<plain>",
    "try:\n<block>\nfinally:\n<plain>",
    "with Guard(<$list>, False) as <$int>:\n<block>",
    "match <list>:\n    case []:\n<case>\n    case [<$int>] | [_, 1, <again>]:\n<case>\n"
    "    case [_, *<$list>] if <bool>:\n<case>",
    "match <int> % 4:\n    case 0 | 1:\n<case>\n    case 2 if <bool>:\n<case>\n    case _:\n<case>",
    "match <dict>:\n    case {'k': 1}:\n<case>\n    case {'m': <$int>, **<$dict>}:\n<case>",
    "match (<pair>, <colour>):\n    case (Pair(1, <$int>), _):\n<case>\n    case (_, Colour.RED):\n<case>",
    "match <box>:\n    case Box(size=2):\n<case>\n    case Box(_, [<$int>, *_]):\n<case>",
]
# Only for programs without inputs. An undecided exception is not followed into an `__exit__` that swallows it.
SWALLOWING = "with Guard(<$list>, True):\n<risky>"
# parameters, the ints among them, and ways to call
SIGNATURES = [
    ("m", "m", ["<int>", "m=<int>"]),
    ("m, n=3", "m n", ["<int>", "<int>, <int>", "n=<int>, m=<int>", "*<pair>"]),
    ("m, /, n=c, *rest, w=2, **more", "m n w len(rest) len(more)", ["<int>, *<list>", "<int>, w=<int>, **<dict>"]),
    ("*, m=1, n", "m n", ["n=<int>", "**{'m': <int>, 'n': <int>}"]),
]
RESULTS = """a ; b ; c ; s ; t ; xs ; ys ; d ; e ; sorted(u) ; o.x ; p.x ; getattr(o, 'y', None) ; p.shared ; box.size
    box.items ; pair.left ; pair.right ; colour.name ; xs is ys ; o is p ; type(o).__name__ ; len(xs) ; len(ys) ; xs[:1]
    ys[-1:] ; d.get('k') ; 'm' in e ; len(d) ; 1 in u ; bool(xs) ; d is e"""


def _split(templates):
    return [one.strip() for line in templates.splitlines() for one in line.split(";")]


def _indented(text):
    return "\n".join(f"    {line}" for line in text.splitlines())


class Generator:
    """With `has_inputs`, the program also reads the bools `yes` and `no` and the int `count`."""

    def __init__(self, random, *, has_inputs=False):
        self.random, self.has_inputs = random, has_inputs
        self.classes, self.calls, self.streams = ["Base"], [], ["iter(xs[:3])"]
        self.ints, self.exits, self.counter = [], [], 0

    def program(self):
        parts = [_BASE, _START]
        definitions = [self.function, self.function, self.subclass, self.generator, self.closure]
        parts += [self.random.choice(definitions)() for _ in range(self.random.randint(0, 3))]
        parts += [self.statement(2) for _ in range(self.random.randint(2, 6))]
        return "\n".join([PRELUDE, *parts, *[f"reveal_shape({result})" for result in _split(RESULTS)], ""])

    def name(self, stem):
        self.counter += 1
        return f"{stem}{self.counter}"

    def expression(self, kind, depth):
        choose, chance = self.random.choice, self.random.random
        if self.has_inputs and kind in ("bool", "int") and chance() < (0.4 if kind == "bool" else 0.08):
            return choose(["yes", "no", "(count > 1)"]) if kind == "bool" else "count"
        if kind == "call":
            return self.fill(choose(self.calls), depth - 1) if self.calls and depth > -1 else "4"
        if kind in ("class", "stream"):
            return self.fill(choose(self.classes if kind == "class" else self.streams), -1)
        if kind in EXPRESSIONS and depth > 0 and chance() < 0.7:
            return self.fill(choose(_split(EXPRESSIONS[kind])), depth - 1)
        names = VARIABLES.get(kind, []) + self.ints * (kind == "int")
        return choose(names if names and (kind not in LEAVES or chance() < 0.65) else LEAVES[kind])

    def fill(self, template, depth, nesting=0):
        last = {}

        def hole(found):
            kind, extra = found[1], found[2]
            if kind.startswith("$"):
                last["again"] = self.random.choice(VARIABLES[kind[1:]])
                return last["again"]
            if kind == "fresh":
                last["same"] = self.name("turn")
            if kind in ("fresh", "same", "again"):
                return last["again" if kind == "again" else "same"]
            if kind in ("block", "loop", "risky", "plain", "case"):
                return self.block(kind, nesting - 1)
            outer, self.ints = self.ints, self.ints + [extra] * bool(extra)
            text, self.ints = self.expression(kind, depth), outer
            return f"({text})" if text.lstrip("-").isdigit() else text

        return re.sub(r"<(\$?[a-z]+)(?: with (\w))?>", hole, template)

    def block(self, kind, nesting):
        outer = self.exits
        self.exits = {"loop": [*outer, "break", "continue"], "plain": []}.get(kind, outer)
        lines = [self.statement(nesting) for _ in range(self.random.randint(1, 2))]
        if kind == "risky":
            risky = self.random.choice(_split(RISKY))
            lines.insert(self.random.randint(0, len(lines)), self.fill(risky, 1))
        self.exits = outer
        text = _indented("\n".join(lines))
        return _indented(text) if kind == "case" else text

    def statement(self, nesting):
        roll = self.random.random()
        if self.exits and roll < 0.25:
            return self.fill(f"if <bool>: {self.random.choice(self.exits)}", 1)
        if nesting > 0 and roll > 0.5:
            return self.fill(self.random.choice(COMPOUND + [SWALLOWING] * (not self.has_inputs)), 1, nesting)
        return self.fill(self.random.choice(_split(SIMPLE)), 2)

    def body(self, ints, exits, ending):
        self.ints, self.exits = ints, exits
        names = ", ".join(name for group in VARIABLES.values() for name in group)
        text = f"    global {names}\n{self.block('block', 1)}\n{_indented(self.fill(ending, 1))}"
        self.ints, self.exits = [], []
        return text

    def function(self):
        name, (parameters, ints, calls) = self.name("function"), self.random.choice(SIGNATURES)
        decorator = self.random.choice(["", "", "@plus(2)\n", "@plus(a)\n@plus(1)\n"])
        body = self.body(ints.split(), ["return <int> % 97"], "return <int> % 97")
        self.calls += [f"{name}({call})" for call in calls] + [f"functools.partial({name}, {calls[0]})()"]
        return f"{decorator}def {name}({parameters}):\n{body}"

    def generator(self):
        name = self.name("generate")
        ending = self.random.choice(["yield from <list>[:2]", "for q in range(m % 3):\n    yield <int with q> % 97"])
        body = self.body(["m"], ["return", "yield <int> % 97"], ending)
        self.streams.append(f"{name}(<int>)")
        return f"def {name}(m):\n{body}"

    def closure(self):
        name = self.name("counter")
        step = self.fill("(total + <int with n>) % 97", 1)
        self.calls.append(f"{name}(<int>)")
        inner = f"def add(n):\n    nonlocal total\n    total = {step}\n    return total\nreturn add"
        return f"def make_{name}(total):\n{_indented(inner)}\n{name} = make_{name}(b)"

    def subclass(self):
        name = self.name("Derived")
        bases = self.random.sample(self.classes, min(len(self.classes), self.random.randint(1, 2)))
        members = [
            "shared = <int> % 9",
            "def __init__(self, x):\n    super().__init__(x + 1)\n    self.y = x",
            "def step(self, n):\n    return super().step(n + self.shared) + 1",
            "@property\ndef twice(self):\n    return super().twice + 1\n@twice.setter\n"
            "def twice(self, n):\n    self.y = n",
            "@classmethod\ndef make(cls, x):\n    return super().make(x * 2)",
            "@staticmethod\ndef fixed(n):\n    return n - c",
        ]
        body = self.fill("\n".join(self.random.sample(members, 3)), 0)
        order = sorted(bases, key=self.classes.index, reverse=True)
        self.classes.append(name)
        return f"class {name}({', '.join(order)}):\n{_indented(body)}"
