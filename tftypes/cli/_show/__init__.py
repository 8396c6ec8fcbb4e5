"""`tftypes show`: what a model or a file of weights holds."""

import argparse

from tftypes._formats import open_weights
from tftypes._types.errors import Error
from tftypes.cli._output import print_json
from tftypes.cli._show.reports import print_report
from tftypes.cli._targets import add_target, opened


def configure(parser: argparse.ArgumentParser) -> None:
    add_target(parser)
    parser.add_argument("--variables", action="store_true", help="for a model, list its stored tensors instead")
    parser.add_argument("--slices", action="store_true", help="list each stored slice of a checkpoint's tensors")
    parser.add_argument("--dot", action="store_true", help="for a model, print a picture of it for Graphviz")


def run(arguments: argparse.Namespace) -> int:
    wants_tensors = arguments.variables or arguments.slices
    file = open_weights(arguments.path) if wants_tensors and arguments.tags is None else opened(arguments)
    if arguments.dot:
        if arguments.json or wants_tensors or not file.is_program:
            raise Error("--dot draws a model, and goes with neither a checkpoint nor --json")
        from tftypes.cli._show.dot import print_dot

        print_dot(file)
        return 0
    if wants_tensors and file.kind == "saved_model":
        file = open_weights(arguments.path)
    report = file.describe()
    if arguments.json:
        print_json(report)
    else:
        print_report(file.noun, report, tensors_only=wants_tensors, with_slices=arguments.slices)
    if "unlisted" in report:
        raise Error(report["unlisted"][0])
    return 0
