"""The text of a `MismatchError`: at most three lines, with dtypes and shapes but never a tensor's values."""

import operator
from typing import Any

from tftypes._checking.general.clash import Clash, Path, Site, root
from tftypes._checking.general.observe import any_site
from tftypes._frameworks import torch_internals
from tftypes._sizes import shape_text, size_text
from tftypes._sizes.equations import IMPOSSIBLE, UNKNOWN, evaluate
from tftypes._sizes.terms import (
    Computed,
    Named,
    OneOf,
    Term,
    Variadic,
    shape_annotation,
    split_at_variadic,
    variables_in,
)
from tftypes._specs.nests import step_text
from tftypes._text import joined_steps
from tftypes._types.compilers import run_while_compiling
from tftypes._types.errors import MismatchError

_MAX_BRANCHES_SHOWN = 2


def mismatch(caller: str, clash: Clash) -> MismatchError:
    """The error for a clash in a call of the named function."""
    return MismatchError(f"{caller}(): {describe_clash(clash)}")


def describe_clash(clash: Clash, with_subject: bool = True) -> str:
    """What the value is, and what was wanted of it."""
    site, detail = clash.site, clash.detail
    if torch_internals.is_compiling() and torch_internals.is_older_than(2, 13):
        return _outline((site.path, site.kind, _present(site.shape), site.dtype))
    if clash.reason == "union":
        detail = [describe_clash(branch, branch.site.path != site.path) for branch in detail]
    elif clash.reason == "rival broadcast":
        detail = (detail.path, detail.kind, _present(detail.shape), detail.dtype)
    elif clash.reason == "run":
        detail = _present(detail)
    known = {key: (_present(value), path, axis) for key, (value, path, axis) in (clash.known or {}).items()}
    place = (site.path, site.kind, _present(site.shape), site.dtype)
    wanted = clash.wanted if isinstance(clash.wanted, tuple) else (clash.wanted,)
    return _text(place, clash.reason, detail, known, with_subject, *wanted)


def _present(sizes: Any) -> Any:
    """Under torch.compile, the sizes that symbols have now."""
    if isinstance(sizes, tuple):
        return tuple([_present(size) for size in sizes])
    return sizes if sizes is None or isinstance(sizes, str) else operator.index(sizes)


@run_while_compiling
def _text(place: Any, reason: str, detail: Any, known: Any, with_subject: bool, *wanted: Any) -> str:
    """torch.compile cannot trace the making of text, and hands over only plain data and objects that it was given."""
    clash = Clash(Site(*place), reason, wanted if reason == "rank" else wanted[0], detail, known)
    text = _sentence(clash) if with_subject else _reason(clash)
    if reason == "union" and with_subject:
        reasons = [line.partition("\n")[0] for line in dict.fromkeys(detail)]
        return "\n  ".join([text, *reasons[:_MAX_BRANCHES_SHOWN]])
    return text


@run_while_compiling
def _outline(place: Any) -> str:
    """An older torch.compile hands over plain data only. Unless it must make one graph, it runs the call again."""
    site = Site(*place)
    return f"{path_text(site.path, as_subject=True)} is {_what(site)}, which does not fit; an eager call says why"


def describe_value(value: object) -> str:
    """`float32[4, 5]` for a tensor, and the type for anything else."""
    return _what(any_site(root(""), value))


def _sentence(clash: Clash) -> str:
    return f"{path_text(clash.site.path, as_subject=True)} is {_what(clash.site)}, but {_reason(clash)}"


def path_text(path: Path, as_subject: bool = False) -> str:
    """`batch["image"][2]`, with `argument` before it where it opens a sentence."""
    steps = []
    while path[0] is not None:
        steps.append(step_text(path[1], path[2]))
        path = path[0]
    return f"{'argument ' if as_subject and path[2] else ''}{path[1]}{joined_steps(steps[::-1])}"


def _what(site: Site) -> str:
    if site.kind in ("tensor", "shape"):
        return site.dtype + shape_text(site.shape)
    if site.kind == "size":
        return size_text(site.shape)
    return site.dtype if site.kind == "dtype" else site.kind


def _reason(clash: Clash) -> str:
    reason, wanted = clash.reason, clash.wanted
    its_dtype = "it" if clash.site.kind == "dtype" else "its dtype"
    if reason == "axis":
        return _axis_reason(clash)
    if reason == "rank":
        before, variadic, after = split_at_variadic(wanted)
        count = len(before) + len(after)
        axes = f"{'at least ' if variadic else ''}{count} {'axis' if count == 1 else 'axes'}"
        return f"it must have {axes}: {shape_annotation(wanted)}"
    if reason == "dtype":
        return f"{its_dtype} must be {wanted}"
    if reason == "dtype variable":
        dtype, path, _ = clash.known[wanted.key]
        return f"{its_dtype} is {wanted}, and {wanted} is {dtype} (from {path_text(path)})"
    if reason == "run":
        return f"its {wanted} axes are {shape_text(clash.detail)}, and {_facts(wanted, clash.known)}"
    if reason == "broadcast":
        facts = _facts(wanted, clash.known)
        return f"it must broadcast to {shape_annotation(wanted.target)}" + (f", where {facts}" if facts else "")
    if reason == "rival broadcast":
        rival = f"{path_text(clash.detail[0])}, {_what(Site(*clash.detail))},"
        return f"it and {rival} must both broadcast to {shape_annotation(wanted.target)}"
    if reason == "missing":
        return f"it lacks {clash.detail!r}, which {wanted.text} requires"
    if reason == "union":
        return f"it fits no branch of {wanted}"
    if reason == "negative":
        return f"{wanted.text} cannot be negative"
    if reason == "type":
        is_bound = clash.detail and getattr(wanted, "kind", int).__module__.startswith("tftypes.")
        return f"it must be {wanted.text}" + (f", and it is {clash.detail}'s" if is_bound else "")
    return str(wanted)


def _axis_reason(clash: Clash) -> str:
    term, known = clash.wanted, clash.known
    subject = "it" if clash.detail is None else f"its axis {clash.detail}"
    if isinstance(term, (int, OneOf)):
        return f"{subject} must be {' or '.join([str(size) for size in getattr(term, 'sizes', [term])])}"
    facts = _facts(term, known)
    if not isinstance(term, Computed):
        return f"{subject} is {term}" + (f", and {facts}" if facts else "")
    value = evaluate(term, known)
    if value is UNKNOWN:
        outcome = "cannot be that size"
    else:
        outcome = "is not a whole number" if value is IMPOSSIBLE else f"is {size_text(value)}"
    return f"{subject} is {term}, which {outcome}" + (f" when {facts}" if facts else "")


def _facts(term: Term, known: Any) -> str:
    """What each of the term's variables is, and where it got that."""
    facts = []
    for variable in variables_in((term,)):
        if isinstance(variable, Named) and variable.value is not None:
            facts.append(f"{variable} is {variable.value} ({variable}.value)")
        elif variable.key in known:
            value, path, axis = known[variable.key]
            size = shape_text(value) if isinstance(variable, Variadic) else size_text(value)
            source = f"from {path_text(path, as_subject=True)}" if axis is None else f"axis {axis} of {path_text(path)}"
            facts.append(f"{variable} is {size} ({source})")
    return " and ".join(dict.fromkeys(facts))
