"""Contracts and flows as users see them: as a `Signature`, and as text."""

from typing import Any

from tftypes._specs import forms
from tftypes._specs.signature import Signature
from tftypes._specs.spec_forms import spec_from_form
from tftypes._specs.tensor_spec import TensorSpec
from tftypes._stages.contracts.contract import Contract
from tftypes._stages.flow import Flow, type_of
from tftypes._text import escaped

_ANY_TENSOR = TensorSpec(None, None)


def signature_of_contract(contract: Contract) -> Signature:
    """A feed or fetch of which nothing is said has the spec of any tensor."""
    inputs = {feed.name: spec_from_form(feed.form) if feed.form else _ANY_TENSOR for feed in contract.feeds}
    outputs = {name: spec_from_form(form) if form else _ANY_TENSOR for name, form in contract.fetches.items()}
    return Signature(inputs, outputs)


def signature_of_flow(flow: Flow) -> Signature:
    """The inputs and outputs, with what all the stages together say of them."""
    entries = [*flow.inputs.values(), *flow.entries.known.values()]
    specs = [
        spec_from_form(entry.form) if entry.form else TensorSpec(shape, dtype)
        for entry, (dtype, shape) in zip(entries, flow.unifier.published([one.type for one in entries]), strict=True)
    ]
    outputs = dict(zip(flow.entries.known, specs[len(flow.inputs) :], strict=True))
    return Signature(dict(zip(flow.inputs, specs, strict=False)), None if flow.entries.others == "unknown" else outputs)


def narrowed(written: Signature, flow: Flow) -> Signature:
    """A stage's signature, with what its own flow knows of each plain tensor in it."""
    found = signature_of_flow(flow)

    def narrow(specs: Any, known: Any) -> dict[str, Any]:
        return {name: known.get(name, spec) if isinstance(spec, TensorSpec) else spec for name, spec in specs.items()}

    return Signature(narrow(written.inputs, found.inputs), narrow(written.outputs, found.outputs))


def contract_text(contract: Contract) -> str:
    """`(x: float32[B, 3]) -> y: float32[B]`."""
    feeds = ", ".join([_text(feed.name, feed.form) for feed in contract.feeds])
    return f"({feeds}) -> {', '.join([_text(name, form) for name, form in contract.fetches.items()]) or '()'}"


def _text(name: str, form: forms.Form | None) -> str:
    if form is None:
        return escaped(name)
    return f"{escaped(name)}: {type_of(form) if isinstance(form, forms.TensorForm) else form.text}"
