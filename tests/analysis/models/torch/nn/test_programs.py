"""Modules, containers, data and modes in small programs, which also run for real."""

import pytest

from tests.analysis.oracle import analysed, compare
from tests.support import need

need("torch")

HEADER = """
import copy
from collections import OrderedDict, namedtuple
import numpy as np
import torch
import torch.nn.functional as F
from torch import nn
from torch.nn.utils import parametrizations, parametrize, rnn
from torch.nn.attention.flex_attention import flex_attention
from torch.utils import _pytree as pytree, data
from torch.utils.checkpoint import checkpoint, checkpoint_sequential

x = torch.rand(2, 3)

class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.first = nn.Linear(3, 4)
        self.scale = nn.Parameter(torch.ones(4))
        self.register_buffer("steps", torch.zeros(1, dtype=torch.long))
        self.register_buffer("cache", torch.zeros(4), persistent=False)
        self.shift = nn.Buffer(torch.zeros(4))
        self.body = nn.Sequential(nn.BatchNorm1d(4), nn.ReLU(), nn.Linear(4, 5, bias=False))
        self.again = self.first

    def forward(self, x):
        return self.body(self.first(x) * self.scale + self.shift + self.cache)

class Samples(data.Dataset):
    def __len__(self):
        return 6

    def __getitem__(self, index):
        return {"x": np.zeros((3, 2), dtype=np.float32), "y": index, "pair": (torch.rand(2), 0.5)}

def names(pairs):
    return [name for name, _ in pairs]

def abc():
    return nn.Sequential(OrderedDict(a=nn.Linear(3, 4), b=nn.Linear(4, 5), c=nn.Linear(5, 6)))
"""

