"""The manual builds with no warning: no broken link, no page left out, no docstring that cannot be read."""

from tests.support import ROOT, need, run_python


def test_the_site_builds_strictly_with_its_api_reference(tmp_path):
    need("mkdocs")
    done = run_python("-m", "mkdocs", "build", "--strict", "--site-dir", tmp_path, cwd=ROOT)
    assert done.returncode == 0, done.stderr
    reference = (tmp_path / "reference" / "api" / "tftypes" / "index.html").read_text()
    assert all(f'id="tftypes.{name}"' in reference for name in ("Tensor", "checked", "TensorSpec"))
