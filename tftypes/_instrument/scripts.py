"""Checks for a script's own modules, in its process and in those that `multiprocessing` starts from it."""

import sys
from importlib.machinery import ModuleSpec
from multiprocessing import spawn
from pathlib import Path
from typing import Any, NamedTuple

from tftypes._instrument.import_hook import CheckingLoader, ImportHook, install_import_hook

_SCRIPT_MODULE = "_tftypes_script"


class _Script(NamedTuple):
    """Finds the script as a module, which is how a new process can load it with checks."""

    path: Path
    packages: list[str]

    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        if name != _SCRIPT_MODULE:
            return None
        spec = ModuleSpec(name, CheckingLoader(name, str(self.path)), origin=str(self.path))
        spec.has_location = True
        return spec

    def __reduce__(self) -> tuple[Any, ...]:
        return check_everywhere, tuple(self)


def check_everywhere(script: Path, packages: list[str]) -> None:
    """Check the modules in the script's folder, and these packages."""
    if packages:
        install_import_hook(*packages)
    ImportHook(lambda spec: _is_beside(script, spec))
    sys.meta_path.append(finder := _Script(script, packages))
    prepare = spawn.get_preparation_data

    def prepare_with_checks(name: str) -> dict[str, Any]:
        # The new process unpickles this before anything else, which runs this function there.
        data = {**prepare(name), "tftypes": finder, "init_main_from_name": _SCRIPT_MODULE}
        data.pop("init_main_from_path", None)
        return data

    spawn.get_preparation_data = prepare_with_checks


def _is_beside(script: Path, spec: ModuleSpec) -> bool:
    """Whether the module was found in the script's folder, and not in an environment that happens to lie there."""
    top = script.parent / spec.name.partition(".")[0]
    origin = Path(spec.origin or "")
    return origin.is_relative_to(top) or origin == top.with_suffix(".py")