RUN = """
Net()(x)
names(Net().named_parameters()), names(Net().named_buffers()), names(Net().named_modules()), list(Net().state_dict())
m = Net(); names(m.named_parameters("p", remove_duplicate=False)), names(m.named_parameters(recurse=False))
m = Net(); names(m.named_children()), names(m.named_modules(prefix="p", remove_duplicate=False)), len(list(m.modules()))
m = Net(); list(m._modules), list(m._parameters), list(m._buffers), "first" in m._modules, len(m._modules)
m = Net(); m._modules["body"] = nn.Identity(); m(x)
m = Net(); m._modules = OrderedDict(first=nn.Linear(3, 4), body=nn.Identity()); m(x), names(m.named_children())
m = Net(); del m.body; m.add_module("body", nn.Linear(4, 9)); m(x), names(m.named_children())
m = Net(); m.set_submodule("body.2", nn.Linear(4, 7)); m(x), m.get_parameter("body.2.weight")
m = Net().double(); m(x.double()), m.steps, m.cache, m.shift, next(m.parameters()).dtype
m = Net().to("cpu", torch.bfloat16); m.scale, m.to(device="cpu").float()(x), m.type(torch.float64).steps
m = Net().eval(); m(torch.rand(1, 3)), m.body[0].training, m.train().body[0].training
m = Net().requires_grad_(False); m.scale.requires_grad, Net().scale.requires_grad, isinstance(m.scale, nn.Parameter)
seen = []; Net().apply(lambda m: seen.append(type(m).__name__)); seen
m = Net(); m.load_state_dict(Net().state_dict()).missing_keys, copy.deepcopy(m)(x), hasattr(m, "other")
m = Net(); m.first.weight = nn.Parameter(torch.rand(4, 8)); m(torch.rand(2, 8))
m = Net(); m.first.weight.data = torch.rand(4, 8); m(torch.rand(2, 8))
m = Net(); h = m.register_forward_hook(lambda m, i, o: o.sum(0)); a = m(x); h.remove(); a, m(x)
m = Net(); seen = []; m.first.register_forward_hook(lambda m, i, o: seen.append((i, o))); m(x), seen
m = Net(); m.register_forward_pre_hook(lambda m, i: i[0].t()); m(x.t())
m = Net(); m.register_forward_pre_hook(lambda m, a, k: (a, {"x": k["x"].t()}), with_kwargs=True); m(x=x.t())
m = abc(); m(x), m[:2](x), m[-1].weight, m.b.weight, len(m), names(m[1:].named_children())
m = abc(); m[2] = nn.Identity(); m.append(nn.Linear(5, 9)); m(x), names(m.named_children())
m = abc(); del m[2]; m(x), names(m.named_children())
m = nn.Sequential(nn.Linear(3, 3)) * 2 + nn.Sequential(nn.Linear(3, 8)); m(x), len(m), m.pop(2).weight, m(x)
m = nn.Sequential(nn.Linear(3, 4)); m.extra = nn.Linear(4, 6); m.append(nn.Linear(6, 2)); m(x), list(m._modules)
m = nn.Sequential(nn.Linear(3, 4), nn.ReLU()); setattr(m, "1", nn.Linear(4, 6)); m(x), getattr(m, "0").bias
m = nn.Sequential(*list(abc().children())[:-1]); m(x), bool(nn.Sequential()), nn.Sequential()(x)
m = nn.ModuleList([nn.Linear(3, 4), None]); m += [nn.Linear(4, 5)]; len(m), m[1], m[2](m[0](x)), len(m[::2])
m = nn.ModuleList(abc()); m.insert(1, nn.ReLU()); [type(one).__name__ for one in reversed(m)], names(m.named_children())
a, b = nn.ModuleList([nn.ReLU(), nn.Linear(3, 1)]); m = nn.ModuleList([a]); b(x), a in m, b in m
m = nn.ModuleDict({"a": nn.Linear(3, 4)}); m["b"] = nn.Linear(3, 5); [f(x) for f in m.values()], list(m), m.b(x)
m = nn.ModuleDict([("a", nn.ReLU()), ("b", nn.ReLU())]); m.pop("a"); m.update({"c": abc()}); list(m.keys()), "a" in m
m = nn.ParameterList([torch.rand(2), nn.Parameter(x)]); m.append(x[0]); list(m), m[-1], names(m.named_parameters())
m = nn.ParameterDict({"a": torch.rand(2)}); m["b"] = x; list(m.items()), m["b"], m.get("c"), list(m.parameters())
nn.init.xavier_uniform_(x), nn.init.zeros_(x[0]), nn.init._calculate_fan_in_and_fan_out(torch.rand(4, 3, 2))
m = nn.utils.weight_norm(nn.Conv1d(3, 4, 2)); list(m.named_parameters()), m.double()(torch.rand(3, 5).double())
m = nn.utils.remove_weight_norm(nn.utils.weight_norm(nn.Linear(3, 4))); list(m.named_parameters()), m(x)
m = nn.utils.spectral_norm(nn.ConvTranspose1d(3, 4, 2)); list(m.named_parameters()), list(m.buffers())
m = parametrizations.weight_norm(nn.Linear(3, 4)); list(m.named_parameters()), m(x), parametrize.is_parametrized(m)
m = parametrizations.spectral_norm(nn.Linear(3, 4)); list(m.state_dict().items()), m(x)
m = parametrize.register_parametrization(nn.Linear(3, 4), "weight", nn.Tanh()); list(m.named_parameters()), m(x)
nn.utils.parameters_to_vector(Net().parameters()), nn.utils.skip_init(nn.Linear, 3, 4)(x)
nn.modules.utils._pair(3), nn.modules.utils._triple([1, 2]), nn.modules.utils._ntuple(4)(1), nn.parameter.Parameter(x)
nn.Embedding.from_pretrained(x)(torch.tensor([1])), nn.Transformer.generate_square_subsequent_mask(4)
rnn.pad_sequence([torch.rand(2, 3), torch.rand(5, 3)], batch_first=True), tuple(rnn.pack_sequence([x, x[:1]]))
p = rnn.pack_padded_sequence(torch.rand(2, 6, 3), [4, 5], True, False); rnn.pad_packed_sequence(nn.GRU(3, 7)(p)[0])
nn.LSTM(3, 7)(rnn.pack_sequence([x, x, x[:1]]))[1]
list(data.DataLoader(data.TensorDataset(torch.rand(7, 3), torch.arange(7)), batch_size=3, shuffle=True))
loader = data.DataLoader(Samples(), batch_size=4); [list(batch.values()) for batch in loader], len(loader)
len(data.DataLoader(Samples(), 4, drop_last=True)), len(Samples() + Samples()), len(data.Subset(Samples(), [1, 2]))
[len(part) for part in data.random_split(Samples(), [0.7, 0.3])], data.random_split(Samples(), [5, 1])[0][0]["x"]
list(data.DataLoader(Samples(), 4, collate_fn=lambda batch: torch.stack([one.pop("pair")[0] for one in batch])))
list(data.DataLoader(torch.rand(9, 2), 2, sampler=data.SubsetRandomSampler([1, 2, 3])))
list(data.DataLoader(torch.rand(9, 2), batch_sampler=data.BatchSampler(range(5), 3, False)))
P = namedtuple("P", "a b"); data.default_collate([P(x, 1), P(x, 2)]), next(iter(data.DataLoader([x, x], None)))
checkpoint(Net(), x, use_reentrant=False), checkpoint_sequential(abc(), 2, x, use_reentrant=False)
torch.compile(Net(), backend="eager").first.weight, torch.jit.trace(abc(), x)(x), torch.jit.is_scripting()
torch.no_grad()(Net())(x), torch.inference_mode()(F.relu)(x), torch.jit.annotate(list, [x]), torch.jit.ignore(F.relu)(x)
torch.autocast("cpu")(lambda: x @ x.t())(), x @ x.t(), torch.is_autocast_enabled()
torch.vmap(torch.dot)(x, x), torch.vmap(torch.mul, (1, None), 1)(x, x[:, 0])
torch.func.vmap(lambda d: d["a"].sum())({"a": x})
torch.func.grad(torch.sum)(x), torch.func.jacrev(torch.sin)(x), torch.func.hessian(torch.sum)(x[0])
torch.func.functional_call(nn.Linear(3, 4, bias=False), {"weight": torch.rand(6, 3)}, (x,))
a = torch.autograd.Variable(x, requires_grad=True); torch.autograd.grad(a.sum(), a)
torch.autograd.functional.jacobian(torch.sin, x)
m = Net(); o = torch.optim.Adam(m.parameters()); torch.optim.lr_scheduler.StepLR(o, 1); o.step(lambda: m(x).sum()), m(x)
leaves, form = pytree.tree_flatten((x, [None, {"a": x[0]}])); leaves, pytree.tree_unflatten(leaves, form)[1][1]["a"]
pytree.tree_map(torch.add, [x, (x[0],)], [x, (x,)]), pytree.tree_map_only(torch.Tensor, torch.t, (x, 1))
pytree.tree_leaves([x, (x, x)], lambda part: isinstance(part, tuple))
f = nn.quantized.FloatFunctional(); f.add(x, x[0]), f.cat([x, x], 1), f.mul_scalar(x, 2), f.matmul(x, x.t())
torch.amp.GradScaler("cpu", enabled=False).scale(x), torch.conv1d(x, torch.rand(4, 2, 1)), torch.layer_norm(x, [3])
"""

