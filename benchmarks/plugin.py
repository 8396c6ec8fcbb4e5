"""mypy's time with the plugin, as a ratio to its time without: the best of two cold and five warm runs."""

import importlib.util
import resource
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.harness import ROOT, print_table

WARM_ROUNDS = 5


def cpu_seconds(folder: Path, side: str) -> float:
    command = [sys.executable, "-m", "mypy", f"--config-file={side}.ini", f"--cache-dir=.{side}", "code"]
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    if done.returncode > 1:
        sys.exit(done.stdout + done.stderr)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def measure(source: Path, edited: str, rounds: int) -> dict[str, dict[str, float]]:
    """The best time of each side, from an empty cache, from a full one, and after one file has changed."""
    times: dict[str, dict[str, float]] = {"cold": {}, "warm": {}, "one file edited": {}}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        shutil.copytree(source, folder / "code", ignore=shutil.ignore_patterns("__pycache__"))
        settings = f"[mypy]\nmypy_path = {ROOT}\ncheck_untyped_defs = True\nfollow_imports = silent\n"
        (folder / "without.ini").write_text(settings)
        (folder / "with.ini").write_text(settings + "plugins = tftypes.mypy\n")
        for state, best in times.items():
            for side in ("without", "with") * (rounds if state == "cold" else WARM_ROUNDS):
                if state == "cold":
                    shutil.rmtree(folder / f".{side}", ignore_errors=True)
                elif state != "warm":
                    with (folder / "code" / edited).open("a") as file:
                        file.write("# edited\n")
                best[side] = min(best.get(side, float("inf")), cpu_seconds(folder, side))
    return times


def main() -> None:
    rounds = int(sys.argv[1]) if sys.argv[1:] else 2
    torch = importlib.util.find_spec("torch")
    if torch is None or torch.origin is None:
        sys.exit("This benchmark checks torch's source, so it needs torch.")
    projects = {
        "the three transformers": (ROOT / "examples" / "transformers", "torch_model.py"),
        "a copy of torch.nn": (Path(torch.origin).parent / "nn", "modules/transformer.py"),
    }
    rows = [
        (name, state, f"{best['without']:.2f}", f"{best['with']:.2f}", f"{best['with'] / best['without']:.2f}")
        for name, (source, edited) in projects.items()
        for state, best in measure(source, edited, rounds).items()
    ]
    print_table(["Code", "Cache", "mypy (CPU s)", "With the plugin", "Ratio"], rows)


if __name__ == "__main__":
    main()
