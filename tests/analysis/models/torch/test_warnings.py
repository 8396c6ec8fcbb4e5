"""The warnings: what each reports, and the deliberate code that looks like it."""

import pytest

from tests.analysis.models.torch.drawing import named
from tests.analysis.oracle import compare
from tests.support import need

need("torch")

HEADER = """
import torch
import torch.nn.functional as F
a, column = torch.rand(8), torch.rand(8, 4) @ torch.rand(4, 1)
maps, tokens = torch.rand(8, 16, 10, 10), torch.rand(2, 10, 48)
B, C, H, W = torch.rand(2, 6, 4, 4).shape
image, heads = torch.rand(B, C, H, W), torch.rand(2, 4, 10, 12)
T = tokens.size(1)
class Pooling(torch.nn.Module):
    def forward(self, x): return F.adaptive_avg_pool2d(x, 1).squeeze()
"""
SUSPECT = {
    "tensor-broadcast": [
        "a - column",
        "column.tanh() * 2 - a",
        "torch.sub(column, a)",
        "(column > 0) == a",
        "column.numpy() != a.numpy()",
        "F.mse_loss(column, a + column)",
    ],
    "tensor-batch": ["maps.view(-1, 16 * 5 * 5)", "maps.reshape((-1, 3200))"],
    "tensor-reshape": [
        "heads.reshape(2, T, 48)",
        "tokens.view(2, 4, T, 12)",
        "tokens.view(8, T, -1)",
        "image.view(B, -1, C)",
        "image.view(B, H, W, C)",
        "maps.reshape(8, 10, 10, 16)",
        "tokens.view(2, 48, -1)",
        "tokens.view(2, 4, 10, 12)",
    ],
    "tensor-softmax": [
        "column.softmax(1)",
        "torch.log_softmax(tokens[..., :1], -1)",
        "maps[:, :1].softmax(1)",
        "F.cross_entropy(column, a.long())",
    ],
    "tensor-squeeze": [
        "vague(column).squeeze()",
        "Pooling()(maps)",
        "F.adaptive_avg_pool2d(vague(maps[:, :3]), 1).squeeze()",
    ],
}
MEANT = [
    *("a[:, None] - a", "a.unsqueeze(1) - a", "a.view(-1, 1) - a", "(a[:, None].float() * 2).exp() - a"),
    *("maps.flatten(1).sum(1, keepdim=True) - a", "a[None].T - a", "column - column", "column[:1] - a[:1]"),
    *("torch.rand(8, 2)[:, :1] - a", "a.unsqueeze_(1) - torch.rand(8)", "a[:, None][:4] - a[:4]"),
    *("maps.view(-1, 1600)", "maps.view(-1, 100)", "maps.view(-1, 5)", "tokens.view(-1, 48)", "tokens.view(-1, 12)"),
    *("maps.view(-1, maps.size(1) // 4 * 100)", "maps.view(8, 16, 2, 5, 2, 5)", "maps.view(-1, 2, 2, 10)"),
    *("heads.transpose(1, 2).reshape(2, T, 48)", "tokens.view(2, T, 4, 12)", "image.view(B, C, -1)"),
    *("F.pad(tokens, (1, 0)).view(2, 49, T)", "heads.view(-1, T, 12)", "image.view(B, 2, C // 2, H, W)"),
    *("column.softmax(0)", "heads[..., :1].softmax(-1)", "torch.rand(2, 1, 1).softmax(-1)"),
    *("column.squeeze()", "vague(column).squeeze(1)", "vague(a).squeeze()"),
    *("F.adaptive_avg_pool2d(maps, 1).squeeze()", "Pooling()(maps[:1])", "F.cross_entropy(column[:1], a[:1].long())"),
    *("a[:, None] == a", "column == torch.arange(8)", "column < a", "column - a[None]"),
    *("tokens.view(2, 10, 1, 48)", "tokens.view(2, 1, 10, 48)", "tokens.view(2, 5, 96)"),
]


@pytest.mark.parametrize(("code", "line"), [(code, line) for code, lines in SUSPECT.items() for line in lines])
def test_suspect_code_runs_and_is_reported(code, line):
    outcome = compare(HEADER, [line], vague=named)
    assert outcome.wrong == outcome.missed == outcome.caught == []
    assert outcome.warned == [(line, code)]


@pytest.mark.parametrize("line", MEANT)
def test_deliberate_code_is_left_alone(line):
    outcome = compare(HEADER, [line], vague=named)
    assert outcome.wrong == outcome.missed == outcome.caught == outcome.warned == []
