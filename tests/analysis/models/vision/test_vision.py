"""torchvision's transforms and datasets, which also run for real."""

import pickle
import random
import struct

import pytest

from tests.analysis.corpus.vision import allow_torchvision
from tests.analysis.oracle import analysed, compare
from tests.support import need

need("torch")
need("PIL")
allow_torchvision()
torchvision = need("torchvision")

HEADER = """
import numpy as np
import PIL.Image
import torch
from torch import nn
from torch.utils.data import DataLoader
import torchvision
from torchvision import datasets, transforms as T
from torchvision.transforms import functional as F, v2, InterpolationMode
from torchvision.transforms.v2 import functional as F2

def image(*size):
    return datasets.FakeData(1, size)[0][0]

def seen(x):
    return x if isinstance(x, torch.Tensor) else F.to_tensor(x)
"""
TRANSFORMS = """Resize(7); Resize((5, 9)); Resize([8], max_size=9); Resize(6, InterpolationMode.NEAREST); CenterCrop(30)
    CenterCrop((4, 6)); RandomCrop(8, padding=2); RandomResizedCrop(6); Pad(2); Pad((1, 3)); Pad([1, 2, 3, 5])
    Grayscale(); Grayscale(3); RandomHorizontalFlip(); ColorJitter(0.1, 0.1); RandomRotation(10); RandomAffine(5)
    GaussianBlur(3); RandomGrayscale(1.0); RandAugment(); Lambda(lambda x: x); RandomApply([T.RandomInvert()])
    RandomChoice([T.CenterCrop(4), T.Resize((4, 4))]); Compose([T.Pad(1), T.Resize(5)])"""
FUNCTIONS = """resize(x, 7); resize(x, size=[5, 9]); center_crop(x, [3]); crop(x, 1, 2, 3, 4); pad(x, [1, 2]); hflip(x)
    resized_crop(x, 0, 0, 4, 4, [6, 7]); rotate(x, 30); rgb_to_grayscale(x, 3); five_crop(x, [2, 3])[4]"""


def each(text):
    return [call.strip() for call in text.replace("\n", ";").split(";")]


def drawn_inputs(draw):
    size = draw.choice([1, 3]), draw.randint(9, 20), draw.randint(9, 20)
    return f"image{size}", f"torch.zeros({draw.choice([size, (2, *size)])}, dtype=torch.uint8)"


def check(lines, faulty=0):
    outcome = compare(HEADER, lines)
    assert outcome.wrong == outcome.missed == outcome.unknown == []
    assert len(outcome.caught) == faulty


@pytest.mark.parametrize(("classes", "functions"), [("T", "F"), ("v2", "F2")])
def test_transforms_on_images_and_tensors(classes, functions):
    draw = random.Random(classes)
    calls = [f"{classes}.{one}(x)" for one in each(TRANSFORMS)] + [f"{functions}.{one}" for one in each(FUNCTIONS)]
    check([f"x = {x}; seen({call})" for call in calls for x in drawn_inputs(draw)])


def test_conversions():
    check(
        [
            "T.ToTensor()(np.zeros((4, 5, 3), np.uint8)), T.ToTensor()(np.zeros((4, 5)))",
            "[seen(image(3, 4, 5).convert(mode)) for mode in ('1', 'L', 'I', 'F', 'RGBA')]",
            "x = image(3, 4, 5).resize((7, 2)); x.size, x.mode, T.PILToTensor()(x), seen(x.crop((0, 0, 3, 1)))",
            "seen(T.ToPILImage()(torch.rand(1, 4, 5))), seen(F.to_pil_image(np.zeros((4, 5, 3), np.uint8)))",
            "v2.Compose([v2.ToImage(), v2.ToDtype(torch.float16, scale=True)])(image(3, 4, 5))",
            "v2.Compose([v2.ToImage(), v2.Resize((2, 3))])(image(3, 4, 5), 7)",
            "v2.CenterCrop(2)({'image': torch.rand(3, 4, 5), 'label': 1})['image']",
            "nn.Sequential(T.CenterCrop(2), T.ConvertImageDtype(torch.float64))(torch.rand(3, 4, 5))",
            "v2.Normalize([0.5] * 3, [0.5] * 3)(torch.rand(1, 4, 5)), T.Normalize(0.5, (0.5,))(torch.rand(3, 4, 5))",
            "T._presets.ImageClassification(crop_size=6, resize_size=8)(image(3, 9, 9))",
            "InterpolationMode('bicubic') is T.InterpolationMode.BICUBIC, F.get_image_size(image(3, 4, 5))",
        ]
    )


def test_faults_are_caught():
    lines = [
        "T.Normalize([0.5] * 3, [0.5] * 3)(torch.rand(1, 4, 5))",
        "v2.Normalize([0.5] * 3, [0.5] * 3)(torch.rand(4, 4, 5))",
        "T.Normalize([0.5], [0.5])(T.PILToTensor()(image(1, 4, 5)))",
        "F.normalize(torch.rand(4, 5), [0.5], [0.5])",
        "T.RandomCrop(32, padding=1)(image(1, 28, 28))",
    ]
    check(lines, faulty=len(lines))


