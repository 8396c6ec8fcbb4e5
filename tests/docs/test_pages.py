"""The generated pages are up to date and say what they are, and the written ones stay short."""

import importlib

import pytest

from tests.support import ROOT, need

MAX_WRITTEN_LINES = 2000


@pytest.fixture(scope="module")
def generate():
    need("griffe")
    return importlib.import_module("tests.docs.generate")


@pytest.fixture(scope="module")
def generated(generate):
    return {*generate.pages(), generate.REFERENCE / "operations.md", generate.REFERENCE / "figures.md"}


@pytest.fixture(scope="module")
def written(generated):
    return {path: path.read_text() for path in (ROOT / "docs").rglob("*.md") if path not in generated}


def test_the_generated_pages_are_up_to_date(generate):
    for path, text in generate.pages().items():
        assert path.read_text() == text, f"run {generate.COMMAND}"


def test_a_page_says_that_it_is_generated_only_if_it_is(generated):
    pages = (ROOT / "docs").rglob("*.md")
    assert {path for path in pages if path.read_text().splitlines()[2].startswith("Generated ")} == generated


def test_the_written_pages_are_short(written):
    assert sum(text.count("\n") for text in written.values()) <= MAX_WRITTEN_LINES
