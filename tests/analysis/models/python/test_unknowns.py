"""What the models of the standard library make of tensors, unknown values and very large inputs."""

import pytest

from tests.analysis.models.python.oracle import PATH, analysed, spelled_out
from tftypes._analysis.session import Session

PRELUDE = """\
import argparse, bisect, collections, contextlib, copy, dataclasses, enum, fractions, functools, heapq, inspect
import itertools, json, math, operator, os, random, re, sys, textwrap, time, torch, unittest
from torch import nn
from not_installed import stranger, Stranger
x = torch.zeros(2, 3, 4)
"""
CONFIG = "@dataclasses.dataclass\nclass Config({}):\n    width: int = 4\n    depth: int = 2\n"
PARSER = "parser = argparse.ArgumentParser()\nparser.add_argument('--width', type=int, default=4)\n"

CASES = [
    ("? x.view(math.prod(x.shape[:2]), -1)", "float32[6, 4]"),
    ("? x.view(functools.reduce(operator.mul, x.shape))", "float32[24]"),
    ("? functools.reduce(torch.add, [x for _ in stranger], x)", "float32[2, 3, 4]"),
    ("? functools.partial(nn.Linear, 4)(5)(x)", "float32[2, 3, 5]"),
    ("? functools.partial(lambda a=1, b=2: (a, b), **stranger)(a=3)", "unknown"),
    ("a = nn.Sequential(nn.Linear(4, 5))\nb = copy.deepcopy(a)\na[0] = nn.Identity()\n? b(x)", "float32[2, 3, 5]"),
    ("y = copy.deepcopy(x)\nx.unsqueeze_(0)\n? y", "float32[2, 3, 4]"),
    ("? copy.deepcopy([1, *stranger, x])", "[1, ..., float32[2, 3, 4]]"),
    ("? nn.Sequential(collections.OrderedDict(a=nn.Linear(4, 5))).a(x)", "float32[2, 3, 5]"),
    ("? list(itertools.chain([1], stranger, [2]))", "[1, ..., 2]"),
    ("? list(itertools.accumulate([1, 2, *stranger]))", "[1, 3, ...]"),
    ("? list(itertools.islice(itertools.chain([1], stranger), 3))", "[1, ...]"),
    ("? list(itertools.takewhile(stranger, [1, 2]))", "[...]"),
    ("? len(list(itertools.count())), len(list(itertools.product(range(99), repeat=9)))", "(unknown, unknown)"),
    (CONFIG.format("") + "? dataclasses.astuple(Config(depth=1, **stranger))", "(unknown, 1)"),
    (CONFIG.format("") + "? Config(*stranger).depth", "unknown"),
    (CONFIG.format("Stranger") + "? Config(other=1).other, Config(1).width, Config().width", "(1, unknown, 4)"),
    ("class E(enum.Enum):\n    A = stranger\n    B = 2\n? E.B.value, E.A.value, E(3).name", "(2, unknown, unknown)"),
    ("class E(enum.IntEnum):\n    LAST = -1\n? x.sum(E.LAST)", "float32[2, 3]"),
    (PARSER + "parser.add_argument('n', type=int)\n? vars(parser.parse_args())", "{'width': 4, 'n': unknown}"),
    (PARSER + "parser.add_argument('-n', required=True, default=1)\n? parser.parse_args().n", "unknown"),
    (PARSER + "parser.add_argument(stranger)\n? parser.parse_args().width, parser.parse_args().n", "(4, unknown)"),
    (PARSER + "parser.set_defaults(**stranger)\n? parser.parse_args().width", "unknown"),
    (PARSER + "stranger(parser)\n? parser.parse_args().width", "unknown"),
    (PARSER + "? parser.parse_args(sys.argv[1:]).width", "4"),
    (PARSER + "parser.add_subparsers().add_parser('a').add_argument('-n', default=2)\n? parser.parse_args().n", "2"),
    ("? getattr(argparse.Namespace(**stranger), 'width', 1)", "unknown"),
    ("f = functools.cache(lambda: [])\nif stranger: f().append(1)\n? f()", "[...]"),
    ("a = [[1], [2]]\na[stranger].append(5)\n? a[0]", "[...]"),
    ("a = [[] for _ in stranger]\na[0].append(1)\n? a[1]", "[...]"),
    ("? os.environ['PATH'], os.getenv('PATH'), sys.argv[1], time.time()", "(unknown, None, unknown, unknown)"),
    ("? random.choice([x, x + 1]), random.choice([1, 2])", "(float32[2, 3, 4], unknown)"),
    ("a = [1, 2]\nrandom.shuffle(a)\n? a, random.sample([5, 5, 5], 2)", "([unknown, unknown], [5, 5])"),
    ("a = [1, 2]\nheapq.heappush(a, stranger)\n? a", "[...]"),
    ("a = [1, 2]\nbisect.insort(a, stranger)\n? a[0], len(a)", "(unknown, 3)"),
    ("a = collections.deque([1], maxlen=1)\na.extend(stranger)\n? a[0]", "unknown"),
    ("a = collections.Counter('a')\na.update(stranger)\n? a['a'], a['b']", "(unknown, unknown)"),
    ("? re.match('(a*)*b', 'a' * 50), re.search('a*a*a*a*a*b', 'a' * 5000)", "(unknown, unknown)"),
    ("? re.match('(a|a)+b', 'a' * 50), re.match('(?:){999999999}', '')", "(unknown, unknown)"),
    ("? re.match('(?:(?:(?:){4000}){4000}){4000}', '')", "unknown"),
    ("? re.sub('', 'a' * 9999, 'b' * 999), re.match('(', 'a'), re.match('a', stranger)", "(unknown, unknown, unknown)"),
    (
        "? math.factorial(10**9), fractions.Fraction('1e999999999'), math.comb(10**9, 10**8)",
        "(unknown, unknown, unknown)",
    ),
    ("? json.dumps([[1]], indent=10**10), json.loads('[' * 50000)", "(unknown, unknown)"),
    ("? 'dim' in inspect.signature(stranger).parameters", "unknown"),
    ("with contextlib.suppress(RuntimeError):\n    x.view(5)\n? 1", "1"),
    ("with unittest.TestCase().assertRaises(RuntimeError):\n    x.view(5)\n? 1", "1"),
]


