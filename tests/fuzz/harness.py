"""Runs one fuzz target under atheris: `python -m tests.fuzz.harness TARGET FOLDER [libFuzzer's flags]`.

A target is a module in `targets/`, with `seeds()`, which gives valid inputs as bytes, and `run(data, folder)`. It may
list `WORDS` for the fuzzer to insert. Any exception but tftypes' own, a hang or a huge allocation is a finding: it is
written to FOLDER, and once mended is kept in `findings/TARGET/`, from where every later run replays it.
"""

import importlib
import os
import resource
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

MAX_MEMORY_BYTES = 2**30
MAX_SECONDS = 20  # For one input.

FINDINGS = Path(__file__).parent / "findings"
TARGETS = sorted(path.stem for path in (Path(__file__).parent / "targets").glob("[a-z]*.py"))


@contextmanager
def refusal():
    """Let the block end in one of our errors, unless that only dresses up running out of memory."""
    from tftypes import Error  # Not sooner, or it would escape instrumentation.

    try:
        yield
    except Error as error:
        cause = error
        while cause := cause.__context__:
            if isinstance(cause, MemoryError):
                raise cause from None
        assert str(error)


def fuzz(module, folder, flags):
    import atheris

    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # Each thread's buffers would count against the cap.
    resource.setrlimit(resource.RLIMIT_DATA, (MAX_MEMORY_BYTES, MAX_MEMORY_BYTES))
    corpus = folder / "corpus"
    corpus.mkdir(parents=True, exist_ok=True)
    # The whole run is inside, since tftypes imports much of itself on first use.
    with atheris.instrument_imports(include=["tftypes"]), tempfile.TemporaryDirectory(dir=folder) as scratch:
        target = importlib.import_module(module)

        def run(data):
            with refusal():
                target.run(data, Path(scratch))

        for number, seed in enumerate(target.seeds()):
            target.run(seed, Path(scratch))  # A seed that is refused would lead the fuzzer nowhere.
            (corpus / f"seed-{number}").write_bytes(seed)
        for finding in sorted(FINDINGS.glob(f"{module.rpartition('.')[2]}/*")):
            (corpus / finding.name).write_bytes(finding.read_bytes())
        words = ["".join(f"\\x{byte:02x}" for byte in word) for word in getattr(target, "WORDS", ())]
        (folder / "words").write_text("".join(f'"{word}"\n' for word in words))
        options = [
            f"-timeout={MAX_SECONDS}",
            "-rss_limit_mb=0",  # libFuzzer's own measure would include the parent's memory.
            "-print_final_stats=1",
            f"-artifact_prefix={folder}/",
            *([f"-dict={folder}/words"] if words else []),
        ]
        replayed = [flag for flag in flags if not flag.startswith("-")]
        atheris.Setup([module, *options, *flags, *([] if replayed else [str(corpus)])], run)
        atheris.Fuzz()


if __name__ == "__main__":
    fuzz(f"tests.fuzz.targets.{sys.argv[1]}", Path(sys.argv[2]).absolute(), sys.argv[3:])
