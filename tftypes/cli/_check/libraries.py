"""Shows pytype the installed libraries that use our types. It takes whatever lies in site-packages for Any."""

import re
import shutil
from importlib import metadata
from pathlib import Path

_NAMES_US = re.compile(r"tftypes(?![\w.-])", re.IGNORECASE)


def copy_libraries(output: Path) -> Path:
    """Copy the source of each library that requires tftypes under pytype's output, and give the folder to search."""
    folder = output.resolve() / "tftypes-libraries"
    if folder.exists():
        shutil.rmtree(folder)
    folder.mkdir(parents=True)
    for library in metadata.distributions():
        if any(map(_NAMES_US.match, library.requires or ())) and library.name != "tftypes":
            for file in library.files or ():
                if file.suffix == ".py" and not file.is_absolute() and ".." not in file.parts:
                    (folder / file).parent.mkdir(parents=True, exist_ok=True)
                    shutil.copy2(file.locate(), folder / file)  # With its time, or pytype would read it anew.
    return folder
