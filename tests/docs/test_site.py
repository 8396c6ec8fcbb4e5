"""The manual builds with no warning: no broken link, no page left out, no docstring that cannot be read."""

import re

from tests.support import ROOT, need, run_python


def test_the_site_builds_strictly_and_shows_every_public_name(tmp_path):
    need("mkdocs")
    from tests.docs.generate import public_names

    done = run_python("-m", "mkdocs", "build", "--strict", "--site-dir", tmp_path, cwd=ROOT)
    assert done.returncode == 0, done.stderr
    for page, names in public_names().items():
        html = (tmp_path / "reference" / "api" / page / "index.html").read_text()
        assert [name for name in names if f'id="{name}"' not in html] == []


def test_the_links_of_the_readme_and_the_changelog_lead_somewhere():
    for name in "README.md", "CHANGELOG.md":
        for path, anchor in re.findall(r"\]\(([\w./-]+)#?([\w-]*)\)", (ROOT / name).read_text()):
            headings = re.findall(r"(?m)^#+ (.*)", (ROOT / path).read_text())
            assert anchor in ["", *(re.sub(r"[^\w -]", "", one).lower().replace(" ", "-") for one in headings)], path
