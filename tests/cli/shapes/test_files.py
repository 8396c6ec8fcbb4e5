"""Which files are checked, and how they are read."""

import io
import os
import shutil
import subprocess
import sys

import pytest

from tests.cli.shapes.programs import ERROR, GOOD
from tests.support import unavailable
from tftypes._project.patterns import is_matched, read_patterns


def git(*words):
    if not shutil.which("git"):
        unavailable("git is not installed")
    return subprocess.run(["git", *words], capture_output=True, text=True, check=True).stdout


def test_without_a_path_the_current_folder_is_checked_but_for_environments(write, shapes):
    skipped = ["env/lib/a.py", "conda/lib/a.py", ".tox/a.py", "node_modules/a.py", "notes.txt"]
    write(dict.fromkeys(["a.py", "src/b.py", *skipped], ERROR) | {"env/pyvenv.cfg": "", "conda/conda-meta/x": ""})
    os.symlink(".", "src/loop")
    os.symlink("nowhere", "broken.py")
    done = shapes()
    assert (done.status, done.files) == (1, ["a.py", "src/b.py"])
    assert done.lines[-1].startswith("2 errors and 0 warnings in 2 files. Shapes are known for ")


@pytest.mark.parametrize("is_repository", [True, False])
def test_what_git_ignores_is_skipped_unless_it_is_named(is_repository, write, shapes):
    write(dict.fromkeys(["a.py", "out/b.py", "src/c_gen.py", "src/keep_gen.py", "src/d.py"], ERROR))
    write({".gitignore": "out/\n*_gen.py\n", "src/.gitignore": "!keep_gen.py\n/d.py\n"})
    if is_repository:
        git("init", "-q")
    assert shapes().files == ["a.py", "src/keep_gen.py"]
    assert shapes("src").files == ["src/keep_gen.py"]
    assert shapes("out", "src/d.py").files == ["out/b.py", "src/d.py"]


def test_a_tracked_file_is_not_ignored(write, shapes):
    write({"models/net.py": ERROR, "models/cached.py": ERROR, ".gitignore": "models/\n"})
    git("init", "-q")
    git("add", "--force", "models/net.py")
    assert shapes().files == ["models/net.py"]


@pytest.mark.parametrize(
    "pattern",
    ["a", "/a", "a/", "a/b", "*.py", "a/*.py", "**/b", "a/**", "a/**/c.py", "?.py", "[!c].py", r"\[x].py", "#x", "b  "],
)
def test_a_pattern_means_what_it_does_to_git(pattern, write, tmp_path):
    paths = ["a/c.py", "a/b/c.py", "b/a/b/d.py", "x/a", "[x].py", "x.py", "#x"]
    write(dict.fromkeys(paths, "") | {".gitignore": pattern})
    git("init", "-q")
    patterns = read_patterns([pattern], str(tmp_path))

    def is_ignored(path):
        steps = [tmp_path.joinpath(*path.split("/")[: depth + 1]) for depth in range(path.count("/") + 1)]
        return any(is_matched(patterns, str(step), is_folder=step.is_dir()) for step in steps)

    assert set(filter(is_ignored, paths)) == set(git("ls-files", "-oi", "--exclude-standard").split())


def test_a_file_named_twice_is_checked_once(write, shapes):
    write({"a.py": ERROR, "script": ERROR})
    assert shapes("a.py", ".", "./a.py", "script").places == ["a.py:3:5", "script:3:5"]


def test_a_file_outside_the_current_folder_is_named_as_it_was_given(write, shapes, tmp_path):
    write({"a.py": ERROR, "inner/b.py": GOOD})
    os.chdir("inner")
    assert shapes("../a.py").files == ["../a.py"]
    assert shapes(str(tmp_path / "a.py")).files == [str(tmp_path / "a.py")]


def test_standard_input_imports_from_the_current_folder(write, shapes, monkeypatch):
    write({"made.py": GOOD})
    source = b"from made import x\nx @ x\nx @ x  # type: ignore\n"
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(source)))
    done = shapes("-", "--format=full")
    assert (done.status, done.places) == (1, ["<stdin>:2:1"])
    assert "    2 | x @ x" in done.lines


def test_a_pipe_is_read_once(write, shapes):
    reading, writing = os.pipe()
    os.write(writing, ERROR.encode())
    os.close(writing)
    done = shapes(f"/dev/fd/{reading}", "--format=full")
    os.close(reading)
    assert "    3 | y = x @ x" in done.lines


@pytest.mark.parametrize(
    ("start", "encoding", "newline"),
    [("\ufeff", "utf-8", "\n"), ("# coding: latin-1", "latin-1", "\n"), ("", "utf-8", "\r\n"), ("\f", "utf-8", "\r")],
)
def test_source_is_read_as_python_reads_it(start, encoding, newline, write, shapes):
    write({"a.py": f"{start}\n{GOOD}é = 'éé'; x @ x\n".replace("\n", newline).encode(encoding)})
    done = shapes("--format=full")
    assert done.places == ["a.py:4:11"]
    assert done.lines[1:3] == ["    4 | é = 'éé'; x @ x", "      |           ^^^^^"]


@pytest.mark.parametrize("content", [b"def f(:\n", b"x = '\xff'\n", b"x = 1\0\n", b"# coding: nothing\n", b"(" * 500])
def test_a_file_that_is_not_python_is_named_and_the_others_are_checked(content, write, shapes):
    write({"bad.py": content, "good.py": GOOD, "wrong.py": ERROR})
    done = shapes("--format=full")
    assert (done.status, done.files) == (2, ["bad.py", "wrong.py"])
    assert done.lines[-1].startswith("1 error and 0 warnings in 2 files. 1 file could not be checked. ")
    assert shapes("bad.py", "good.py").status == 2


def test_a_folder_that_cannot_be_read_is_named(write, shapes, monkeypatch):
    write({"a.py": GOOD, "locked/b.py": GOOD})
    scandir = os.scandir

    def refuse(path):
        if str(path).endswith("locked"):
            raise PermissionError(13, "Permission denied")
        return scandir(path)

    monkeypatch.setattr(os, "scandir", refuse)
    done = shapes()
    assert (done.status, done.lines[0]) == (2, "locked:1:1: error: not checked: it cannot be read: Permission denied")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([], "there are no Python files to check"),
        (["missing.py"], "there is no file or folder 'missing.py'"),
        (["--jobs=0"], "'0' is not a number from 1 up"),
        (["--format=xml"], "invalid choice: 'xml'"),
        (["--call=f()"], "--call needs one file or module"),
        (["missing.py", "--call=f()"], "'missing.py' is neither a file nor the name of a module"),
        (["no_such_module", "--call=f()"], "no_such_module"),
    ],
)
def test_a_wrong_call_gets_one_line(words, message, shapes):
    done = shapes(*words)
    assert (done.status, done.out, done.err.count("\n")) == (2, "", 1)
    assert message in done.err
