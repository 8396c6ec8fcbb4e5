"""`shapes --weights` gives the verdict of torch's own `load_state_dict`."""

import re
import runpy

import pytest

from tests.analysis.corpus.vision import allow_torchvision
from tests.support import need

SOURCE = """
import torch
from torch import nn

class Net(nn.Module):
    def __init__(self, classes, depth=2, bias=True, tied=False, norm=nn.BatchNorm1d, wrap=lambda layer: layer):
        super().__init__()
        self.scale = nn.Parameter(torch.ones(classes))
        self.register_buffer("steps", torch.zeros(()))
        self.register_buffer("cache", torch.zeros(3), persistent=False)
        self.body = nn.Sequential(*[nn.Linear(8, 8, bias=bias) for _ in range(depth)])
        self.norm = norm(8)
        self.rnn = nn.GRU(8, 8, depth, bidirectional=bias)
        self.attention = nn.MultiheadAttention(8, 2, bias=bias)
        self.head = wrap(nn.Linear(8, classes))
        self.skip = None
        if tied:
            self.twin = self.head

    def forward(self, x):
        return self.head(self.body(x))

class Adapting(Net):
    def _load_from_state_dict(self, *arguments):
        pass

def with_stranger():
    import not_installed
    net = Net(11)
    net.extra = not_installed.Block()
    return net
"""
CALLS = [
    "Net(10)",
    "Net(11)",
    "Net(10, depth=3)",
    "Net(10, depth=1, bias=False)",
    "Net(10, tied=True)",
    "Net(10, norm=nn.LayerNorm)",
    "Net(10, norm=lambda n: nn.InstanceNorm1d(n, track_running_stats=True))",
    "Net(10, wrap=nn.utils.spectral_norm)",
    "Net(10, wrap=nn.utils.parametrizations.weight_norm)",
    "Net(10, wrap=lambda layer: nn.LazyLinear(10))",
    "nn.DataParallel(Net(10))",
]
OURS = {"missing": "the file lacks '(.*?)'", "unexpected": "the file has '(.*?)'", "misshapen": "'([^']*)' is .* but"}


def torchs_verdict(model, file):
    try:
        model.load_state_dict(need("safetensors.torch").load_file(file))
    except RuntimeError as error:
        lines = {kind: "".join(re.findall(rf"{kind} key\(s\).*", str(error))) for kind in ("Missing", "Unexpected")}
        named = {(kind.lower(), name) for kind, line in lines.items() for name in re.findall('"(.*?)"', line)}
        return named | {("misshapen", name) for name in re.findall("size mismatch for (.*?):", str(error))}
    return set()


def our_verdict(done):
    assert done.json["unfinished"] == []
    errors = [one["message"] for one in done.json["findings"] if one["severity"] == "error"]
    found = {(kind, match[1]) for text in errors for kind, words in OURS.items() if (match := re.match(words, text))}
    assert len(found) == len(errors) and done.status == bool(errors)
    return found


@pytest.fixture(scope="module")
def project(tmp_path_factory, torch):
    folder = tmp_path_factory.mktemp("project")
    (folder / "model.py").write_text(SOURCE)
    names = runpy.run_path(str(folder / "model.py"))
    state = names["Net"](10).state_dict() | {"steps": torch.zeros(1)}
    del state["norm.num_batches_tracked"]  # As in files from before it existed.
    need("safetensors.torch").save_file(state, folder / "net.safetensors")
    return folder, names


@pytest.fixture
def check(run, project):
    return lambda call, *flags: run(
        "shapes", project[0] / "model.py", "--call", call, "--weights", project[0] / "net.safetensors", *flags
    )


@pytest.mark.parametrize("call", CALLS)
def test_the_verdict_is_torchs(check, project, call):
    expected = torchs_verdict(eval(call, project[1]), project[0] / "net.safetensors")
    assert our_verdict(check(call, "--json")) == expected
    assert bool(expected) == (call != "Net(10)" and "Lazy" not in call)