@pytest.mark.parametrize(("program", "expected"), CASES)
def test_reveals(program, expected):
    assert list(analysed(PRELUDE + spelled_out(program)).values()) == [expected]


@pytest.mark.parametrize(
    "program",
    [
        "assert math.ceil(x.shape[1]) == 2",
        "assert math.gcd(x.shape[1], 6) == 2",
        "with contextlib.nullcontext():\n    x.view(5)",
        "@contextlib.contextmanager\ndef scope():\n    yield\n@scope()\ndef f():\n    x.view(5)\nf()",
        "x.view(5, random.choice([1, 1]))",
        "if random.random() < 0.5:\n    x.view(5)",
    ],
)
def test_a_fault_of_shape_is_still_found(program):
    report = Session().check(PATH, (PRELUDE + program).encode(), entries=False)
    assert [finding.code for finding in report.findings] == ["tensor-shape"]


def test_a_product_of_named_sizes_keeps_the_names(tmp_path):
    (path := tmp_path / "model.py").write_text(
        "import math\ndef f(x): return x.view(math.ceil(math.prod(x.shape[:2])), -1)"
    )
    report = Session().call(str(path), "f(float32[B, 3, 4])")
    assert [finding.message for finding in report.findings] == ['Revealed shape is "float32[3 * B, 4]"']


def test_one_file_leaves_nothing_behind_for_the_next():
    session = Session()
    session.check(PATH, b"import os, sys\nos.environ['A'] = '1'\nsys.argv = []\n")
    report = session.check(PATH, b"import os\nreveal_shape(os.getenv('A'))\n")
    assert [finding.message for finding in report.findings] == ['Revealed shape is "None"']
