"""torch's dtype rules, settings and assertions, and the rows that compute nothing."""

import itertools

import pytest

from tests.analysis.oracle import analysed, compare
from tests.support import need
from tftypes._analysis.values import Unknown

torch = need("torch")

DTYPES = "bool uint8 int8 int16 int32 int64 float16 bfloat16 float32 float64 complex64 complex128"


def assert_all_known(lines):
    outcome = compare("import torch", lines)
    assert [line for line, _ in outcome.known] == lines, outcome


def test_promotion_is_exact():
    operands = [f"torch.ones({shape}, dtype=torch.{name})" for name in DTYPES.split() for shape in ("2", "()")]
    operands += ["True", "2", "0.5", "1j"]
    pairs = itertools.combinations(operands, 2)
    assert_all_known([f"torch.empty(2, dtype=torch.result_type({a}, {b}))" for a, b in pairs])


@pytest.mark.parametrize(
    "line",
    [
        "torch.rand(2, 3).double() @ torch.rand(3, 2)",
        "torch.einsum('ij,jk->ik', torch.rand(2, 3), torch.ones(3, 2).long())",
        "torch.arange(3).mean()",
        "torch.rand(3)[torch.zeros(2)]",
        "torch.rand(3).gather(0, torch.zeros(2))",
        "torch.rand(3).masked_fill(torch.ones(3), 0)",
        "torch.where(torch.ones(3), 1, 0)",
        "x = torch.arange(3); x /= 2; x",
        "torch.arange(3).add_(0.5)",
        "1 - (torch.rand(3) > 0)",
        "~torch.rand(3)",
        "torch.arange(3).softmax(0)",
        "x = torch.rand(3); x[[0, 1]] = torch.arange(2); x",
        "torch.rand(3).bfloat16().numpy()",
    ],
)
def test_dtypes_that_raise(line):
    assert len(compare("import torch", [line]).caught) == 1
    assert [finding.code for finding in analysed(f"import torch\n{line}")[1].findings] == ["tensor-dtype"]


def test_numpys_scalars_count_as_numbers():
    need("numpy")
    uses = ["torch.zeros(3) / np.sqrt(2)", "torch.arange(3).int() * np.prod([2, 3])", "torch.arange(3) * np.log(2)"]
    uses += ["np.sqrt(2) * torch.zeros(3)", "torch.zeros(np.prod([2, 3]), 2).view(-1, np.int64(3))[np.int64(1)]"]
    assert_all_known([f"import numpy as np; {use}" for use in uses])


def test_autocast_mends_products():
    product = "torch.rand(2, 3).bfloat16() @ torch.rand(3, 2)"
    assert_all_known([f"with torch.autocast('cpu', torch.bfloat16):\n  y = {product}\ny"])
    assert compare("import torch", [product]).caught


@pytest.mark.parametrize("setting", ["set_default_dtype(torch.float64)", "set_default_tensor_type(torch.DoubleTensor)"])
def test_the_default_dtype(setting):
    try:
        assert_all_known([f"torch.{setting}; torch.rand(2), torch.arange(3) / 2, torch.tensor([0.5]), torch.Tensor(2)"])
    finally:
        torch.set_default_dtype(torch.float32)


@pytest.mark.parametrize("name", ["_assert", "_check"])
def test_assertions(name):
    message = "'too wide'" if name == "_assert" else "lambda: 'too wide'"
    holds, fails = (f"x = torch.rand(2, 3); torch.{name}(x.shape[1] == {size}, {message})" for size in (3, 4))
    outcome = compare("import torch", [holds, fails])
    assert [line for line, _ in outcome.known] == [holds]
    assert [line for line, _ in outcome.caught] == [fails]


def test_the_version_is_the_one_that_was_tested():
    assert analysed("import torch", "torch.__version__")[0] == [torch.__version__.partition("+")[0]]


