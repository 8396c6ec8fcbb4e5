"""Writing a new model from live objects."""

import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from tftypes._bundle.save import save
from tftypes._files.access import restrict_access
from tftypes._files.markers import MODEL_FILES
from tftypes._objects.graph.contents import Contents
from tftypes._objects.graph.keys import object_keys
from tftypes._objects.graph.nodes import (
    DICT,
    PLAIN,
    SIGNATURES,
    ConstantNode,
    ResourceNode,
    UserObjectNode,
    VariableNode,
)
from tftypes._objects.graph.paths import Paths
from tftypes._objects.live.survey import Survey
from tftypes._text import listed, quoted
from tftypes._tf_graphs.checks.checksums import write_fingerprint
from tftypes._tf_graphs.files import MAX_FILE_BYTES
from tftypes._tf_graphs.folder import new_model_folder
from tftypes._tf_graphs.variables import prefix_in
from tftypes._types.errors import BadValueError
from tftypes._weights.keys import GRAPH_KEY, VALUE_SUFFIX
from tftypes.savedmodel._encode import encode_checkpoint_graph, encode_model

# The one kind of object that TensorFlow can give slots to without Keras 2.
_OPTIMIZER = "tf_deprecated_optimizer"


def write_objects(target: Path, root: object, layouts: Mapping[str, Any], overwrite: bool) -> None:
    survey = Survey(root)
    _adapt_to_tensorflow(survey)
    graph = survey.graph(copied=(ConstantNode,))
    paths = object_keys(graph.nodes)
    variables = {at: survey.objects[at] for at, node in enumerate(graph.nodes) if isinstance(node, VariableNode)}
    keys = {at: paths[at] + VALUE_SUFFIX for at in variables}
    tensors: dict[str, Any] = {keys[at]: variable for at, variable in variables.items()}
    try:
        tensors[GRAPH_KEY] = encode_checkpoint_graph(graph, keys)
    except UnicodeEncodeError as error:
        raise BadValueError(f"the name {quoted(error.object)} has no form in UTF-8") from None
    if taken := tensors.keys() & graph.saver_tensors.keys():
        raise BadValueError(f"a registered saver uses the key {min(taken)!r}, which is taken")
    tensors |= graph.saver_tensors

    keyed_layouts = {name if name in tensors else name + VALUE_SUFFIX: layout for name, layout in layouts.items()}
    if unknown := [key.removesuffix(VALUE_SUFFIX) for key in keyed_layouts if key not in tensors]:
        known = listed(paths[at] for at in variables)
        raise BadValueError(f"there is a layout for {unknown[0]!r}, but no such variable; the paths are {known}")
    if missing := [path for path in graph.assets if not path.is_file()]:
        raise BadValueError(f"the asset {missing[0]} is not a file")
    names = _asset_names(graph.assets)
    content = _serialized(graph, [names[path] for path in graph.assets])

    with new_model_folder(target, overwrite, {Path("assets", name) for name in names.values()}) as folder:
        save(prefix_in(folder), tensors, keyed_layouts)
        (folder / "assets").mkdir()
        for path, name in names.items():
            shutil.copyfile(path, folder / "assets" / name)
            restrict_access([folder / "assets" / name], [path])
        (folder / MODEL_FILES[0]).write_bytes(content)
        write_fingerprint(folder)


def _adapt_to_tensorflow(survey: Survey) -> None:
    """Refuse what TensorFlow could not load, and give it the identifiers that it looks for."""
    nodes = survey.nodes
    for node_id, node in enumerate(nodes):
        if isinstance(node, ResourceNode):
            raise BadValueError(f"{Paths(nodes).text(node_id)} is a resource, which only TensorFlow can save")
        if isinstance(node, UserObjectNode) and node.slot_variables:
            node.identifier = _OPTIMIZER
        if ".ATTRIBUTES" in node.children:
            raise BadValueError(
                f"{Paths(nodes).text(node_id)} has a child .ATTRIBUTES, a name that TensorFlow reserves"
            )
    root = nodes[0]
    if not isinstance(root, UserObjectNode):
        raise BadValueError(f"the root is of kind {root.kind}: put it in a module, a list or a dict")
    if root.identifier == PLAIN:
        if "signatures" not in root.children:
            root.children["signatures"] = len(nodes)
            nodes.append(UserObjectNode(identifier=DICT))
            survey.objects.append({})
        signatures = nodes[root.children["signatures"]]
        if isinstance(signatures, UserObjectNode) and signatures.identifier == DICT and not signatures.children:
            signatures.identifier = SIGNATURES


def _asset_names(paths: Sequence[Path]) -> dict[Path, str]:
    """A name for each file. Names that differ only in case would clash on some systems."""
    names: dict[Path, str] = {}
    taken: set[str] = set()
    for path in dict.fromkeys(paths):
        name = stem = path.name.encode(errors="replace").decode().replace("\\", "_").replace(":", "_")
        number = len(taken)
        while name.casefold() in taken:
            name, number = f"{stem}_{number}", number + 1
        taken.add(name.casefold())
        names[path] = name
    return names


def _serialized(graph: Contents, asset_names: Sequence[str]) -> bytes:
    if sum(value.__array__().nbytes for value in graph.values.values()) > MAX_FILE_BYTES:
        raise BadValueError(f"the constants are over protobuf's limit of {MAX_FILE_BYTES:,} bytes: make them variables")
    return bytes(encode_model(graph, asset_names).SerializeToString(deterministic=True))
