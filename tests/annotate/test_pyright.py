"""What pyright would report is hidden from it, and is checked as before."""

import json
import re
import runpy
import sys
from pathlib import Path

import pytest

from tests.support import ROOT, need, run_python
from tftypes import MismatchError, checked

np = need("numpy")
need("basedpyright")

# Once `x` has a type, so has its size, and pyright does not know that `limit` is set.
LATENT = """\
import torch


class Settings:
    def __init__(self, limit=None):
        self.limit = limit


def is_short(x):
    batch, width = x.shape
    return x.size(1) < Settings(8).limit


def scaled(x, scale=None):
    batch, width = x.shape
    if Settings().limit:
        scale = torch.nn.Linear(3, 3)(scale)
        return x.mm(scale.t())
    return x if scale is None else x.mm(scale.t())


def first(x):
    batch, width = x.shape
    return x[:, :1]


print(is_short(torch.ones(2, 3)), first(torch.ones(2, 3)))
scaled(torch.ones(2, 3), torch.ones(4, 3))
"""
SPELT = """\
from typing import NamedTuple, Optional

import numpy as np
from jaxtyping import Float


class Pair(NamedTuple):
    rows: Float[np.ndarray, "n"]


def total(x: Float[np.ndarray, "n d"]) -> 'Float[np.ndarray, "n"]':
    x = x.sum(1)
    return x


def pair(x: Float[np.ndarray, "n d"]) -> Pair:
    x = x.sum(1)
    return Pair(rows=x)


def masked(x: Float[np.ndarray, "n d"], mask: Optional[Float[np.ndarray, "n"]] = None) -> None:
    mask = x


def same(x: Float[np.ndarray, "n"]) -> Float[np.ndarray, "n"]:
    return x


def left(x: Float[np.ndarray, "n//2"]): ...
"""


def errors():
    Path("pyrightconfig.json").write_text(json.dumps({"typeCheckingMode": "standard", "extraPaths": [str(ROOT)]}))
    done = run_python("-m", "basedpyright", "--outputjson", "--pythonpath", sys.executable, "model.py", cwd=".")
    Path("pyrightconfig.json").unlink()
    return [one["rule"] for one in json.loads(done.stdout)["generalDiagnostics"]]


def test_only_what_is_reported_is_hidden(annotate):
    need("torch")
    annotate(".", "--write", model=LATENT)
    assert errors() == ["reportOperatorIssue", "reportOptionalMemberAccess"]

    diff = annotate(".", model=LATENT, pyright=True)[1]
    assert Path("model.py").read_text() == LATENT
    assert b"Opaque[" in diff

    assert annotate(".", "--write", pyright=True)[::2] == (0, "1 of 1 file changed.\n")
    assert errors() == []
    hidden = re.findall(r"def (\w+)\(x: (Opaque)?", text := Path("model.py").read_text())
    assert hidden == [("is_short", "Opaque"), ("scaled", ""), ("first", "")]
    assert "| None] = None" in text
    assert annotate(".", pyright=True)[1] == b""


def test_jaxtypings_annotations_are_hidden_and_still_hold(annotate):
    need("jaxtyping")
    told = annotate(".", "--from", "jaxtyping", "--write", model=SPELT.replace("\n", "\r\n").encode(), pyright=True)[2]
    text = Path("model.py").read_bytes().decode()
    assert errors() == []
    assert text.count("\n") == text.count("\r\n")
    assert ["Opaque[" in line for line in text.splitlines() if line.startswith("def ")] == [
        True,
        False,
        True,
        False,
        False,
    ]
    assert "rows: Opaque[" in text
    assert "mask: Optional[Opaque[" in text
    assert text.splitlines()[int(told.split(":")[1]) - 1].startswith("def left(")

    names = runpy.run_path("model.py")
    assert checked(names["total"])(np.ones((2, 3))).shape == (2,)
    with pytest.raises(MismatchError):
        checked(names["Pair"])(np.ones((2, 3)))


def test_a_pyright_that_does_not_start_is_named(annotate, tmp_path, monkeypatch):
    monkeypatch.setenv("NODE_OPTIONS", "--no-such-option")
    status, _, told = annotate(".", "--write", model=LATENT, pyright=True)
    assert status == 0
    assert "pyright was not asked" in told
    assert "Shape[" in Path("model.py").read_text()
