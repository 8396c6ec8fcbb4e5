"""What `show` and `verify` share: their arguments, and telling a model from a checkpoint."""

import argparse
import os

from tftypes._types.errors import Error

_MODEL_FILES = ("saved_model.pb", "saved_model.pbtxt")


def add_target(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "path", metavar="PATH", help="a checkpoint (prefix, file or folder), SavedModel or frozen graph"
    )
    parser.add_argument("--tags", type=_tags, metavar="TAG,...", help="which graph, of a SavedModel that has several")
    parser.add_argument("--json", action="store_true", help="print the report as JSON")


def is_model(arguments: argparse.Namespace) -> bool:
    """Whether the path is a SavedModel or a frozen graph. Anything else is taken for a checkpoint."""
    path: str = arguments.path
    if os.path.isdir(path):
        found = any(os.path.isfile(os.path.join(path, name)) for name in _MODEL_FILES)
    else:
        found = path.lower().endswith((".pb", ".pbtxt")) and not os.path.exists(f"{path}.index")
    if arguments.tags is not None and not found:
        raise Error(f"--tags chooses a graph of a SavedModel, which {path} is not")
    return found


def _tags(text: str) -> list[str]:
    return [tag.strip() for tag in text.split(",") if tag.strip()]
