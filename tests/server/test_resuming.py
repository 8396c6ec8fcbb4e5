"""A session that has seen every edit gives what a new one gives, and does less for it."""

import gc
import itertools
import random
import re
import sys
from contextlib import suppress
from importlib.util import find_spec, resolve_name
from pathlib import Path

import pytest

from benchmarks.shapes import model
from tests.server.typing_at_random import edits_of
from tests.support import ROOT
from tftypes._analysis import resuming
from tftypes._analysis.interpreter.machine import Machine
from tftypes._analysis.session import Session
from tftypes._analysis.watching import Cancelled

PARTS = """\
import torch
from torch import nn

KINDS = {}
SEEN = []
TABLE = torch.zeros(4, 6)


def register(cls):
    KINDS[cls.__name__] = cls
    return cls


@register
class Wide(nn.Module):
    def __init__(self, width: int = 6):
        super().__init__()
        self.linear = nn.Linear(width, 2 * width)
        SEEN.append(width)

    def forward(self, x):
        x = self.linear(x)
        return x


def halves(x):
    for part in x.chunk(2, -1):
        yield part


def table():
    return TABLE[: len(SEEN) + 1]
"""
NET = """\
import functools

import parts
import torch
from parts import register
from torch import nn

DEPTH = 2
sizes = iter([3, 4, 5])


@functools.cache
def mask(size):
    made = torch.ones(size, size)
    return made


@register
class Block(nn.Module):
    def __init__(self, width: int = 6, kind="Wide"):
        super().__init__()
        self.inner = parts.KINDS[kind](width)
        self.scale = nn.Parameter(torch.ones(width))
        self.heads = nn.ModuleList([nn.Linear(width, 3) for _ in range(DEPTH)])

    def forward(self, x):
        b, t, c = x.shape
        x = x.view(b, t, 6)
        first, second = parts.halves(self.inner(x))
        x = first * self.scale.float() + second
        return self._head(x)

    def _head(self, x):
        scores = [head(x) for head in self.heads]
        return torch.stack(scores)

    def weights(self):
        x = self.scale.float() @ parts.table().T
        return x


def small():
    x = Block(6)(torch.rand(2, 5, 6))
    return x + mask(3)[0]


def wrong(width=5):
    x = Block(width).inner(torch.rand(2, 4))
    return x


def other():
    x = parts.table() @ mask(6)
    return x
"""
MAIN = """
block = Block()
rows = torch.rand(next(sizes), 7, 6)
if __name__ == "__main__":
    x = block(rows)
    y = Block(6)(torch.rand(next(sizes), 2, 6))
"""
PROJECTS = {
    "entries": {"net.py": NET, "parts.py": PARTS},
    "script": {"net.py": NET + MAIN.replace("next(sizes)", "3"), "parts.py": PARTS},
    "iterator": {"net.py": NET + MAIN, "parts.py": PARTS},
    "generated": {"net.py": model(4, 0)},
}
INSTALLED = [
    "timm/models/swin_transformer.py",
    "timm/models/levit.py",
    "transformers/models/bert/modeling_bert.py",
    "transformers/models/gpt2/modeling_gpt2.py",
    "vit_pytorch/vaat.py",
]
PROGRAMS = sorted([*ROOT.glob("tests/analysis/models/*/scripts/*.*"), *ROOT.glob("tests/analysis/models/*/programs/*")])


class Typist:
    def __init__(self, folder, files):
        self.texts = {str(folder / name): text for name, text in files.items()}
        self.session = Session(sys.path, self.texts)
        for path, text in self.texts.items():
            Path(path).touch()
            self.write(path, text)
        self.script = next(iter(self.texts))

    def write(self, path, text):
        self.texts[path] = text
        self.session.update(path, text.encode())

    def blocks_run(self):
        """After holding the results against those of a new session."""
        blocks = []
        warm = self.session.inspect_again(self.script, lambda: blocks.append(1))
        overlay = {path: text.encode() for path, text in self.texts.items()}
        assert warm == Session(sys.path, self.texts, overlay).inspect(self.script), self.texts
        return len(blocks)

    def replace(self, old, new):
        (path,) = [path for path, text in self.texts.items() if old in text]
        self.write(path, self.texts[path].replace(old, new, 1))
        return self.blocks_run()

    def type_at_random(self, count, seed):
        chance = random.Random(seed)
        edits = {path: edits_of(text, chance) for path, text in self.texts.items()}
        self.blocks_run()
        for _ in range(count):
            path = chance.choice(list(edits))
            self.write(path, next(edits[path]))
            if chance.random() < 0.15:
                self._interrupt(chance.randrange(100))
            else:
                self.blocks_run()

    def _interrupt(self, after):
        blocks = itertools.count()
        with suppress(Cancelled):
            self.session.inspect_again(self.script, lambda: next(blocks) >= after)


def installed(name):
    """Its text, with the imports that it needs outside its package."""
    package, *inner = name.split("/")
    if (spec := find_spec(package)) is None:
        pytest.skip(f"{package} is not installed")
    text = Path(spec.origin).parent.joinpath(*inner).read_text()
    return re.sub(
        r"(?<=from )\.+\w*", lambda relative: resolve_name(relative[0], ".".join([package, *inner[:-1]])), text
    )


