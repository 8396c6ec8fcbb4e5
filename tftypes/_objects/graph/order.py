"""The order in which nodes can be created."""

from collections.abc import Iterable, Mapping, Sequence

from tftypes._objects.graph.nodes import ConcreteFunction, Node, ResourceNode, trace_names


def creation_order(
    nodes: Sequence[Node], functions: Mapping[str, ConcreteFunction]
) -> tuple[list[int], list[tuple[int, int]]]:
    """Every id, each after those that it needs; and for each cycle, a node on it and the next one round."""
    needs, count = _needs(nodes, functions), len(nodes)
    order, loops = postorder(needs)
    # A loop that closes at a trace, or from one, is named by the node at its other end.
    cycles = [(at if at < count else needed, needed if needed < count else at) for at, needed in loops]
    return [at for at in order if at < count], cycles


def _needs(nodes: Sequence[Node], functions: Mapping[str, ConcreteFunction]) -> list[list[int]]:
    """Each trace gets a vertex after the nodes', so that a trace that many functions share is looked at once."""
    count = len(nodes)
    vertices = {name: count + at for at, name in enumerate(functions)}
    needs = [[at for at in node.dependencies.values() if 0 <= at < count] for node in nodes]
    for node_id, node in enumerate(nodes):
        needs[node_id] += [vertices[name] for name in trace_names(node) if name in vertices]
        if isinstance(node, ResourceNode) and 0 <= (creator := node.children.get("_create_resource", -1)) < count:
            needs[node_id].append(creator)
        previous: list[int] = []
        for slot in node.slot_variables:
            if 0 <= slot.variable < count and 0 <= slot.slot_variable < count:
                needs[slot.slot_variable] += [node_id, slot.variable, *previous]
                previous = [slot.slot_variable]
    return needs + [[at for at in function.bound_inputs if 0 <= at < count] for function in functions.values()]


def postorder(needs: Sequence[Sequence[int]]) -> tuple[list[int], list[tuple[int, int]]]:
    """A depth-first walk without recursion: the vertices as they finish, and the edges that lead back."""
    order: list[int] = []
    back_edges: dict[tuple[int, int], None] = {}
    is_open: dict[int, bool] = {}
    for start in range(len(needs)):
        if start in is_open:
            continue
        is_open[start] = True
        stack = [(start, iter(needs[start]))]
        while stack:
            at, remaining = stack[-1]
            for needed in remaining:
                if needed not in is_open:
                    is_open[needed] = True
                    stack.append((needed, iter(needs[needed])))
                    break
                if is_open[needed]:
                    back_edges[at, needed] = None
            else:
                is_open[at] = False
                order.append(at)
                stack.pop()
    return order, list(back_edges)


def leading_to(targets: Iterable[int], edges: Iterable[tuple[int, int]]) -> set[int]:
    """The targets, and every vertex from which a chain of (parent, child) edges leads to one."""
    parents: dict[int, list[int]] = {}
    for parent, child in edges:
        parents.setdefault(child, []).append(parent)
    found = set(targets)
    pending = list(found)
    while pending:
        for parent in parents.get(pending.pop(), ()):
            if parent not in found:
                found.add(parent)
                pending.append(parent)
    return found
