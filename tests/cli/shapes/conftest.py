import os
from types import SimpleNamespace

import pytest

from tftypes.cli import main


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Write files into an empty project, which is the current folder. No environment is active."""
    monkeypatch.chdir(tmp_path)
    for name in ("VIRTUAL_ENV", "CONDA_PREFIX", "PYTHONPATH", "NO_COLOR", "TERM"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)

    def write(files):
        for name, content in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())

    return write


@pytest.fixture
def shapes(write, capsys):
    """Run the command in this process."""

    def shapes(*words):
        try:
            status = main(["shapes", "--jobs=1", *words])
        except SystemExit as stop:
            status = stop.code
        out, err = capsys.readouterr()
        lines = out.splitlines()
        places = [line.partition(": ")[0] for line in lines if ": error: " in line or ": warning: " in line]
        files = sorted({place.rsplit(":", 2)[0] for place in places})
        return SimpleNamespace(status=status, out=out, err=err, lines=lines, places=places, files=files)

    return shapes
