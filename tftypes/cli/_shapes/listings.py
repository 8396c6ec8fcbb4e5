"""What `--show`, `--call` and `--unknown` add to the findings."""

from collections.abc import Sequence

from tftypes._analysis.findings import Binding, Layer
from tftypes._project.notebooks import Notebook
from tftypes._project.results import Results
from tftypes._project.sources import CALL
from tftypes._text import counted, escaped
from tftypes.cli._output import display_width, print_line, print_table, styled, write_lines

_MOST_TYPES = 3
_FARTHEST_COLUMN = 80


def source_text(text: str) -> str:
    return escaped(text.replace("\t", "    "))


def print_shapes(results: Results, *, show: bool) -> None:
    if show:
        by_file: dict[str, dict[int, list[Binding]]] = {path: {} for path in results.files if path != CALL}
        for binding in results.bindings():
            by_file.get(binding.place.path, {}).setdefault(binding.place.line, []).append(binding)
        for path, by_line in by_file.items():
            print_line(results.sources.shown(path), "bold")
            _print_source(results.sources.lines(path), by_line, results.sources.notebooks.get(path))
            print_line()
    if results.layers:
        print_table(["Layer", "Type", "Output", "Parameters"], map(_layer_row, results.layers), right=[3])
        print_line()


def print_losses(results: Results, *, unknown: bool) -> None:
    losses = results.losses() if unknown else []
    for loss in losses:
        elsewhere = f" (and {counted(loss.places - 1, 'more place')})" if loss.places > 1 else ""
        lost = counted(loss.expressions, "expression")
        print_line(f"{results.sources.span(loss.place)}: {lost} unknown: {loss.what}{elsewhere}")
        if loss.remedy:
            print_line(f"    {loss.remedy}", "dim")


def as_json(results: Results, *, show: bool, unknown: bool) -> dict[str, object]:
    span = results.sources.span
    parts: dict[str, object] = {}
    if show:
        parts["shapes"] = [
            span(place).fields() | {"name": name, "types": types} for place, name, types, _ in results.bindings()
        ]
    if unknown:
        parts["unknown"] = [
            span(place).fields() | {"cause": what, "remedy": remedy, "expressions": expressions, "places": places}
            for what, remedy, expressions, place, places in results.losses()
        ]
    if CALL in results.sources.given:
        parts["layers"] = [
            layer._asdict()
            | {"parameters": int(layer.parameters) if layer.parameters.isdecimal() else layer.parameters}
            for layer in results.layers
        ]
    return parts


def _print_source(lines: Sequence[str], by_line: dict[int, list[Binding]], notebook: Notebook | None) -> None:
    texts = [source_text(line).rstrip() for line in lines]
    widths = [display_width(text) for number, text in enumerate(texts, 1) if number in by_line]
    column = max([width for width in widths if width <= _FARTHEST_COLUMN], default=0)
    listed = []
    for number, text in enumerate(texts, 1):
        cell, shown = notebook.locate(number) if notebook else (None, number)
        if notebook and number in notebook.starts:
            listed.append(styled(f"cell {cell}", "dim"))
            continue
        if number in by_line:
            shapes = ", ".join([f"{one.name}: {_types_text(one.types)}" for one in by_line[number]])
            text += f"{' ' * (column - display_width(text))}  {styled(f'# {shapes}', 'cyan')}"
        listed.append(f"{styled(f'{shown:>5} |', 'dim')} {text}".rstrip())
    write_lines(listed)


def _types_text(types: Sequence[str]) -> str:
    more = f" | {len(types) - _MOST_TYPES} more" if len(types) > _MOST_TYPES else ""
    return " | ".join(types[:_MOST_TYPES]) + more


def _layer_row(layer: Layer) -> tuple[str, str, str, str]:
    parameters = f"{int(layer.parameters):,}" if layer.parameters.isdecimal() else layer.parameters
    return "  " * layer.depth + (layer.name or "(model)"), layer.kind, layer.output, parameters
