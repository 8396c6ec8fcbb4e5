"""Each conversion mode's size and error, and the speed of a dry run beside importing TensorFlow."""

import importlib
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from benchmarks.harness import best_seconds, print_table
from tftypes.lite import convert

models = importlib.import_module("tests.lite.models")


def python(*arguments: object) -> Callable[[], object]:
    return lambda: subprocess.run([sys.executable, *map(str, arguments)], check=True, capture_output=True)


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        sources = models.make_sources(importlib.import_module("tensorflow"), folder)
        command = ("-m", "tftypes", "convert")
        target = f"--output_file={folder / 'model.tflite'}"
        rivals = {
            "import tensorflow": python("-c", "import tensorflow"),
            "tftypes convert --dry-run, frozen graph": python(*command, sources["frozen"], "--dry-run"),
            "tftypes convert --dry-run, SavedModel": python(*command, sources["tf2"], "--dry-run"),
            "tftypes convert, SavedModel": python(*command, sources["tf2"], target),
            "tflite_convert, SavedModel": python(
                "-m", "tensorflow.lite.python.tflite_convert", f"--saved_model_dir={sources['tf2']}", target
            ),
        }
        seconds = best_seconds(rivals, number=1, rounds=3)
        print_table(
            ["Command", "Seconds", "Times as fast as the import"],
            [
                [label, f"{taken:.2f}", f"{seconds['import tensorflow'] / taken:.1f}"]
                for label, taken in seconds.items()
            ],
        )

        convert(sources["frozen"])  # Starts the worker.
        rows = []
        for mode, (model, toco, _) in models.MODES.items():
            started = time.perf_counter()
            results = [convert(source, model, toco, samples=models.SAMPLES) for source in sources.values()]
            each = (time.perf_counter() - started) / len(results)
            error = max(result.max_error or 0 for result in results)
            rows.append([mode, len(results[0].content), f"{error:.1e}", f"{each:.2f}"])
        print_table(["Mode", "Bytes", "Largest error, four kinds of source", "Seconds with a warm worker"], rows)


if __name__ == "__main__":
    main()
