"""A training step of a small torch model, whose file is recorded as under `tftypes annotate --run`, beside the same
step unrecorded. The narrower the model, the more of a step is Python, and so the more the recorder shows.
"""

from collections.abc import Callable
from importlib.machinery import SourceFileLoader
from pathlib import Path
from typing import Any

import torch

from benchmarks.harness import best_seconds, print_table
from tftypes._files.scratch import temporary_folder
from tftypes._instrument import recording

MODEL = """
import torch
from torch import nn

def attend(q, k, v):
    return (q @ k.transpose(-1, -2) / q.shape[-1] ** 0.5).softmax(-1) @ v

class Block(nn.Module):
    def __init__(self, width):
        super().__init__()
        self.norm, self.qkv, self.out = nn.LayerNorm(width), nn.Linear(width, 3 * width), nn.Linear(width, width)

    def forward(self, x):
        return x + self.out(attend(*self.qkv(self.norm(x)).chunk(3, -1)))

def trainer(width):
    model, x = nn.Sequential(*[Block(width) for _ in range(4)]), torch.randn(8, 16, width)
    optimizer = torch.optim.SGD(model.parameters(), 0.0)

    def step():
        optimizer.zero_grad()
        model(x).square().mean().backward()
        optimizer.step()

    return step
"""


def trainer(loader: SourceFileLoader) -> Callable[[int], Callable[[], None]]:
    names: dict[str, Any] = {}
    exec(loader.get_code("model") or "", names)
    made: Callable[[int], Callable[[], None]] = names["trainer"]
    return made


def main() -> None:
    torch.set_num_threads(1)
    rows = []
    with temporary_folder("benchmark") as folder:
        path = str(folder / "model.py")
        Path(path).write_text(MODEL)
        recording.prepare(folder, [path])
        recording.start(str(folder))
        loaders = {"plain": SourceFileLoader("model", path), "recorded": recording.RecordingLoader("model", path)}
        for width in 8, 128:
            best = best_seconds({name: trainer(loader)(width) for name, loader in loaders.items()}, 1, rounds=150)
            times = [f"{seconds * 1e3:.2f} ms" for seconds in best.values()]
            rows.append([width, *times, f"{best['recorded'] / best['plain']:.2f}"])
        if not any(folder.glob(recording.LOGS)):
            raise SystemExit("nothing was recorded")
    print_table(["Width", "Plain", "Recorded", "Ratio"], rows)


if __name__ == "__main__":
    main()