QUESTIONS = """
cuda.is_available cuda.is_bf16_supported backends.mps.is_built distributed.is_initialized cuda.device_count
cuda.current_device cuda.memory_allocated cuda.max_memory_allocated get_num_threads initial_seed seed load Generator
distributed.get_rank distributed.get_world_size are_deterministic_algorithms_enabled manual_seed
get_default_device().type.lower accelerator.current_accelerator
"""
ORDERS = """
cuda.manual_seed_all cuda.synchronize cuda.empty_cache cuda.set_device save set_num_threads set_default_device
set_printoptions set_float32_matmul_precision use_deterministic_algorithms
"""
EXCHANGES = """
all_gather all_gather_into_tensor all_reduce all_to_all all_to_all_single broadcast gather irecv recv reduce
reduce_scatter reduce_scatter_tensor scatter
"""


@pytest.mark.parametrize("name", QUESTIONS.split())
def test_the_machine_may_answer_anything(name):
    assert callable(eval(f"torch.{name}"))
    (answer,), _ = analysed("import torch", f"torch.{name}()")
    assert isinstance(answer, Unknown)
    assert answer.free


@pytest.mark.parametrize("name", ORDERS.split())
def test_orders_give_nothing(name):
    assert callable(eval(f"torch.{name}"))
    assert analysed("import torch", f"torch.{name}(0)")[0] == [None]


@pytest.mark.parametrize("name", EXCHANGES.split())
def test_other_processes_write_into_tensors(name):
    assert callable(getattr(torch.distributed, name))
    (x,), _ = analysed(f"import torch\nx = torch.arange(3)\ntorch.distributed.{name}([x])", "x")
    assert (x.shape, x.values) == ((3,), None)


def test_storage_and_gradients_are_left_unknown():
    members = "x.grad, x.grad_fn, x.layout, x._base, x._version, x.storage(), x.untyped_storage(), x.retain_grad()"
    hooks = "x.register_hook(abs), x.register_post_accumulate_grad_hook(abs), x.to_sparse().coalesce().is_coalesced()"
    outcome = compare("import torch", [f"x = torch.rand(3, requires_grad=True); {members}, {hooks}"])
    assert len(outcome.unknown) == 1


@pytest.mark.parametrize("move", ["cuda()", "xpu()", "pin_memory()", "record_stream(None) or x"])
def test_a_move_keeps_the_type(move):
    assert repr(analysed("import torch\nx = torch.rand(2, 3)", f"x.{move}")[0]) == "[float32[2, 3]]"


@pytest.mark.parametrize("name", ["channels_last", "channels_last_3d", "preserve_format", "strided", "sparse_coo"])
def test_a_format_is_no_dtype(name):
    assert isinstance(getattr(torch, name), (torch.memory_format, torch.layout))
    assert repr(analysed("import torch", f"torch.rand(2).to('cpu', torch.{name})")[0]) == "[float32[2]]"


@pytest.mark.parametrize(
    ("sizes", "shape"),
    [
        ("x.size(0), -1", "[?, 24]"),
        ("*x.shape[:2], -1", "[?, 4, 6]"),
        ("len(x) * 2, -1", "[?, ?]"),
        ("len(y), -1", "[?, ?]"),
    ],
)
def test_an_unknown_size_is_recognised_when_it_comes_back(sizes, shape):
    source = "import torch\nx, y = (t[t[:, 0, 0, 0] > 0.5] for t in torch.rand(2, 9, 4, 2, 3))"
    assert repr(analysed(source, f"x.view({sizes})")[0]) == f"[float32{shape}]"


def test_a_subclass_of_a_distribution():
    source = (
        "class Twice(torch.distributions.Distribution):\n"
        "  arg_constraints = {}\n"
        "  def rsample(self, shape=()):\n"
        "    return torch.rand(self._extended_shape(shape)) * 2\n"
        "Twice(torch.Size([3]), torch.Size([2])).sample([5])"
    )
    assert_all_known([source])


@pytest.mark.parametrize(
    ("expression", "is_known"),
    [
        ("int(torch.linspace(0, 8, 5)[1])", True),
        ("int((torch.arange(10) * 0.3)[3] * 10 + 0.5)", True),
        ("int(torch.tensor(0.7) * 10)", False),
        ("int(torch.linspace(0, 1, 11)[3] * 10)", False),
        ("round(torch.tensor(6.25).log().div(2).exp().item())", False),
    ],
)
def test_a_float_near_a_jump_decides_nothing(expression, is_known):
    (value,), _ = analysed("import torch", expression)
    assert value == eval(expression) if is_known else isinstance(value, Unknown)
