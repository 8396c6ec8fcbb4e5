"""What large libraries do around their models."""

import pytest

from tests.analysis.interpreter.marked import holds, write
from tests.support import need

PACKAGES = {
    "checks/__init__.py": """
        def validated(cls):
            original = cls.__init__
            def __init__(self, *arguments):
                original(self, *arguments)
            cls.__init__ = __init__
            return cls
    """,
    "models/__init__.py": """
        import torch
        from torch import nn
        from checks import validated
        from absent import registered, add_docstring, configurable
        @validated
        class Slow(nn.Module):
            def __init__(self, width):
                super().__init__()
                for _ in range(40):
                    for _ in range(40):
                        a = 1; b = 2; c = 3; d = 4
                self.inner = nn.Linear(width, 3)
            @add_docstring("Runs it.")
            def forward(self, x):
                return self.inner(x)
        @registered("head")
        class Head(nn.Linear): ...
        @configurable
        class Configured(nn.Linear): ...
    """,
}


@pytest.fixture
def packages(tmp_path_factory):
    folder = tmp_path_factory.mktemp("environment") / "site-packages"
    write(folder, PACKAGES)
    return [folder]


def test_a_package_without_tensors_is_not_charged_for_what_it_calls(tmp_path, packages):
    program = """
        from models import Slow
        reveal_shape(Slow(4)(torch.zeros(2, 4)))  # is float32[2, 3]
    """
    holds(tmp_path, program, packages)


def test_an_unknown_decorator_leaves_a_layer_unless_it_may_pass_arguments(tmp_path, packages):
    program = """
        from models import Configured, Head
        Head(4, 3)(torch.zeros(2, 5))  # err
        Configured(4, 3)(torch.zeros(2, 5))
    """
    holds(tmp_path, program, packages)


def test_the_project_s_own_decorator_is_followed_whatever_its_name(tmp_path):
    program = """
        def flat_with_docstring(function):
            return lambda x: function(x).flatten()
        @flat_with_docstring
        def same(x):
            return x
        reveal_shape(same(torch.zeros(2, 3)) @ torch.zeros(6))  # is float32[]
    """
    holds(tmp_path, program)


@pytest.mark.parametrize("framework", ["torch", "tensorflow"])
def test_a_tensor_is_never_said_to_lack_what_it_has(tmp_path, framework):
    made = {"torch": "torch.nn.Parameter(torch.ones(2))", "tensorflow": "tensorflow.Variable([1.0])"}[framework]
    names = [name for name in dir(eval(made, {framework: need(framework)})) if name.startswith(("_is_", "_no_"))]
    assert names
    lines = [f"if not hasattr({made}, {name!r}): x + torch.zeros(3)" for name in names]
    holds(tmp_path, "\n".join([f"import {framework}", "x = torch.zeros(2)", *lines]))


def test_an_index_error_that_ends_a_sequence_is_no_fault(tmp_path):
    program = """
        from collections.abc import Sequence
        class Rows:
            def __init__(self, x): self.x = x
            def __len__(self): return self.x.shape[0]
            def __getitem__(self, at):
                if at >= self.x.shape[0]:
                    raise IndexError(at)  # err
                return self.x[at]
        class Listed(Rows, Sequence): ...
        reveal_shape(torch.stack(list(Rows(torch.zeros(2, 3)))))  # is float32[2, 3]
        reveal_shape(torch.stack(list(Listed(torch.zeros(2, 3)))))  # is float32[2, 3]
    """
    holds(tmp_path, program.replace("  # err", ""))
    holds(tmp_path, program + "    Rows(torch.zeros(2, 3))[2]\n")


def test_a_keyword_that_may_be_given_is_tried_both_ways(tmp_path):
    program = """
        options = {}
        if torch.cuda.is_available():
            options["device"] = "cuda"
        reveal_shape(torch.zeros(2, 3, **options))  # is float32[2, 3]
        either = {"device": "cuda"} if torch.cuda.is_available() else {}
        reveal_shape(torch.zeros(2, 3, **either))  # is float32[2, 3]
        torch.zeros(2, 3).view(-2)  # err
    """
    holds(tmp_path, program)


def test_a_reshape_in_place_reaches_the_tensor_that_a_conversion_gave_back(tmp_path):
    program = """
        x, y = torch.zeros(2, 3), torch.zeros(2, 3)
        x.contiguous().cpu().t_()
        y.double().t_()
        x @ torch.zeros(2, 1)
        y @ torch.zeros(2, 1)  # err
    """
    holds(tmp_path, program)


def test_a_tree_that_a_long_loop_replaces_by_a_copy_keeps_its_types(tmp_path):
    program = """
        from dataclasses import dataclass, replace
        @dataclass(frozen=True)
        class State:
            weights: list
            step: int = 0
        first = named = {"w": np.ones((2, 3))}
        state, grown = State([(np.ones(4), np.ones(5))]), [np.ones(1)]
        for step in range(10_000):
            named = {key: value - 1 for key, value in named.items()}
            state = replace(state, weights=[(w * 2, b * 2) for w, b in state.weights], step=state.step + 1)
            grown = [np.append(grown[0], 1)]
        named["b"] = np.ones(7)
        reveal_shape(named["w"])  # is float64[2, 3]
        reveal_shape(len(first))  # is 1
        reveal_shape(state.weights[0][1])  # is float64[5]
        reveal_shape(np.ones(state.step))  # is float64[?]
        grown[0] + np.ones(10_001)
    """
    holds(tmp_path, program)


def test_a_reshape_whose_free_size_does_not_cancel_is_not_suspect(tmp_path):
    program = """
        class Attention(nn.Module):
            def __init__(self, width, heads):
                super().__init__()
                self.heads, self.each, self.project = heads, width // heads, nn.Linear(width, width)
            def forward(self, x):
                length, batch, _ = x.shape
                return self.project(x).view(-1, batch, self.heads, self.each)
    """
    holds(tmp_path, program)


def test_and_of_two_undecided_truths_is_a_truth(tmp_path):
    program = """
        both = (random.random() > 0.5) & (random.random() > 0.5)
        reveal_shape(torch.tensor(both))  # is bool[]
    """
    holds(tmp_path, program)


def test_a_tuple_that_is_taken_for_a_tensor(tmp_path):
    program = """
        out = nn.LSTM(3, 4)(torch.ones(5, 2, 3))
        out.view(5, -1)  # err
        torch.ones(2, 3).max(1).shape  # err
        reveal_shape(torch.ones(2, 3).max(1).values.shape)  # is (2,)
        reveal_shape(hasattr(out, "shape"))  # is False
        try:
            out.shape
        except AttributeError:
            pass
        def mislabelled(mask: tuple[torch.Tensor, torch.Tensor]):
            return mask.float() if random.random() else mask[:, 0]
        def either(x, many):
            y = (torch.ones(2), torch.ones(2)) if many else torch.ones(2)
            return y[0] if many else y.view(-1)
    """
    holds(tmp_path, program)


def test_a_tuple_annotated_with_one_item_may_have_any_number(tmp_path):
    program = """
        def pooled(inputs: tuple[torch.Tensor], window: tuple[int], more: tuple):
            embeddings, mask = inputs
            return nn.Conv3d(3, 4, window)(embeddings)
    """
    holds(tmp_path, program)
