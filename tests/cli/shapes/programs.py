"""Small programs with one finding each, on their last line."""

GOOD = "import torch\nx = torch.zeros(2, 3)\n"
ERROR = GOOD + "y = x @ x\n"
WARNING = "import torch\nx = torch.zeros(8, 1)\ny = x - torch.zeros(8)\n"

MODEL = """\
from torch import nn


class Net(nn.Module):
    def __init__(self, classes):
        super().__init__()
        self.features = nn.Sequential(nn.Conv2d(3, 8, 3), nn.Flatten())
        self.head = nn.Linear(8 * 6 * 6, classes)

    def forward(self, x):
        x = self.features(x)
        return self.head(x)
"""
