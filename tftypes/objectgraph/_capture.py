"""From live objects to an `ObjectGraph`."""

from tftypes._objects.live.survey import Survey
from tftypes.objectgraph._graph import ObjectGraph


def capture(root: object) -> ObjectGraph:
    """Describe the objects under `root`, with a copy of their values.

    It follows attributes, lists, tuples and dicts to variables, tensors, assets, optimizer slots and annotated
    methods, and keeps sharing and cycles. Whatever leads to none of these, such as a number, is left out.

    Raises:
        Error: Some state can be reached only through a set, or a dict key that is not a string; or the root is
            plain data or a class.
    """
    return ObjectGraph(*Survey(root).graph())
