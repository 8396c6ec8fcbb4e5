"""Lists the public API: every name, signature and command flag. `make api` writes it to record.txt."""

import argparse
import dataclasses
import enum
import importlib
import inspect
import pkgutil
import re

import tftypes
from tftypes import cli

# Users get these from functions. docs/index.md says that their constructors are not public.
RETURNED_ONLY = {
    "Conversion", "FusedRunner", "LiteRunner", "Plan", "RestoredFunction", "RestorePlan", "RestoreReport", "SavedModel",
    "SavePlan", "Stage",
}  # fmt: skip


def public_modules():
    found = [one.name for one in pkgutil.walk_packages(tftypes.__path__, "tftypes.") if "._" not in one.name]
    return [importlib.import_module(name) for name in ["tftypes", *sorted(found)]]


def signature(function):
    """Names, kinds and defaults, which callers rely on. Annotations print differently on each Python."""
    listed = inspect.signature(function).parameters.values()
    parameters = [one.replace(annotation=one.empty) for one in listed if not one.name.startswith("_")]
    return re.sub(r"<[^>]*>", "...", str(inspect.Signature(parameters)))


def class_lines(name, cls):
    own = [base for base in cls.__mro__ if base.__module__.startswith("tftypes")]
    bases = [base.__name__ for base in cls.__mro__[1:] if is_public(base)]
    is_made_by_users = not issubclass(cls, enum.Enum) and any(inspect.isfunction(vars(b).get("__init__")) for b in own)
    is_made_by_users = is_made_by_users and cls.__name__ not in RETURNED_ONLY
    yield f"{name}{signature(cls) if is_made_by_users else ''}{' < ' * bool(bases)}{', '.join(bases)}"
    fields = [field.name for field in dataclasses.fields(cls)] if dataclasses.is_dataclass(cls) else []
    members = {member for base in own for member in (*vars(base), *vars(base).get("__annotations__", ()), *fields)}
    for member in sorted(member for member in members if not member.startswith("_") and member != "autograph_info__"):
        value = getattr(cls, member, None)
        yield f"{name}.{member}{signature(value) if inspect.isfunction(value) or inspect.ismethod(value) else ''}"


def is_public(cls):
    if cls.__module__ == "builtins":
        return cls not in (object, Exception, BaseException)
    return any(getattr(module, cls.__name__, None) is cls and cls.__name__ in module.__all__ for module in MODULES)


def command_lines():
    for action in cli._parser(None)._actions[1:]:
        if action.option_strings:
            yield f"tftypes {' '.join(action.option_strings)}"
    for command in cli._COMMANDS:
        [commands] = [one for one in cli._parser(command)._actions if isinstance(one, argparse._SubParsersAction)]
        for action in commands.choices[command]._actions[1:]:
            choices = f" {{{','.join(map(str, action.choices))}}}" if action.choices else ""
            yield f"tftypes {command} {' '.join(action.option_strings) or action.dest.upper()}{choices}"


def lines():
    for module in MODULES:
        for name in sorted(module.__all__):
            value, full_name = getattr(module, name), f"{module.__name__}.{name}"
            if isinstance(value, type):
                yield from class_lines(full_name, value)
            else:
                yield full_name + (signature(value) if inspect.isfunction(value) else "")
    yield from command_lines()


MODULES = public_modules()

if __name__ == "__main__":
    print(*lines(), sep="\n")
