"""The manual's lines for Neovim in the real one, the VS Code extension's package, and the README's picture."""

import json
import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from editors import picture
from tests.server.editing import MODEL, TRAIN
from tests.support import ROOT, unavailable

SESSION = """
vim.cmd.edit("model.py")
local function hints()
  return vim.tbl_map(function(one) return one.inlay_hint.label end, vim.lsp.inlay_hint.get({ bufnr = 0 }))
end
local seen = {}
assert(vim.wait(60000, function() return #vim.diagnostic.get(0) > 0 end))
seen.error = vim.diagnostic.get(0)[1]
vim.api.nvim_win_set_cursor(0, { seen.error.lnum + 1, seen.error.col })
vim.lsp.buf.code_action({ apply = true, filter = function(action) return action.isPreferred end })
assert(vim.wait(60000, function()
  return #vim.diagnostic.get(0) == 0 and vim.list_contains(hints(), "float32[8, 10]")
end))
seen.hints, seen.lines = hints(), vim.api.nvim_buf_get_lines(0, 0, -1, true)
io.stdout:write(vim.json.encode({ column = seen.error.col, hints = seen.hints, lines = seen.lines }))
"""


def program(name):
    return shutil.which(name) or unavailable(f"{name} is not installed")


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, timeout=900, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_the_picture_is_what_the_server_gives(editor):
    assert picture.picture(editor) == picture.PICTURE.read_text(), "run python -m editors.picture"


@pytest.mark.slow
def test_neovim_shows_hints_and_mends_a_size(tmp_path):
    run(
        program("micromamba"),
        "create",
        "--yes",
        "--prefix",
        tmp_path / "nvim",
        "--channel",
        "conda-forge",
        "nvim>=0.11",
    )
    project = tmp_path / "project"
    project.mkdir()
    (project / "pyproject.toml").touch()
    (project / "model.py").write_text(MODEL.replace("return self", "é = '😀'; return self"))
    (project / "train.py").write_text(TRAIN.format(8))
    [setup] = re.findall(r"```lua\n(.*?)```", (ROOT / "docs/guides/code/editors.md").read_text(), re.DOTALL)
    (tmp_path / "init.lua").write_text(setup)
    (tmp_path / "session.lua").write_text(SESSION)
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    environment = {"PATH": path, "HOME": str(tmp_path), "PYTHONPATH": str(ROOT)}
    command = [tmp_path / "nvim/bin/nvim", "--headless", "-u", tmp_path / "init.lua", "-l", tmp_path / "session.lua"]
    seen = json.loads(run(*command, cwd=project, env=environment))
    assert seen["column"] == len("        é = '😀'; return ".encode())
    assert sorted(seen["hints"]) == [": float32[8, 3, 8, 8]", "float32[8, 10]", "float32[8, 576]"]
    assert "        self.head = nn.Linear(576, classes)" in seen["lines"]


@pytest.mark.slow
def test_the_vscode_extension_packs(tmp_path):
    folder = shutil.copytree(ROOT / "editors" / "vscode", tmp_path / "vscode")
    run(program("node"), "--check", "extension.js", cwd=folder)
    run(program("npm"), "install", cwd=folder)
    run(program("npm"), "run", "package", cwd=folder)
    packed = set(zipfile.ZipFile(folder / "tftypes.vsix").namelist())
    needed = [
        "extension.js",
        "node_modules/vscode-languageclient/node.js",
        "node_modules/@vscode/python-extension/out/main.js",
    ]
    assert {f"extension/{name}" for name in needed} <= packed
