"""`make bench`: run the named benchmarks, each in a process of its own, and rewrite the page of figures."""

import ast
import os
import platform
import re
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

from matplotlib import rc_context
from matplotlib.figure import Figure

HERE = Path(__file__).parent
PAGE = HERE.parent / "docs/reference/figures.md"
TITLES = {
    "shapes": "Finding shape bugs",
    "server": "The language server",
    "annotate": "Recording a run",
    "checking": "Run-time checking",
    "conversion": "Conversion",
    "specs": "Specs",
    "plugin": "The mypy plugin",
    "sharding": "Sharding",
    "checkpoint": "Checkpoints",
    "savedmodel": "SavedModels",
    "formats": "Other model files",
    "gate": "Comparing two models",
    "pipeline": "Pipelines",
    "lite": "TFLite conversion",
    "scale": "Ten times the usual size",
}
PACKAGES = ("numpy", "tensorflow", "torch", "jax", "jaxtyping", "beartype", "mypy")


def introduction() -> str:
    processor = (
        re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text()) if sys.platform == "linux" else None
    )
    machine = f"{os.cpu_count()} cores of {processor[1] if processor else platform.machine()}, no GPU"
    versions = ", ".join(f"{name} {version(name).partition('+')[0]}" for name in PACKAGES)
    return (
        "# Figures\n\n"
        "`make bench` measures these and rewrites this page. Each ratio comes from one run beside its peer; trust the\n"
        f"ratios more than the times. Machine: {machine}.\nPython {platform.python_version()}, {versions}.\n\n"
        "![The cost of checking one call, in each framework](overhead.svg)\n"
    )


def measure(name: str) -> str:
    """A benchmark's section: its docstring gives the method, and what it prints is the tables."""
    method = ast.get_docstring(ast.parse((HERE / f"{name}.py").read_text()))
    done = subprocess.run([sys.executable, "-m", f"benchmarks.{name}"], stdout=subprocess.PIPE, text=True, check=True)
    print(done.stdout)
    return f"{method}\n\n{done.stdout.strip()}\n"


def draw_chart(checking: str) -> None:
    rows = re.findall(r"\| ([\w ]+), plain \| ([\d.]+) µs \| ([\d.]+) µs", checking)
    figure = Figure(figsize=(7, 2.8), layout="tight")
    axes = figure.subplots()
    for offset, column, label, colour in ((-0.2, 1, "tftypes", "#1b7837"), (0.2, 2, "jaxtyping + beartype", "#999999")):
        positions = [position + offset for position in range(len(rows))]
        bars = axes.barh(positions, [float(row[column]) for row in rows], 0.38, label=label, color=colour)
        axes.bar_label(bars, padding=3)
    axes.set_yticks(range(len(rows)), [row[0] for row in rows])
    axes.invert_yaxis()
    axes.set_xlabel("µs added to a call with three tensors and a result")
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False, loc="upper right")
    axes.margins(x=0.3)
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "tftypes"}):
        figure.savefig(PAGE.with_name("overhead.svg"), metadata={"Date": None})


def replace_section(title: str, text: str) -> None:
    _, *parts = re.split(r"^## (.*)\n\n", PAGE.read_text() if PAGE.exists() else "", flags=re.MULTILINE)
    sections = dict(zip(parts[::2], parts[1::2], strict=True)) | {title: text}
    kept = [f"## {title}\n\n{sections[title].strip()}\n" for title in TITLES.values() if title in sections]
    PAGE.write_text("\n".join([introduction(), *kept]))


def main(names: list[str]) -> None:
    for name in names or TITLES:
        section = measure(name)
        replace_section(TITLES[name], section)
        if name == "checking":
            draw_chart(section)


if __name__ == "__main__":
    main(sys.argv[1:])
