import textwrap

import pytest

from tests.support import ROOT, need
from tftypes.cli import main


@pytest.fixture
def annotate(tmp_path, monkeypatch, capfdbinary):
    """Write some files, and run the command there. Gives its exit code, its diff and its messages."""
    need("libcst")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(ROOT))

    def run(*words, pyright=False, **files):
        for name, text in files.items():
            content = text if isinstance(text, bytes) else textwrap.dedent(text).encode()
            (tmp_path / f"{name}.py").write_bytes(content)
        status = main(["annotate", *([] if pyright else ["--no-pyright"]), *words])
        printed = capfdbinary.readouterr()
        return status, printed.out, printed.err.decode()

    return run
