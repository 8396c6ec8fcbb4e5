"""Arguments of the wrong kind, and windows at unknown places."""

from tests.analysis.oracle import analysed, compare
from tests.support import need

need("torch")

HEADER = """
import numpy as np
import torch
import torch.nn as nn
import torch.nn.functional as F
from torch.utils.data import DataLoader, Dataset
x, a, data = torch.rand(2, 8), np.ones((2, 8), np.float32), torch.arange(1000)
starts, yes = torch.randint(900, (4,)), torch.rand(1).item() < 2
class Ragged(Dataset):
    def __len__(self): return 8
    def __getitem__(self, i): return torch.ones(i + 1), i
"""


def test_what_torch_refuses_is_reported():
    lines = [
        *("x.view(2, 2, 8 / 2)", "x.reshape((4.0, -1))", "torch.zeros(8 / 2)", "torch.full((2.0,), 1)"),
        *("x.new_ones(2, 4.0)", "x.expand(3.0, 2, 8)", "x.repeat(1, 2.0)", "nn.Linear(64 / 2, 3)"),
        *("nn.Conv2d(3, 8 / 2, 1)", "nn.Embedding(4, 2.0)", "nn.BatchNorm1d(2.0)", "nn.GRU(4, 2.0)"),
        *("nn.Linear(8, 2)(a)", "nn.ReLU()(a * 2)", "torch.sum(x.numpy())", "torch.cat([x, a])", "F.mse_loss(x, a)"),
        *("nn.LSTM(8, 2)(a)", "nn.Dropout()([x])", "torch.exp([1.0])", "torch.stack([[1], [2]])"),
        "nn.Sequential(nn.LSTM(8, 4), nn.Linear(4, 2))(x)",
        "[batch for batch in DataLoader(Ragged(), batch_size=4)]",
    ]
    outcome = compare(HEADER, lines)
    assert outcome.wrong == outcome.missed == []
    assert len(outcome.caught) == len(lines)


def test_what_only_looks_so_is_left_alone():
    lines = [
        *(f"F.relu({array}).shape[5:]" for array in ("np.exp(x)", "np.squeeze(x)", "x * a", "np.exp(x) + 1")),
        *("nn.Identity()((x, x))", "torch.as_tensor(a)", "torch.add(np.float32(2), x).shape", "torch.full((2,), 2.0)"),
        *(
            "nn.BatchNorm1d(2.0, affine=False, track_running_stats=False)(x)",
            "torch.dequantize([torch.quantize_per_tensor(x, 1.0, 0, torch.quint8)])[0]",
        ),
        "y = a if yes else x; nn.Linear(8, 2)(torch.from_numpy(y) if yes else y).shape[5:]",
        "y = (x, x) if yes else x; F.relu(y[0] if yes else y).shape[5:]",
        "[batch for batch in DataLoader(Ragged())]",
        "[batch for batch in DataLoader(Ragged(), batch_size=4, collate_fn=list)]",
    ]
    outcome = compare(HEADER, lines)
    assert outcome.wrong == outcome.missed == outcome.caught == []


def test_a_window_at_an_unknown_place_has_its_length():
    lines = [
        "torch.stack([data[i : i + 20] for i in starts])",
        "torch.stack([data[1 + i : i + 21 - 1] for i in starts])",
        "i = starts[0].item(); data[i : i + 20]",
        "i = starts[0].item(); data.numpy()[i + 1 : i + 21]",
    ]
    assert len(compare(HEADER, lines).known) == len(lines)


def test_other_windows_do_not():
    lines = [
        "data[starts[0] : starts[1] + 20]",
        "i = starts[0]; j = i + 20; j += 1; data[i:j]",
        "i = starts[0]; j = i + 20; i += 1; data[i:j]",
        "i = starts[0]; j = i + 20 if not yes else i + 30; data[i:j]",
        "i = starts[0]; j = i + 20 if yes else i + 30; data[i:j]",
        "i = starts[0]; data[i : i + 2000]",
        "i = starts[0]; data[i : i + 20 : 2]",
        "i = starts[0]; data[i : i - 2]",
        "a, b = eval('0, 500'); data[a : b + 20]",
        "ends = data[data % 100 == 0].tolist(); data[ends[0] : ends[1]]",
        "ends = list(data[data % 100 == 0]); data[ends[0] : ends[1] + 1]",
        "ends = data[data % 100 == 0].tolist(); data[ends[0] : ends[1] + 20]",
        "a, b = data[data % 500 == 0].tolist(); data[a : b + 20]",
        "ends = list(data[data % 100 == 0]); data[ends[0] : ends[1] + 20]",
    ]
    outcome = compare(HEADER, lines)
    assert outcome.wrong == outcome.missed == outcome.caught == []


def test_a_dataset_of_unknown_length_fills_a_batch_only_if_the_last_is_dropped():
    header = f"""{HEADER}
class Some(Dataset):
    def __len__(self): return 100 + int(starts[0]) % 2
    def __getitem__(self, i): return torch.zeros(20, 1)
"""
    loop = "for b in DataLoader(Some(), batch_size=64, drop_last=True): nn.GRU(1, 3{})(b, torch.zeros(1, len(b), 3))\nx"
    whole = "for b in DataLoader(Some(), batch_size=4096): b[:100].view(100, 20)\nx"
    outcome = compare(header, [loop.format(""), loop.format(", batch_first=True"), whole])
    assert (len(outcome.caught), len(outcome.known)) == (1, 2)


def test_a_loader_survives_an_unknown_callee():
    made = "loader = DataLoader(torch.utils.data.TensorDataset(x), 2); import absent; absent.show(loader)"
    assert str(analysed(HEADER + made, "next(iter(loader))[0]")[0][-1]) == "float32[2, 8]"


def test_one_feature_is_singular():
    assert "LSTM takes 1 feature, but" in analysed(HEADER, "nn.LSTM(1, 2)(x)")[1].findings[0].message


def test_a_member_may_have_an_unknown_name():
    assert analysed(HEADER, "nn.Linear(2, 2).__getattr__(input())")[1].unfinished == []
