"""A view of a transposed tensor is reported when, and only when, torch refuses it."""

import math

from hypothesis import given, settings
from hypothesis import strategies as st

from tests.analysis.oracle import compare
from tests.support import need

need("torch")

HEADER = "import torch\nimport torch.nn.functional as F\nx = torch.rand(2, 4, 5, 8)\nyes = torch.rand(1).item() < 2"


@st.composite
def views(draw):
    shape = draw(st.lists(st.sampled_from([1, 2, 2, 3, 4]), min_size=2, max_size=4))
    order = draw(st.permutations(range(len(shape))))
    wanted = [1]
    for factor in [factor for axis in order for factor in ([2, 2] if shape[axis] == 4 else [shape[axis]])]:
        wanted += [1] * draw(st.booleans())
        wanted[-1] *= factor
    wanted = draw(st.sampled_from([wanted, wanted, wanted[::-1], [*wanted[:-1], -1], [math.prod(shape)]]))
    sources = ["torch.rand({})", "torch.zeros({}).mT.contiguous().mT", "F.linear(torch.rand({}), torch.eye({}))"]
    swap = draw(st.sampled_from(["", "", ".transpose(0, -1)"]))
    return f"{draw(st.sampled_from(sources)).format(shape, shape[-1])}.permute({order}){swap}.view({wanted})"


@settings(max_examples=300, derandomize=True, deadline=None, database=None)
@given(views())
def test_a_view_fails_exactly_where_torch_says(line):
    outcome = compare("import torch\nimport torch.nn.functional as F", [line])
    assert outcome.wrong == outcome.missed == []


def test_merged_heads_are_caught():
    lines = [
        "(torch.rand(2, 4, 5, 5) @ x).transpose(1, 2).view(2, 5, 32)",
        "torch.nn.Linear(8, 8)(x).view(2, 20, 2, 4).transpose(1, 2).view(4, 20, 4)",
        "torch.arange(6).view(2, 3).T.view(-1)",
    ]
    assert len(compare(HEADER, lines).caught) == len(lines)


def test_a_layout_that_may_have_changed_is_left_alone():
    lines = [
        "y = x.transpose(1, 2)\nif yes: y = y.contiguous()\ny.view(2, 5, 32)",
        "y = x.transpose(1, 2); z = y.contiguous() if yes else y; z.view(2, 5, 32)",
        "y = x if not yes else torch.rand(2, 5, 4, 8).transpose(1, 2); y.transpose(1, 2).view(2, 5, 32)",
        "y = x.transpose(1, 2); y.view(2, 5, 32) if y.is_contiguous() else y.reshape(2, 5, 32)",
        "y = x.transpose(1, 2); y.transpose_(1, 2); y.view(-1)",
        "y = torch.rand(3, 3).T; y.t_(); y.view(-1)",
        "y = x.transpose(1, 2); y.data = y.contiguous(); y.view(-1)",
        "(x.transpose(1, 2) * 2).transpose(1, 2).view(-1)",
        "x.contiguous(memory_format=torch.channels_last).permute(0, 2, 3, 1).view(-1)",
        "torch.empty(2, 4, 5, 8, memory_format=torch.channels_last).permute(0, 2, 3, 1).view(-1).shape",
        "m = torch.nn.Module(); m.register_buffer('b', torch.rand(2, 4, 5, 8))\n"
        "m.to(memory_format=torch.channels_last); m.b.permute(0, 2, 3, 1).view(-1)",
        "try: y = x.transpose(1, 2).view(-1)\nexcept RuntimeError: y = x.reshape(-1)\ny",
    ]
    outcome = compare(HEADER, lines)
    assert outcome.wrong == outcome.missed == outcome.caught == []
