"""Which installed libraries `tftypes check` shows to pytype."""

import sys

from tftypes.cli._check.libraries import copy_libraries


def install(site, name, requirement, files):
    info = site / f"{name}-1.0.dist-info"
    info.mkdir(parents=True)
    (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\nRequires-Dist: {requirement}\n")
    (info / "RECORD").write_text("".join(f"{file},,\n" for file in files))
    for file in files:
        (site / file).parent.mkdir(parents=True, exist_ok=True)
        (site / file).write_text("x = 1\n")


def test_the_sources_of_libraries_that_require_us_and_nothing_else(tmp_path, monkeypatch):
    site, output = tmp_path / "site", tmp_path / "output"
    install(site, "user", "tftypes[numpy]>=0.1", ["user/__init__.py", "user/data.bin", "../bin/script.py"])
    install(site, "single", "tftypes", ["single.py"])
    install(site, "namesake", "tftypes-other", ["namesake.py"])
    monkeypatch.setattr(sys, "path", [str(site), *sys.path])

    def copied():
        folder = copy_libraries(output)
        return {path.relative_to(folder).as_posix() for path in output.rglob("*") if path.is_file()}

    assert copied() == {"user/__init__.py", "single.py"}
    (site / "single-1.0.dist-info" / "RECORD").unlink()
    assert copied() == {"user/__init__.py"}
