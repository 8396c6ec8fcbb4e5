"""A file that only defines a model says nothing of its input's rank."""

import pytest

from tests.support import need
from tftypes._analysis.session import Session

torch = need("torch")

MODEL = """
import torch
import torch.nn as nn
import torch.nn.functional as F
class Model(nn.Module):
    def __init__(self):
        super().__init__()
        self.conv, self.line, self.pool = nn.Conv2d(3, 16, 1), nn.Conv1d(3, 16, 1), nn.AdaptiveAvgPool2d(1)
        self.rnn = nn.GRU(10, 8, bidirectional=True, batch_first=True)
        self.last = nn.{last}
    def forward(self, x{annotation}):
        {body}
        return self.last(y)
"""
IMAGES, IMAGE, SEQUENCES, SEQUENCE = (2, 3, 4, 4), (3, 4, 4), (2, 5, 10), (5, 10)
# The body, its input, the last layer, and the size that this must take.
BATCHED = [
    ("y = torch.cat([self.conv(x), self.conv(x)], 1)", IMAGES, "Conv2d({}, 1, 1)", 32),
    ("y = self.pool(self.conv(x)); y = y.view(y.size(0), -1)", IMAGES, "Linear({}, 1)", 16),
    ("y = self.pool(self.conv(x)); y = y.view(y.shape[0], -1)", IMAGES, "Linear({}, 1)", 16),
    ("y = self.conv(x); b = y.size(0); y = self.pool(F.relu(y)).reshape(b, -1)", IMAGES, "Linear({}, 1)", 16),
    ("y = F.adaptive_max_pool2d(self.conv(x), 2).flatten(1)", IMAGES, "Linear({}, 1)", 64),
    ("y = nn.Flatten()(self.pool(self.conv(x)))", IMAGES, "Linear({}, 1)", 16),
    ("y = self.conv(x).mean((2, 3))", IMAGES, "Linear({}, 1)", 16),
    ("y = self.conv(x).flatten(2).transpose(1, 2)", IMAGES, "Linear({}, 1)", 16),
    ("y = self.line(x)", (2, 3, 5), "BatchNorm1d({})", 16),
    ("y = self.rnn(x)[0][:, -1, :]", SEQUENCES, "Linear({}, 1)", 16),
    ("y = self.rnn(x)[0][:, -1]", SEQUENCES, "Linear({}, 1)", 16),
    ("h = self.rnn(x)[1]; y = torch.cat((h[-2], h[-1]), dim=1)", SEQUENCES, "Linear({}, 1)", 16),
]
OTHERWISE = [
    ("y = torch.cat([self.conv(x), self.conv(x)], 0)", IMAGE, "Conv2d(32, 1, 1)"),
    ("y = self.conv(x).permute(1, 2, 0)", IMAGE, "Linear(16, 1)"),
    ("y = self.conv(x).unsqueeze(0)", IMAGE, "Conv2d(16, 1, 1)"),
    ("y = self.conv(x); c, h, w = y.shape; assert y.dim() == 3", IMAGE, "Conv2d(16, 1, 1)"),
    ("y = self.conv(x).mean((1, 2))", IMAGE, "Linear(16, 1)"),
    ("y = self.conv(x).flatten(1).T", IMAGE, "Linear(16, 1)"),
    ("y = self.pool(self.conv(x))[:, 0, 0]", IMAGE, "Linear(16, 1)"),
    ("y = self.rnn(x, torch.zeros(2, 8))[0][-1, :]", SEQUENCE, "Linear(16, 1)"),
    ("y = self.rnn(x)[0].t().mean(1)", SEQUENCE, "Linear(16, 1)"),
    # Frames that were folded into the batch.
    ("b = x.size(0); y = self.pool(self.conv(x.flatten(0, 1))).view(b, -1)", (2, 5, *IMAGE), "Linear(80, 1)"),
    ("b = x.size(0); y = self.pool(self.conv(torch.cat([x, x]))).view(b, -1)", IMAGES, "Linear(32, 1)"),
]


def verdicts(body, shape, last, annotation):
    """Whether it raises, and whether an error is reported."""
    source, names = MODEL.format(body=body, last=last, annotation=annotation), {}
    report = Session().check("model.py", source.encode())
    assert report.unfinished == []
    is_reported = any(finding.severity == "error" for finding in report.findings)
    exec(source, names)
    try:
        names["Model"]()(torch.rand(shape))
    except RuntimeError:
        return True, is_reported
    return False, is_reported


@pytest.mark.parametrize("annotation", ["", ": torch.Tensor"])
@pytest.mark.parametrize(("body", "shape", "last", "size"), BATCHED)
def test_code_for_a_batch_is_checked(body, shape, last, size, annotation):
    assert verdicts(body, shape, last.format(size), annotation) == (False, False)
    assert verdicts(body, shape, last.format(size + 1), annotation) == (True, True)


@pytest.mark.parametrize("annotation", ["", ": torch.Tensor"])
@pytest.mark.parametrize(("body", "shape", "last"), OTHERWISE)
def test_other_code_meets_no_batch(body, shape, last, annotation):
    assert verdicts(body, shape, last, annotation) == (False, False)


def test_the_first_size_of_an_annotated_input_comes_back():
    body = "b = x.size(0); y = self.pool(F.relu(self.conv(x))).reshape(b, -1)"
    assert verdicts(body, IMAGES, "Linear(17, 1)", ": torch.Tensor") == (True, True)