def test_a_compiled_model_has_a_prefix(run, check, project, torch):
    folder, names = project
    need("safetensors.torch").save_file(torch.compile(names["Net"](10)).state_dict(), folder / "compiled.safetensors")
    call = ["--call", "torch.compile(Net(10))", "--weights", folder / "compiled.safetensors"]
    assert run("shapes", folder / "model.py", *call).status == 0
    undecided = check("torch.compile(Net(10))")
    assert undecided.status == 2 and "_orig_mod." in undecided.out


def test_each_fault_is_at_the_line_that_built_it(check):
    lines = SOURCE.split("\n")
    found = re.findall(r"model\.py:(\d+):\d+: error: '(\S+)' is", check("Net(11)").out)
    assert [(name, lines[int(line) - 1].split()[0]) for line, name in found] == [
        ("scale", "self.scale"),
        ("head.weight", "self.head"),
        ("head.bias", "self.head"),
    ]


def test_hints(check):
    assert "adding the prefix 'module.' in the file" in check("nn.DataParallel(Net(10))").out
    assert "it is tied to 'head.weight'" in check("Net(10, tied=True)").out
    done = check("Net(10)(float32[B, 8])")
    assert done.status == 0 and "The weights fit" in done.out and "float32[B, 10]" in done.out


@pytest.mark.parametrize(
    ("call", "status", "words"),
    [
        ("Adapting(11)", 2, "has its own way of loading"),
        ("Net(int(input()))", 2, "'head.bias' is [10] in the file, and known only as"),
        ("Net(10, depth=int(input()))", 2, "of 'body', it is not known which members"),
        ("with_stranger()", 1, "it is not known what is in 'extra'"),
        ("3", 2, "needs --call to make a torch module"),
    ],
)
def test_what_cannot_be_decided_is_said_and_is_no_fault(check, call, status, words):
    done = check(call)
    assert done.status == status and words in done.out + done.err and "The weights fit" not in done.out
    assert done.out.count(": error:") == (3 if status == 1 else 0)


PUBLISHED = {
    "timm/resnet18.a1_in1k": (
        "import timm\nfrom timm.models.resnet import BasicBlock, ResNet",
        "timm.create_model('resnet18')",
        "timm.create_model('resnet18', num_classes=10, in_chans=1)",
        "ResNet(BasicBlock, (2, 1, 3, 2))",
        "timm.create_model('resnet18d')",
    ),
    "distilbert/distilbert-base-uncased": (
        "from transformers import DistilBertConfig as Config, DistilBertForMaskedLM, DistilBertModel",
        "DistilBertForMaskedLM(Config())",
        "DistilBertForMaskedLM(Config(n_layers=5, hidden_dim=64, vocab_size=100))",
        "DistilBertModel(Config(n_layers=1, vocab_size=100))",
    ),
}


@pytest.mark.slow
@pytest.mark.parametrize(("name", "call"), [(name, call) for name, (_, *calls) in PUBLISHED.items() for call in calls])
def test_published_weights(torch, run, tmp_path, name, call):
    allow_torchvision()
    file = need("huggingface_hub").hf_hub_download(name, "model.safetensors")
    (tmp_path / "model.py").write_text(f"{PUBLISHED[name][0]}\n\ndef build():\n    return {call}\n")
    expected = torchs_verdict(runpy.run_path(str(tmp_path / "model.py"))["build"](), file)
    done = run("shapes", tmp_path / "model.py", "--call", "build()", "--weights", file, "--json")
    print(call, len(expected))
    assert our_verdict(done) == expected


def test_the_summary_counts_expressions_only_if_there_are_some(check, run, tmp_path):
    assert check("nn.Linear(8, 10)").out.endswith("errors and 0 warnings in 1 file.\n")
    assert check("Net(10)").out.endswith(" tensor expressions.\n")
    (tmp_path / "plain.py").write_text("count = 1")
    without_weights = run("shapes", tmp_path / "plain.py")
    assert without_weights.out.endswith("in 1 file. No tensor expression was reached.\n")
