"""Functional, Sequential and subclassed models."""

from tftypes._analysis.host import host
from tftypes._analysis.models.classes import library_member
from tftypes._analysis.models.keras import graphs, members
from tftypes._analysis.models.keras.calling import graph_shape, passed_on, seen_shape
from tftypes._analysis.models.keras.graphs import FIRST_CALL, Graph, maker_of
from tftypes._analysis.models.keras.layers.core import InputLayer
from tftypes._analysis.models.keras.members import GRAPH_LAYERS, is_layer, own_method, run
from tftypes._analysis.models.keras.settings import automatic_name, dtype_name, policy_dtype
from tftypes._analysis.models.keras.specs import InputSpec, class_name, misfit
from tftypes._analysis.models.keras.tensors import eager, is_symbolic
from tftypes._analysis.models.keras.training import Trainer
from tftypes._analysis.models.keras.trees import flat, is_shape, rebuilt
from tftypes._analysis.models.reading import integer
from tftypes._analysis.models.table import Names
from tftypes._analysis.models.tensorflow.nests import is_nest
from tftypes._analysis.shapes import Clash, Unsure, has_rank
from tftypes._analysis.values import Dict, Gap, List, Tensor, Unknown, Value, has_gap

models = Names("keras.models", "keras")


@models()
class Model(Trainer):
    def __init__(self, *args: Value, **kwargs: Value) -> None:
        given = {**dict(zip(("inputs", "outputs", "name"), args, strict=False)), **kwargs}
        if "inputs" not in given or "outputs" not in given:
            Trainer.__init__(self, **kwargs)
            if has_gap(args):
                raise Unsure
            return
        inputs, outputs = given.pop("inputs"), given.pop("outputs")
        if given.get("name") is None and class_name(self) == "Model":
            given["name"] = automatic_name("Functional")
        Trainer.__init__(self, **given)
        _connect(self, inputs, outputs)
        if "trainable" in given:
            self.trainable = given["trainable"]

    def call(self, inputs: Value, training: Value = None, mask: Value = None, **kwargs: Value) -> Value:
        graph = _graph(self)
        starts = flat(graph.inputs)
        given = [_adjusted(self, x, start) for x, start in zip(_matched(graph, inputs), starts, strict=True)]
        return _alone(graphs.replay(graph, given))

    @property
    def layers(self) -> Value:
        listed = vars(self).get(GRAPH_LAYERS)
        if listed is None:
            return members.children(self)
        if not isinstance(listed, tuple):
            raise Unsure
        # Where some are not known, neither is the place of any other.
        return [listed[0]] if has_gap(listed[:1]) else list(listed)

    def get_layer(self, name: Value = None, index: Value = None) -> Value:
        if index is not None:
            return host().item(List(self.layers), integer(index))
        listed = vars(self).get(GRAPH_LAYERS) or members.children(self)
        for layer in listed if isinstance(listed, (tuple, list)) and isinstance(name, str) else ():
            if is_layer(layer) and vars(layer).get("name") == name:
                return layer
        raise Unsure("no layer is known to have that name")

    input = property(lambda self: rebuilt(lambda x: x, _graph(self).inputs))
    output = property(lambda self: rebuilt(lambda x: x, _graph(self).outputs))
    inputs = property(lambda self: flat(_graph(self).inputs))
    outputs = property(lambda self: flat(_graph(self).outputs))

    @property
    def output_names(self) -> Value:
        return [_name_of(x) for x in flat(_graph(self).outputs)]

    def summary(self, *args: Value, **kwargs: Value) -> None:
        pass

    save = save_weights = load_weights = summary

    def get_config(self) -> Value:
        config = Trainer.get_config(self)
        if GRAPH_LAYERS in vars(self):
            config._lost_ = host().unknown("the configuration of a model")
        return config


@models()
class Functional(Model):
    pass


def _alone(nest: Value) -> Value:
    """Keras unpacks a list of one tensor."""
    return nest[0] if isinstance(nest, (tuple, list)) and len(nest) == 1 and not has_gap(nest) else nest


