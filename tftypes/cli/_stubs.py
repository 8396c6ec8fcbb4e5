"""`tftypes stubs`: a Python module that gives a SavedModel or an ONNX model its types."""

import argparse
import keyword
import sys
from pathlib import Path

from tftypes._files.atomic import write_file
from tftypes._formats import ModelFile, open_model
from tftypes._formats.model_file import ONLY
from tftypes._formats.stubs import onnx as onnx_stubs
from tftypes._formats.stubs.names import FIRST_LINE
from tftypes._formats.stubs.saved_model import stub_module
from tftypes._formats.tensorflow.model import SavedModelFile
from tftypes._types.errors import Error, ExistsError
from tftypes.cli._targets import refuse_idle_tags


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a SavedModel, a folder of versions, or an ONNX model")
    parser.add_argument("-o", "--output", metavar="FILE.py", type=Path, help="where to write it; by default, stdout")
    parser.add_argument("--tags", help="which graph to describe, such as serve,gpu")
    parser.add_argument("--overwrite", action="store_true", help="replace even a file that this command did not write")


def run(arguments: argparse.Namespace) -> int:
    output: Path | None = arguments.output
    if output is not None and output.suffix != ".py":
        raise Error(f"{output} must end in .py: it is a module to import, with a function `load`")
    if output is not None and (not output.stem.isidentifier() or keyword.iskeyword(output.stem)):
        raise Error(f"{output} could not be imported: name it as a Python module, such as model_types.py")
    source = _source(open_model(arguments.model, arguments.tags), arguments.tags).encode()
    if output is None:
        sys.stdout.flush()
        sys.stdout.buffer.write(source)
        return 0
    if output.is_file() and not arguments.overwrite and not output.read_bytes().startswith(FIRST_LINE.encode()):
        raise ExistsError(f"{output} exists, and this command did not write it; pass --overwrite to replace it")
    write_file(output, source, overwrite=True)
    return 0


def _source(file: ModelFile, tags: str | None) -> str:
    refuse_idle_tags(tags, file)
    if isinstance(file, SavedModelFile):
        return stub_module(file.graph)
    if file.kind != "onnx":
        raise Error(f"{file.path} is a {file.noun}, and stubs are for a SavedModel or an ONNX model")
    return onnx_stubs.stub_module(file.interfaces[ONLY])
