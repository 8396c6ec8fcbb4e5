"""Scripts in the style of tutorials, whose comments say `# is TYPE`, and the same with one bug planted."""

import re

import pytest

from tests.support import need
from tftypes._analysis.session import Session


def report_of(folder, text):
    path = folder / "main.py"
    path.write_text(f"from tftypes import reveal_shape\n{text}")
    report = Session().check(str(path))
    assert report.unfinished == []
    return report


def said(folder, text):
    return [
        finding.message.removeprefix("Revealed shape is ").strip('"') for finding in report_of(folder, text).findings
    ]


def marks(text):
    return re.findall(r"# is (.*)", text)


def planted(text, old, new):
    assert text.count(old) == 1
    return text.replace(old, new)


def really(text):
    """The types that the real libraries reveal. The run is abstract, so that nothing is compiled."""
    seen = []
    names = {"reveal_shape": lambda x: seen.append(f"{x.dtype}{list(x.shape)}"), "__name__": "__main__"}
    need("jax").eval_shape(lambda: exec(text, names))
    return seen


def first_error(folder, text):
    return next(one.message for one in report_of(folder, text).findings if one.severity == "error")


def really_raises(text):
    with pytest.raises(Exception, match=r"(?i)shape|dimension|rank|size|divisible|scalar"):
        really(text)