@pytest.mark.parametrize("name", PROJECTS)
@pytest.mark.parametrize("seed", [0, 1, *[pytest.param(seed, marks=pytest.mark.slow) for seed in range(2, 21)]])
def test_random_edits_of_a_project(name, seed, tmp_path):
    Typist(tmp_path, PROJECTS[name]).type_at_random(80 if seed else 40, seed)


def test_random_edits_of_a_real_model(tmp_path):
    Typist(tmp_path, {"net.py": installed("timm/layers/attention_pool2d.py")}).type_at_random(12, 0)


@pytest.mark.slow
@pytest.mark.parametrize("name", INSTALLED)
def test_random_edits_of_a_long_real_model(name, tmp_path):
    Typist(tmp_path, {"net.py": installed(name)}).type_at_random(15, 0)


@pytest.mark.slow
@pytest.mark.parametrize("path", PROGRAMS, ids=lambda path: f"{path.parts[-3]}-{path.stem}")
def test_random_edits_of_a_program(path, tmp_path):
    unmarked = re.sub(r"(?m)^( *)[?!] ", r"\1", path.read_text())
    Typist(tmp_path, {"net.py": unmarked}).type_at_random(25, 0)


@pytest.mark.slow
def test_memory_is_flat_over_random_edits(tmp_path):
    typist, chance, blocks = Typist(tmp_path, PROJECTS["entries"]), random.Random(0), []
    for _ in range(200):
        for text in [*itertools.islice(edits_of(NET, chance), 9), NET]:
            typist.write(typist.script, text)
            typist.session.inspect_again(typist.script)
        gc.collect()
        blocks.append(sys.getallocatedblocks())
    # It rises and falls, as a run is begun anew.
    assert max(blocks[100:]) < max(blocks[:100]) + 15_000


def test_only_what_an_edit_can_have_changed_is_run(tmp_path):
    typist = Typist(tmp_path, PROJECTS["entries"])
    whole = typist.blocks_run()
    assert typist.replace("def other():\n", "def other():\n    # A remark.\n") == 0
    assert typist.replace("mask(6)", "mask(6)[:2].T") < whole / 10
    typist.replace("torch.rand(2, 4)", "torch.rand(2, 5)")
    assert typist.replace("import functools\n", "\n\nimport functools\n") == 0
    assert 0 < typist.replace("torch.stack(scores)", "torch.cat(scores)") < whole / 2


def test_another_input_does_not_build_the_model_again(tmp_path):
    typist = Typist(tmp_path, {"net.py": model(4, 0)})
    typist.blocks_run()
    forwards = 1 + 4 * 2
    assert typist.replace("rand(8,", "rand(9,") == 1 + forwards


def test_saving_keeps_the_run_and_a_new_file_does_not(tmp_path):
    typist = Typist(tmp_path, {"net.py": NET})
    typist.blocks_run()
    Path(typist.script).write_text(NET)
    typist.session.rescan(typist.texts)
    assert typist.blocks_run() == 0
    (tmp_path / "parts.py").write_text(PARTS)
    typist.session.rescan(typist.texts)
    assert typist.blocks_run() > 0


def test_a_registry_sees_what_an_edit_adds_to_it(tmp_path):
    (tmp_path / "zoo").mkdir()
    files = {
        "net.py": "from zoo import KINDS\nx = KINDS['ones']()\n",
        "zoo/__init__.py": "KINDS = {}\ndef register(f):\n    KINDS[f.__name__] = f\nfrom . import more\n",
        "zoo/more.py": "import torch\nfrom . import register\ndef ones():\n    return torch.ones(3)\n",
    }
    typist = Typist(tmp_path, files)
    typist.blocks_run()
    # The server and mypy's cache run a file again only if one of these changes.
    for run in (typist.session.inspect_again, typist.session.check):
        assert str(tmp_path / "zoo/more.py") in run(typist.script).files
    typist.replace("def ones", "@register\ndef ones")
    assert ("float32[3]",) in [one.types for one in typist.session.inspect_again(typist.script).bindings]


def test_every_attribute_of_the_interpreter_has_its_place_in_a_record(tmp_path):
    """A new one that lasts from piece to piece, and is in no record, would make results depend on earlier edits."""
    within_a_piece = """
        attempts awaited doubt first_callee forks_allowed frame handling lent tests_before trail undecided
        _joiner _mentioned _building"""
    declared = "by_names class_names fitting neighbours _own_notes _class_definitions hints"
    apart = "births codes facts finder hurry is_cancelled layers roots settings sightings watch_layer"
    typist = Typist(tmp_path, PROJECTS["script"])
    typist.blocks_run()
    names = {*vars(typist.session._runs[typist.script]), *Machine.__slots__}
    recorded = {*resuming.TABLES, *resuming.COUNTERS, *resuming.CARRIED, *resuming.OUTPUTS}
    own = set(re.findall(r"self\.(_\w+)[^\n(]* = ", Path(resuming.__file__).read_text())) | {"_is_in_step"}
    assert names - recorded - own - set(f"{within_a_piece} {declared} {apart}".split()) == set()
