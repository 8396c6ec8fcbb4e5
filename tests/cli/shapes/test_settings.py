"""`[tool.tftypes]`, the options for codes, and `# type: ignore`."""

import os

import pytest

from tests.cli.shapes.programs import ERROR, GOOD, WARNING


def table(*lines):
    return {"pyproject.toml": "\n".join(["[tool.tftypes]", *lines])}


def test_a_warning_fails_the_run_only_when_asked(write, shapes):
    write({"a.py": WARNING})
    assert (shapes().status, shapes().places) == (0, ["a.py:3:5"])
    assert shapes("--error-on-warning").status == 1
    write(table("error-on-warning = true"))
    assert shapes().status == 1


def test_paths_and_exclusions_count_from_the_projects_folder(write, shapes):
    write(dict.fromkeys(["other.py", "src/a.py", "src/old/b.py", "src/c_pb2.py"], ERROR))
    write(table('paths = ["src"]', 'exclude = ["src/old", "*_pb2.py"]'))
    assert shapes().files == ["src/a.py"]
    assert shapes(".", "--exclude=a.py").files == ["other.py"]
    assert shapes("src/c_pb2.py").files == ["src/c_pb2.py"]
    os.chdir("src")
    assert shapes().files == ["a.py"]


@pytest.mark.parametrize(
    ("lines", "words", "files"),
    [
        (['ignore = ["tensor-broadcast"]'], [], ["error.py"]),
        (['select = ["tensor-broadcast"]'], [], ["warning.py"]),
        (['ignore = ["tensor-broadcast"]'], ["--select=tensor-broadcast,tensor-dtype"], ["warning.py"]),
        (['ignore = ["tensor-broadcast"]'], ["--ignore=tensor-shape"], []),
    ],
)
def test_codes_are_chosen(lines, words, files, write, shapes):
    write({"error.py": ERROR, "warning.py": WARNING} | table(*lines))
    done = shapes(*words)
    assert (done.files, done.status) == (files, "error.py" in files)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('path = ["src"]', "[tool.tftypes] in pyproject.toml has no key 'path'; did you mean 'paths'?"),
        ("zzz = 1", "it takes 'paths', 'exclude'"),
        ('ignore = ["tensor-brodcast"]', "there is no code 'tensor-brodcast'; did you mean 'tensor-broadcast'?"),
        ('paths = "src"', "must be a list of strings"),
        ('paths = ["gone"]', "there is no file or folder 'gone'"),
        ('error-on-warning = "yes"', "must be true or false"),
        ("paths = [", "pyproject.toml is not valid TOML"),
    ],
)
def test_a_wrong_setting_is_refused(line, message, write, shapes):
    write({"a.py": GOOD} | table(line))
    done = shapes()
    assert (done.status, done.err.count("\n")) == (2, 1)
    assert message in done.err


def test_a_wrong_code_in_an_option_is_refused(shapes):
    assert (
        "--ignore: there is no code 'tensor-name'; did you mean 'tensor-names'?" in shapes("--ignore=tensor-name").err
    )


@pytest.mark.parametrize(
    ("text", "is_silenced"),
    [
        ("x @ x  # type: ignore", True),
        ("x @ x  #type:ignore[misc, tensor-shape]  # why", True),
        ("x @ x  # type: ignore[misc]", False),
        ("x @ x  # type: ignore[tensor-broadcast]", False),
        ("x @ x  # type: ignored", False),
        ("x @ x  # noqa # type: ignore", False),
        ("x @ x; '# type: ignore'", False),
        ("# type: ignore\nx @ x", False),
        ("(x\n @  # type: ignore\n x)", True),
        ("y = [  # type: ignore\n 1,\n x @ x]", True),
        ("y = [\n 1,  # type: ignore\n x @ x]", False),
        ("if True:  # type: ignore\n x @ x", False),
        ("torch.zeros(8, 1) - torch.zeros(8)  # type: ignore[tensor-broadcast]", True),
        ("torch.zeros(8, 1) - torch.zeros(8)  # type: ignore[tensor-shape]", True),
        ("torch.zeros(8, 1) - torch.zeros(8)  # type: ignore[tensor-dtype]", False),
    ],
)
def test_type_ignore(text, is_silenced, write, shapes):
    write({"a.py": f"{GOOD}{text}\n"})
    assert len(shapes().places) == (not is_silenced)


def test_a_bare_ignore_before_the_first_statement_silences_the_file(write, shapes):
    write({"a.py": f"# type: ignore\n{ERROR}", "b.py": f'"""Text."""\n# type: ignore\n{ERROR}'})
    assert shapes().files == ["b.py"]
