"""`%%shapes`, in a real IPython with real torch."""

import sys

import pytest

from tests.support import need

EARLIER = """\
from dataclasses import dataclass
import numpy as np
import torch
from torch import nn

@dataclass
class Config:
    width: int = 4

def doubled(x):
    return torch.cat([x, x], AXIS)

class Net(nn.Module):
    def __init__(self, config):
        super().__init__()
        self.body = nn.Sequential(nn.Conv2d(3, config.width, 3, stride=2, bias=False), nn.BatchNorm2d(config.width))
        self.head = nn.Linear(config.width, 10)
        self.register_buffer("mean", torch.zeros(3, 1, 1))
        self.axes = (2, 3)

    def forward(self, x):
        return self.head(self.body(x - self.mean).mean(self.axes))

AXIS = 1
model = Net(Config(int("6")))
model.head = nn.Linear(6, 5)
images = torch.from_numpy(np.ones(eval("(8, 3, 9, 9)"), "f4"))
table = {"rows": [np.ones((2, 7))]}
stranger = iter([])
"""


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    need("torch")
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])  # The shell puts its own there.
    kind = need("IPython.core.interactiveshell").InteractiveShell
    shell = kind.instance(config=need("traitlets.config").Config({"HistoryManager": {"enabled": False}}))

    def run(cell):
        shell.run_cell(cell, store_history=True).raise_error()
        return capsys.readouterr().out.splitlines()

    run("%load_ext tftypes")
    run(EARLIER)
    yield run
    shell.cleanup()
    kind.clear_instance()


def test_shapes_start_from_the_live_variables_and_nothing_runs(run):
    assert run("%%shapes\nimages = doubled(model(images))\n!ls\nrow = table['rows'][0].T\nprint(next(stranger))") == [
        "  1 | images = doubled(model(images))  # images: float32[8, 10]",
        "  2 | !ls",
        "  3 | row = table['rows'][0].T         # row: float64[7, 2]",
        "  4 | print(next(stranger))",
        "0 errors and 0 warnings. Shapes are known for 4 of 4 tensor expressions.",
    ]
    assert run("print(images.shape, 'row' in globals())") == ["torch.Size([8, 3, 9, 9]) False"]


def test_an_expression_alone_is_shown_and_an_unknown_explained(run):
    assert run("%%shapes\nmodel(\n    images)\ny = model(next(stranger))")[:-1] == [
        "  1 | model(                     # float32[8, 5]",
        "  2 |     images)",
        "  3 | y = model(next(stranger))  # y: float32[?, 5]",
        "Why a shape is unknown: a live value of a kind that is not followed.",
    ]


def test_an_error_in_an_earlier_definition_is_placed_there(run):
    assert run("%%shapes\nNet(Config())(images[:, :2])")[1:-1] == [
        "line 10 of Net: error: cannot broadcast [8, 2, 9, 9] with [3, 1, 1]: 2 is not 3  [tensor-shape]",
        "line 1: note: 2 comes from getitem here, on float32[8, 3, 9, 9]",
        "line 6 of Net: note: 3 was given here",
        "line 1: note: called here with float32[8, 2, 9, 9]",
    ]
    assert run("%%shapes\nx = (") == ["line 1: not checked: syntax error: '(' was never closed"]


LAYERS = {
    "nn.LSTM(9, 4, 2, batch_first=True, bidirectional=True)": "layer(images[0])[0]",
    "nn.GRU(9, 4)": "layer(images[0])[1]",
    "nn.MultiheadAttention(9, 3)": "layer(images[0], images[0], images[0])[1]",
    "nn.ModuleList([nn.Flatten(2), nn.LayerNorm(81)])": "layer[1](layer[0](images))",
    "nn.ModuleDict({'a': nn.MaxPool2d(2, ceil_mode=True)})": "layer['a'](images)",
    "nn.ConvTranspose2d(3, 6, 2, 2, groups=3).double()": "layer(images.double())",
    "nn.Sequential(nn.Upsample(scale_factor=2), nn.Dropout(), nn.AdaptiveAvgPool2d((1, None)))": "layer(images)",
    "nn.Embedding(5, 2)": "layer(images.long())",
    "nn.TransformerEncoderLayer(9, 3, 4)": "layer(images[0])",
}


def test_live_layers_give_what_torch_gives(run):
    for made, used in LAYERS.items():
        [real] = run(f"layer = {made}\ny = {used}\nprint(str(y.dtype)[6:], list(y.shape), sep='')")
        shown = run(f"%%shapes\ny = {used}")
        assert shown[0].endswith(f"# y: {real}") and len(shown) == 2, (made, shown)
