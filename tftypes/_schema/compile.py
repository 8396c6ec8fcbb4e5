"""For contributors: `python -m tftypes._schema.compile [NAME ...]` compiles these `.proto` files, by default all."""

import sys
from importlib import import_module
from pathlib import Path

from tftypes._files.atomic import write_file
from tftypes._files.scratch import temporary_folder
from tftypes._schema import FOLDER


def compiled(name: str) -> bytes:
    """The descriptor set of `NAME.proto`, without the files that it imports. Needs grpcio-tools."""
    with temporary_folder("schema") as scratch:
        output = scratch / "set"
        arguments = ["protoc", f"--proto_path={FOLDER}", f"--descriptor_set_out={output}", f"{FOLDER}/{name}.proto"]
        if import_module("grpc_tools.protoc").main(arguments):
            raise SystemExit(f"{name}.proto does not compile")
        return output.read_bytes()


if __name__ == "__main__":
    for stem in [Path(word).stem for word in sys.argv[1:] or Path(FOLDER).glob("*.proto")]:
        write_file(Path(FOLDER, f"{stem}.binpb"), compiled(stem), overwrite=True)