SUBCLASSES = [
    """
class Padded(nn.Conv2d):
    def __init__(self, inputs, outputs, kernel):
        super().__init__(inputs, outputs, kernel, bias=False)
    def reset_parameters(self):
        self.gain = nn.Parameter(torch.ones(self.out_channels, 1, 1))
    def _conv_forward(self, x, weight, bias):
        return super()._conv_forward(F.pad(x, [self.kernel_size[0] // 2] * 4), weight, bias) * self.gain
Padded(3, 4, 5)(torch.rand(3, 8, 8))""",
    """
class Wrapper(nn.Module):
    def __init__(self, inner):
        super().__init__()
        self.inner = inner
    def __getattr__(self, name):
        try:
            return super().__getattr__(name)
        except AttributeError:
            return getattr(self.inner, name)
Wrapper(Net()).scale""",
    """
class AnyRank(nn.modules.batchnorm._BatchNorm):
    def _check_input_dim(self, x):
        pass
AnyRank(3)(torch.rand(2, 3, 1, 1, 1, 1))""",
    """
class Block(nn.Sequential):
    def __init__(self, width):
        super().__init__(nn.Linear(3, width), nn.ReLU())
        self.width = width
    def forward(self, x):
        return super().forward(x).t()
Block(4)(x)""",
    """
class Cut(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x, count):
        ctx.save_for_backward(x)
        return x[:, :count]
class Later(torch.autograd.Function):
    @staticmethod
    def forward(x):
        return x.t()
    @staticmethod
    def setup_context(ctx, inputs, output):
        pass
Cut.apply(x, 2), Later.apply(x)""",
    """
class Stream(data.IterableDataset):
    def __iter__(self):
        for _ in range(9):
            yield torch.rand(3), 1
next(iter(data.DataLoader(Stream(), 4, drop_last=True)))""",
    """
with torch.no_grad(), torch.autocast("cpu", dtype=torch.bfloat16):
    y = nn.Linear(3, 4)(x.bfloat16()).float()
y, nn.Linear(3, 4)(x)""",
]

FAIL = """
Net()(torch.rand(1, 3))
Net()(x.double())
nn.Linear(3, 4).load_state_dict(nn.Linear(3, 5).state_dict())
flex_attention(x, x, x)
Net().half().first(x)
abc()[1:](x)
nn.init.kaiming_normal_(x[0])
nn.Parameter(torch.arange(3))
nn.Embedding(4, 2)(torch.arange(5))
data.TensorDataset(x, x.t())
data.random_split(Samples(), [3, 4])
data.default_collate([x, x.t()])
[Net()(batch) for batch in data.DataLoader(torch.rand(9, 3), 4)]
rnn.pack_padded_sequence(torch.rand(2, 6, 3), [5, 4])
nn.GRU(3, 4)(x, (torch.rand(1, 4), torch.rand(1, 4)))
torch.vmap(torch.mul)(x, x.t())
torch.func.grad(torch.sin)(x)
torch.jit.trace(abc(), x.t())
"""


