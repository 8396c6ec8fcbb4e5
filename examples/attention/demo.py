"""Plant a shape bug in attention.py, see both checks find it, and run the mended code. `make demo` runs this."""

import subprocess
import sys
import tempfile
from pathlib import Path

RIGHT, WRONG = "blend(weigh(q, k), v)", "blend(weigh(k, q), v)"


def step(title: str, folder: str, command: list[str], expected_status: int, expected_text: str) -> None:
    print(f"\n== {title}\n$ python {' '.join(command)}")
    done = subprocess.run([sys.executable, *command], cwd=folder, capture_output=True, text=True)
    shown = done.stdout + "".join(done.stderr.splitlines(keepends=True)[-1:])
    print(shown, end="")
    if done.returncode != expected_status or expected_text not in shown:
        sys.exit(f"The demo went wrong: that should have shown {expected_text!r}.\n{done.stderr}")


def main() -> None:
    source = Path(__file__).with_name("attention.py").read_text()
    check, run = ["-m", "tftypes", "check", "attention.py"], ["attention.py"]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "attention.py").write_text(source.replace(RIGHT, WRONG))
        print(f"attention.py has a bug: it calls {WRONG}, with queries and keys swapped.")
        step("The type checker finds it without running anything", folder, check, 1, '"weigh"')
        step("@checked stops it at run time", folder, run, 1, "MismatchError: blend()")
        Path(folder, "attention.py").write_text(source)
        step(f"Mended to {RIGHT}, it passes the checker", folder, check, 0, "no issues")
        step("And it runs", folder, run, 0, "(3, 4)")


if __name__ == "__main__":
    main()
