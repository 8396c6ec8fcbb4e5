"""`compile`, and running a model on data: one step of `fit`, `evaluate` or `predict` stands for all."""

from tftypes._analysis.host import host
from tftypes._analysis.models.keras.feeding import Batch, first_batch, whole_batch, with_first_size
from tftypes._analysis.models.keras.graphs import Graph, maker_of
from tftypes._analysis.models.keras.layer import Layer
from tftypes._analysis.models.keras.losses import apply_loss
from tftypes._analysis.models.keras.members import own_method, parameter_names
from tftypes._analysis.models.keras.metrics import apply_metric
from tftypes._analysis.models.keras.specs import size_along
from tftypes._analysis.models.keras.tensors import eager, floatx
from tftypes._analysis.models.keras.trees import flat, tensors_in, with_tensors
from tftypes._analysis.models.tensorflow.dynamic import is_dynamic
from tftypes._analysis.models.tensorflow.nests import is_nest
from tftypes._analysis.shapes import Unsure, split
from tftypes._analysis.values import Dict, Instance, Tensor, Unknown, Value, has_gap
from tftypes._sizes import Dim

_HOOKS = (
    *("on_train_begin", "on_epoch_begin", "on_batch_begin", "on_train_batch_begin", "on_batch_end"),
    *("on_train_batch_end", "on_test_begin", "on_test_batch_end", "on_test_end", "on_epoch_end", "on_train_end"),
)


class History(Instance):
    def __init__(self) -> None:
        self._lost_ = host().unknown("what training gave", free=True)


class Trainer(Layer):
    def compile(
        self,
        optimizer: Value = "rmsprop",
        loss: Value = None,
        loss_weights: Value = None,
        metrics: Value = None,
        *rest: Value,
        **kwargs: Value,
    ) -> None:
        self.optimizer = host().unknown("an optimizer") if isinstance(optimizer, str) else optimizer
        self.loss, self._compiled_metrics = loss, metrics

    def fit(
        self,
        x: Value = None,
        y: Value = None,
        batch_size: Value = None,
        epochs: Value = 1,
        verbose: Value = "auto",
        callbacks: Value = None,
        validation_split: Value = 0.0,
        validation_data: Value = None,
        *rest: Value,
        sample_weight: Value = None,
        **kwargs: Value,
    ) -> Value:
        held_back = validation_split if validation_data is None else 0
        _step(self, "train_step", first_batch(x, y, sample_weight, batch_size, held_back))
        if validation_data is not None:
            is_spelt_out = isinstance(validation_data, (tuple, list)) and not has_gap(validation_data)
            x, y, weights = (*validation_data, None, None)[:3] if is_spelt_out else (validation_data, None, None)
            if not isinstance(validation_data, Unknown):
                _step(self, "test_step", first_batch(x, y, weights, kwargs.get("validation_batch_size", batch_size)))
        _call_back(self, callbacks)
        self.history = History()
        return self.history

    def evaluate(
        self,
        x: Value = None,
        y: Value = None,
        batch_size: Value = None,
        verbose: Value = "auto",
        sample_weight: Value = None,
        *rest: Value,
        **kwargs: Value,
    ) -> Value:
        _step(self, "test_step", first_batch(x, y, sample_weight, batch_size))
        return _scores()

    def predict(self, x: Value, batch_size: Value = None, *rest: Value, steps: Value = None, **kwargs: Value) -> Value:
        batch = first_batch(x, None, None, batch_size)
        return _gathered(_predicted(self, batch), batch, batch.samples if steps is None and len(rest) < 2 else None)

    # These five are of Keras 2.
    def fit_generator(self, generator: Value, *rest: Value, **kwargs: Value) -> Value:
        given = dict(
            zip(("steps_per_epoch", "epochs", "verbose", "callbacks", "validation_data"), rest, strict=False), **kwargs
        )
        return Trainer.fit(self, generator, **given)

    def evaluate_generator(self, generator: Value, *rest: Value, **kwargs: Value) -> Value:
        return Trainer.evaluate(self, generator)

    def predict_generator(self, generator: Value, *rest: Value, **kwargs: Value) -> Value:
        return Trainer.predict(self, generator)

    predict_proba = predict

    def predict_classes(self, x: Value, batch_size: Value = None, verbose: Value = 0) -> Value:
        scores = Trainer.predict(self, x, batch_size)
        if not isinstance(scores, Tensor) or not isinstance(units := size_along(scores.shape, -1), int):
            return host().unknown("the classes that a model predicted")
        return scores.like(scores.shape, "int32") if units == 1 else scores.like(scores.shape[:-1], "int64")

    def train_on_batch(self, x: Value, y: Value = None, sample_weight: Value = None, **kwargs: Value) -> Value:
        _step(self, "train_step", whole_batch(x, y, sample_weight))
        return _scores()

    def test_on_batch(self, x: Value, y: Value = None, sample_weight: Value = None, **kwargs: Value) -> Value:
        _step(self, "test_step", whole_batch(x, y, sample_weight))
        return _scores()

    def predict_on_batch(self, x: Value) -> Value:
        return with_tensors(lambda y: Tensor(y.shape, y.dtype, "numpy"), _predicted(self, whole_batch(x)))

    def train_step(self, data: Value) -> Value:
        return _usual_step(self, _unpacked(data), training=True)

    def test_step(self, data: Value) -> Value:
        return _usual_step(self, _unpacked(data), training=False)

    def predict_step(self, data: Value) -> Value:
        return host().call(self, _unpacked(data).x, training=False)

    def compute_loss(
        self, x: Value = None, y: Value = None, y_pred: Value = None, *rest: Value, **kwargs: Value
    ) -> Tensor:
        for loss, labels, scores in _per_output(self, vars(self).get("loss"), y, y_pred):
            try:
                apply_loss(loss, labels, scores)
            except Unsure:
                continue
        return eager((), floatx())

    def compute_metrics(self, x: Value, y: Value, y_pred: Value, sample_weight: Value = None) -> Value:
        wanted = vars(self).get("_compiled_metrics")
        if isinstance(y, Tensor) and isinstance(y_pred, Tensor) and isinstance(wanted, (tuple, list)):
            for metric in flat(wanted):
                try:
                    apply_metric(metric, y, y_pred)
                except Unsure:
                    continue
        return Dict((), _scores())