@pytest.mark.parametrize("source", [*RUN.strip().splitlines(), *SUBCLASSES])
def test_a_correct_program_is_known(source):
    outcome = compare(HEADER, [source])
    assert outcome.known, outcome


@pytest.mark.parametrize("source", FAIL.strip().splitlines())
def test_a_faulty_program_is_reported(source):
    outcome = compare(HEADER, [source])
    assert outcome.caught, outcome


UNSEEN = f"{HEADER}\nunseen = torch.load('unseen.pt')\ncount = int(unseen)\n"
FOREIGN = "class Foreign(unseen):\n    def __init__(self): self.norm = nn.BatchNorm1d(3)\n"


@pytest.mark.parametrize(
    ("statements", "expression", "expected"),
    [
        ("m = nn.Sequential(unseen, nn.Linear(4, 5))", "m(x)", "float32[..., 5]"),
        ("m = nn.Sequential(*[nn.Linear(3, 3) for _ in range(count)])", "m(x)", "float32[2, 3]"),
        ("m = nn.Sequential(*[nn.Linear(3, 4) for _ in range(count)])", "m(x)", "float32[2, ?]"),
        ("m = nn.Sequential()\nfor _ in range(count): m.append(nn.Linear(3, 3))", "m(x)", "float32[2, 3]"),
        ("m = nn.ModuleList()\nfor _ in range(count): m.append(nn.Linear(3, 4))", "m[0](x)", "float32[2, 4]"),
        ("m = nn.Sequential(nn.Linear(3, 4))\nif count: m.append(nn.ReLU())", "m(x)", "float32[2, 4]"),
        ("m = nn.Sequential(nn.Linear(3, 4))\nif count: m.append(nn.Linear(4, 5))", "m(x)", "float32[2, ?]"),
        ("m = nn.ModuleDict(); m[str(unseen)] = nn.Linear(3, 4)", "m[str(unseen)](x)", "float32[2, 4]"),
        ("m = Net()\nm.body = nn.Linear(4, 5) if count else nn.Identity()", "m.double()(x.double())", "float64[2, ?]"),
        ("m = Net().apply(unseen).to(unseen)", "m(x)", "float32[2, 5]"),
        ("m = nn.TransformerEncoder(nn.TransformerEncoderLayer(3, 1), count)", "m(x)", "float32[2, 3]"),
        ("q = torch.rand(1, 2, 3, 4)", "flex_attention(q, q, q[..., :2])", "float32[1, 2, 3, 2]"),
        (FOREIGN + "m = nn.Sequential(); m.inner = Foreign(); m.eval()", "m.inner.norm(x[:1])", "float32[1, 3]"),
        ("m = nn.LSTM(3, 4, count)", "m(x)[0]", "float32[2, 4]"),
        ("with torch.autocast('cuda'): y = Net().first(x.half())", "y", "?[2, 4]"),
        ("for y in data.DataLoader(torch.rand(count, 3), 4): pass", "y", "float32[batch, 3]"),
        ("loader = data.DataLoader(torch.rand(count, 3), 4)", "next(iter(loader))", "float32[batch, 3]"),
        ("loader = data.DataLoader(torch.rand(count, 3), 4, drop_last=True)", "next(iter(loader))", "float32[4, 3]"),
        ("y = next(iter(data.DataLoader(torch.rand(count, 3), 4)))", "y.view(9)", "float32[9]"),
    ],
)
def test_what_is_known_in_part(statements, expression, expected):
    (value,), report = analysed(UNSEEN + statements, expression)
    assert (repr(value), report.findings, report.unfinished) == (expected, [], [])


def test_a_child_that_is_not_known_leaves_the_count_of_parameters_unknown():
    (value,), _ = analysed(UNSEEN + "m = Net(); m.more = unseen", "len(list(m.parameters()))")
    assert not isinstance(value, int)


@pytest.mark.parametrize("loss", ["nn.MSELoss()", "F.l1_loss", "F.smooth_l1_loss", "nn.HuberLoss()"])
def test_a_column_against_a_row_is_suspect(loss):
    outcome = compare(HEADER, [f"{loss}(x[:, :1], x[:, 0])", f"{loss}(x[:, :1], x[:, 1:2])"])
    assert outcome.warned == [(f"{loss}(x[:, :1], x[:, 0])", "tensor-broadcast")]