def _name_of(x: Value) -> Value:
    maker = maker_of(x)
    return host().unknown("the name of an operation", kind="str") if maker is None else maker.name


def _graph(model: Value) -> Graph:
    graph = vars(model).get("_graph")
    if isinstance(model, Sequential) and isinstance(vars(model).get("_start"), Tensor):
        graph = Graph(model._start, model._end)
    if not isinstance(graph, Graph):
        raise Unsure("a model whose graph is not known")
    return graph


def _connect(model: Value, inputs: Value, outputs: Value) -> None:
    model.built, model._convert_input_args = True, False
    starts = flat(inputs)
    if not starts or not all(isinstance(one, Tensor) for one in starts):
        setattr(model, GRAPH_LAYERS, (Gap(Unknown(host().unknown("a model whose inputs are not known").cause)),))
        return
    model._graph = graph = Graph(inputs, outputs)
    setattr(model, GRAPH_LAYERS, graphs.layers_of(graph))
    if not any(map(is_nest, inputs.values() if isinstance(inputs, Dict) else inputs if is_nest(inputs) else ())):
        names = sorted(inputs, key=str) if isinstance(inputs, Dict) else map(_name_of, starts)
        model.input_spec = tuple(
            InputSpec(
                shape=(None, *seen_shape(x)[1:]) if has_rank(x.shape) else None, allow_last_axis_squeeze=True, name=name
            )
            for x, name in zip(starts, names, strict=True)
        )


def _matched(graph: Graph, inputs: Value) -> list[Value]:
    """What is given for each of the graph's inputs."""
    starts = flat(graph.inputs)
    if isinstance(inputs, Dict) and inputs._lost_ is None:
        names = sorted(graph.inputs, key=str) if isinstance(graph.inputs, Dict) else list(map(_name_of, starts))
        if all(name in inputs for name in names):
            inputs = [inputs[name] for name in names]
        elif len(starts) > 1 or len(inputs) > 1:
            inputs = host().unknown("inputs under other names than the model's")
    given = flat(inputs)
    if len(given) == len(starts) and not has_gap(given):
        return given
    cause = next((one.cause for one in given if isinstance(one, Unknown)), None)
    return [Unknown(cause) if cause else host().unknown("an input that is no tensor")] * len(starts)


def _adjusted(model: Value, x: Value, start: Tensor) -> Value:
    """The input in the dtype that the model declares, and with a last axis of 1 added or dropped to fit its rank."""
    if x is None:
        return x
    if not isinstance(x, Tensor) or not has_rank(x.shape):
        # A Sequential model checks only the rank.
        is_strict = "_graph" in vars(model)
        sizes = [one if is_strict and isinstance(one, int) else None for one in start.shape[1:]]
        made = eager((None, *sizes) if has_rank(start.shape) and start.shape else start.shape, start.dtype)
        made.cause = getattr(x, "cause", None)
        return made
    shape, extra = x.shape, len(x.shape) - len(start.shape) if has_rank(start.shape) else 0
    if extra == 1 and (shape[-1] == 1 or shape[-1] is None):
        shape = shape[:-1]
    elif extra == -1 and (start.shape[-1] == 1 or start.shape[-1] is None):
        shape = (*shape, 1)
    elif extra:
        raise Clash(misfit(model, start.shape, x))
    return passed_on(x, shape, start.dtype, in_graph=is_symbolic(x))