def test_what_is_not_modelled_is_never_wrong():
    boxes = "torchvision.tv_tensors.BoundingBoxes(torch.rand(2, 4), format='XYXY', canvas_size=(9, 9))"
    mask = "torchvision.tv_tensors.Mask(torch.zeros(1, 4, 4, dtype=torch.uint8))"
    outcome = compare(
        HEADER,
        [
            f"v2.Resize((5, 5))(torch.rand(3, 9, 9), {boxes})",
            f"v2.ToDtype(torch.float32)({mask})",
            "T.RandomOrder([T.Pad(1)])(torch.rand(3, 4, 4))",
            "seen(T.RandomApply([T.Pad(1)])(image(3, 4, 4)))",
            "seen(T.RandomRotation((40, 50), expand=True)(image(3, 8, 8)))",
            "x = image(3, 9, 9); seen(F.crop(x, *T.RandomCrop.get_params(x, (4, 4))))",
            "x = image(3, 9, 9); x.thumbnail((3, 3)); seen(x.rotate(3)), seen(x), np.array(x)",
            "torch.rand(1 if isinstance(image(3, 4, 4), PIL.Image.Image) else 2)",
            "datasets.MNIST.mirrors, datasets.MNIST.classes, datasets.CIFAR10.meta, T.ColorJitter(0.1).brightness",
            "[x for x, _ in datasets.FakeData(3, (1, 4, 4), transform=T.ToTensor())]",
        ],
    )
    assert outcome.wrong == outcome.missed == outcome.caught == []


def test_an_unknown_input_gives_what_it_can():
    ours, _ = analysed(HEADER, "T.Compose([T.Resize((64, 64)), T.ToTensor()])(PIL.Image.open('a.png'))")
    assert repr(ours[-1]) == "float32[?, 64, 64]"


@pytest.fixture
def root(tmp_path, monkeypatch):
    """Six samples of each dataset, in its own format."""
    numpy, raw, batches = need("numpy"), tmp_path / "MNIST" / "raw", tmp_path / "cifar-10-batches-py"
    for folder in (raw, batches, tmp_path / "photos" / "cats"):
        folder.mkdir(parents=True)
    for part in ("train", "t10k"):
        (raw / f"{part}-images-idx3-ubyte").write_bytes(struct.pack(">4i", 0x803, 6, 28, 28) + bytes(6 * 28 * 28))
        (raw / f"{part}-labels-idx1-ubyte").write_bytes(struct.pack(">2i", 0x801, 6) + bytes(6))
    (batches / "test_batch").write_bytes(pickle.dumps({"data": numpy.zeros((6, 3072), "uint8"), "labels": [0] * 6}))
    (batches / "batches.meta").write_bytes(pickle.dumps({"label_names": list("abcdefghij")}))
    monkeypatch.setattr(torchvision.datasets.cifar, "check_integrity", lambda *_: True)
    need("PIL.Image").new("L", (9, 7)).save(tmp_path / "photos" / "cats" / "one.png")
    return str(tmp_path)


def test_datasets(root):
    mnist, cifar = (
        f"datasets.MNIST({root!r}, transform=T.ToTensor())",
        f"datasets.CIFAR10({root!r}, False, T.ToTensor())",
    )
    check(
        [
            "d = datasets.FakeData(5, (3, 4, 6), transform=T.ToTensor()); len(d), list(DataLoader(d, 3))",
            f"d = {mnist}; next(iter(DataLoader(d, 4))), d.data[:2], d.targets[:2], len(d.classes)",
            f"d = {cifar}; next(iter(DataLoader(d, 4))), d.data[:2], len(d.classes)",
            f"d = {mnist}; d.data = d.data[:3, :10]; len(d), d[0][0]",
            f"d = {cifar}; d.targets = torch.zeros(6, 2); d.transform = T.PILToTensor(); d[1]",
            f"d = {mnist}; d.target_transform = lambda y: torch.eye(10)[y]; d[0]",
            "class Pairs(datasets.CIFAR10):\n    def __getitem__(self, i):\n"
            "        return torch.stack([super().__getitem__(i)[0], torch.tensor(self.data[i]).permute(2, 0, 1)])\n"
            f"next(iter(DataLoader(Pairs({root!r}, False, T.PILToTensor()), 2)))",
            f"datasets.ImageFolder({root!r} + '/photos', T.Compose([T.Resize((4, 5)), T.ToTensor()]))[0][0]",
        ]
    )


SCRIPT = """
import torch, torch.nn as nn, torch.nn.functional as F
from torchvision import datasets, transforms

model = nn.Sequential(nn.Conv2d(1, 32, 3), nn.Conv2d(32, 64, 3), nn.MaxPool2d(2), nn.Flatten(), nn.Linear({}, 10))
transform = transforms.Compose([transforms.ToTensor(), transforms.Normalize((0.1307,), (0.3081,))])
loader = torch.utils.data.DataLoader(datasets.MNIST("data", train=True, transform=transform), batch_size=64)
for step, (data, target) in enumerate(loader):
    F.nll_loss(F.log_softmax(model(data), dim=1), target).backward()
"""


def test_a_training_script():
    assert analysed(SCRIPT.format(9216))[1].findings == []
    (finding,) = analysed(SCRIPT.format(9126))[1].findings
    assert "9126" in finding.message and "float32[64, 9216]" in finding.message