def _scores() -> Unknown:
    return host().unknown("what a model scored", free=True)


def _unpacked(data: Value) -> Batch:
    if isinstance(data, Unknown):
        return Batch(data.derived(), data.derived())
    is_packed = isinstance(data, (tuple, list)) and not has_gap(data) and 1 <= len(data) <= 3
    return Batch(*data) if is_packed else Batch(data)


def _packed(batch: Batch) -> Value:
    if batch.y is None:
        return (batch.x,) if isinstance(batch.x, (tuple, list)) else batch.x
    return batch[: 2 if batch.weights is None else 3]


def _step(model: Value, name: str, batch: Batch) -> None:
    method = own_method(model, name)
    if method is None:
        _usual_step(model, batch, training=name == "train_step")
    elif parameter_names(model, name)[:1] != ["state"]:  # As on jax, where a step is given all the weights too.
        host().call_method(model, name, _packed(batch))


def _usual_step(model: Value, batch: Batch, *, training: bool) -> Value:
    outputs = host().call(model, batch.x, training=training)
    given = batch.x, batch.y, outputs
    if own_method(model, "compute_loss") is not None:
        host().call_method(model, "compute_loss", x=given[0], y=given[1], y_pred=given[2], sample_weight=batch.weights)
        return Dict((), _scores())
    # A loss that broadcasts fails only when it meets the sizes of a real batch.
    x, y, outputs = with_first_size(given, batch)
    Trainer.compute_loss(model, x, y, outputs)
    return (
        Dict((), _scores()) if own_method(model, "compute_metrics") else Trainer.compute_metrics(model, x, y, outputs)
    )


def _per_output(model: Value, loss: Value, labels: Value, outputs: Value) -> list[tuple[Value, Tensor, Tensor]]:
    """Each loss with its labels and its output, where it is plain which belong together."""
    scores, names = flat(outputs), _output_names(model, outputs)

    def spread(nest: Value) -> list[Value]:
        if isinstance(nest, Dict):
            return [nest.get(name) for name in names] if len(names) == len(scores) else []
        return flat(nest)

    losses = spread(loss) if is_nest(loss) else [loss] * len(scores)
    targets = spread(labels)
    if has_gap((*scores, *losses, *targets)) or not len(scores) == len(losses) == len(targets):
        return []
    triples = zip(losses, targets, scores, strict=True)
    return [(one, y, output) for one, y, output in triples if isinstance(y, Tensor) and isinstance(output, Tensor)]


def _output_names(model: Value, outputs: Value) -> list[Value]:
    if isinstance(outputs, Dict):
        return sorted(outputs, key=str)
    graph = vars(model).get("_graph")
    makers = map(maker_of, flat(graph.outputs)) if isinstance(graph, Graph) else ()
    return [maker and vars(maker).get("name") for maker in makers]


def _predicted(model: Value, batch: Batch) -> Value:
    if own_method(model, "predict_step") is None:
        return host().call(model, batch.x, training=False)
    return host().call_method(model, "predict_step", _packed(batch))


def _gathered(outputs: Value, batch: Batch, samples: Dim) -> Value:
    """The outputs of all batches, end to end."""
    fed = [size_along(x.shape, 0) for x in tensors_in(batch.x) if x.shape]

    def joined(y: Tensor) -> Tensor:
        if not split(y.shape)[0]:
            return Tensor(y.shape or (None,), y.dtype, "numpy")
        is_per_sample = y.shape[0] is not None and y.shape[0] in fed[:1]
        rest = [None if is_dynamic(size) else size for size in y.shape[1:]]
        made = Tensor((samples if is_per_sample else None, *rest), y.dtype, "numpy")
        made.cause = y.cause
        return made

    return with_tensors(joined, outputs)


def _call_back(model: Value, callbacks: Value) -> None:
    """The checked code's own callbacks may each have run, any number of times."""
    for callback in flat(callbacks):
        if isinstance(callback, Instance) and callback._cls_ is not None:
            callback.model = model
            for hook in _HOOKS:
                if own_method(callback, hook) is not None:
                    _perhaps_call(callback, hook)


def _perhaps_call(callback: Value, hook: str) -> None:
    counts = [] if hook.startswith(("on_train", "on_test")) and "batch" not in hook else ["int"]
    given = [*[host().unknown("the count of a step", kind="int", free=True) for _ in counts], _scores()]
    host().either(lambda: host().call_method(callback, hook, *given), lambda: None)