@models()
class Sequential(Model):
    """Once its input is known, `_start` and `_end` are the symbolic tensors at its two ends."""

    def __init__(self, layers: Value = None, trainable: Value = True, name: Value = None, **kwargs: Value) -> None:
        Trainer.__init__(self, trainable=trainable, name=name, **kwargs)
        self._convert_input_args = False
        self._start: Value = None
        self._end: Value = None
        setattr(self, GRAPH_LAYERS, ())
        for layer in list(host().iterate(layers)) if layers is not None else ():
            run(self, "add", layer)

    def add(self, layer: Value, rebuild: Value = True) -> None:
        layer = maker_of(layer) or layer
        listed = vars(self)[GRAPH_LAYERS]
        if isinstance(layer, InputLayer):
            self._start = self._end = layer.output
            self.built = False
            return
        if listed == () and self._start is None and is_layer(layer):
            self._start = self._end = _declared_input(layer)
        setattr(self, GRAPH_LAYERS, (*listed, layer) if isinstance(listed, tuple) else listed)
        self.built = self._start is not None
        if self._start is not None:
            self._end = _through((layer,), self._end)

    def pop(self, rebuild: Value = True) -> Value:
        listed = vars(self)[GRAPH_LAYERS]
        if not isinstance(listed, tuple) or has_gap(listed) or not listed:
            return host().forget(self)
        setattr(self, GRAPH_LAYERS, listed[:-1])
        if self._start is not None:
            self._end = _through(listed[:-1], self._start)
        return listed[-1]

    def build(self, input_shape: Value = None) -> None:
        if self._start is None and is_shape(input_shape) and has_rank(graph_shape(input_shape)):
            listed = vars(self)[GRAPH_LAYERS]
            first: Value = listed[0] if isinstance(listed, tuple) and listed else None
            dtype = dtype_name(policy_dtype(first) if is_layer(first) else None)
            self._start = InputLayer(batch_shape=input_shape, dtype=dtype).output
            self._end = _through(listed, self._start)
        self.built = True

    def call(self, inputs: Value, training: Value = None, mask: Value = None, **kwargs: Value) -> Value:
        if isinstance(self._start, Tensor):
            inputs = _adjusted(self, _alone(inputs), self._start)
        return _through(vars(self)[GRAPH_LAYERS], inputs)

    @property
    def layers(self) -> Value:
        listed = vars(self)[GRAPH_LAYERS]
        if not isinstance(listed, tuple):
            raise Unsure
        return list(listed)


@Names("keras.models")()
def clone_model(model: Value) -> Value:
    listed = vars(model).get(GRAPH_LAYERS) if isinstance(model, Model) and not own_method(model, "__init__") else None
    if not isinstance(listed, tuple) or has_gap(listed) or not all(map(is_layer, listed)):
        raise Unsure
    if isinstance(model, Sequential):
        first = [] if model._start is None else [_input_like(model._start)]
        return Sequential((*first, *map(_copied, listed)), name=model.name)
    graph = _graph(model)
    inputs = rebuilt(_input_like, graph.inputs)
    copies = {id(layer): _copied(layer) for layer in listed if not isinstance(layer, InputLayer)}
    return Functional(inputs, graphs.replay(graph, flat(inputs), copies), name=model.name)


def _input_like(start: Value) -> Value:
    if not isinstance(start, Tensor):
        raise Unsure
    return InputLayer(batch_shape=seen_shape(start), dtype=start.dtype, name=_name_of(start)).output


def _copied(layer: Value) -> Value:
    """A layer with the same settings and weights, that no graph holds yet."""
    if GRAPH_LAYERS in vars(layer):
        return clone_model(layer)
    copy: Value = host().call(library_member("copy", "deepcopy"), layer)
    if not is_layer(copy):
        raise Unsure
    copy.__dict__.pop(FIRST_CALL, None)
    return copy


def _declared_input(layer: Value) -> Value:
    """The symbolic input that a first layer implies, by its `input_shape` or as a model."""
    shape = vars(layer).get("_input_shape_arg")
    if shape is not None:
        return InputLayer(batch_shape=shape).output
    start = vars(layer).get("_start")
    if isinstance(graph := vars(layer).get("_graph"), Graph):
        start = _alone(graph.inputs)
    return InputLayer(batch_shape=seen_shape(start), dtype=start.dtype).output if isinstance(start, Tensor) else None


def _through(layers: Value, x: Value) -> Value:
    for layer in layers if isinstance(layers, tuple) else (layers,):
        if type(layer) is Gap:
            x = Unknown(layer.cause, "tensor", harmless=True)
        elif is_layer(layer) and is_symbolic(x):  # Building the model makes no row in a table of layers.
            x = host().call_method(layer, "__call__", x)
        else:
            x = host().call(layer, x)
    return x
