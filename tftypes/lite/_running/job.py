"""One conversion, from a validated plan to a checked result. Runs in the child process."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from tftypes import Signature, TensorSpec
from tftypes._files.durable import make_folder
from tftypes._runtime.litert import LiteModel
from tftypes._runtime.signatures import DEFAULT_SIGNATURE
from tftypes._text import listed, quoted
from tftypes.lite._errors import ConverterError
from tftypes.lite._flags.enums import DATA_TYPES, EIGHT_BIT, FileFormat, IODataType, dtype_name
from tftypes.lite._flags.model import ArraysExtraInfo, InputArray, ModelFlags, RnnState
from tftypes.lite._flags.ports import Port, tensor_name
from tftypes.lite._flags.quantization import Quantization
from tftypes.lite._flags.toco import TocoFlags
from tftypes.lite._planning.graph import FAKE_QUANT, Graph
from tftypes.lite._planning.plan import Route
from tftypes.lite._planning.ranges import resolve_entries
from tftypes.lite._planning.report import Report
from tftypes.lite._planning.samples import Sample, sample_arrays
from tftypes.lite._running import dot, edits, tensorflow, trial, verify
from tftypes.lite._running.flatbuffer import Flatbuffer
from tftypes.lite._running.result import Conversion, described


class Job:
    def __init__(
        self, route: Route, graph: bytes | None, samples: list[Sample] | None, max_error: float | None
    ) -> None:
        self.route, self.plan, self.samples, self.max_error = route, route.plan, samples, max_error
        self.model_flags, self.toco_flags = route.plan.model_flags, route.plan.toco_flags
        self.inputs, self.outputs = route.inputs, route.outputs
        self.original: Any = route.saved_model or graph
        self.notes = list(route.plan.notes)
        self.named_ranges: dict[str, tuple[float, float]] = {}
        self.constants: dict[str, tuple[Sequence[int], float]] = {}
        self.fetched = list(dict.fromkeys(port.tensor for port in route.outputs))

    def run(self) -> Conversion:
        content = self._from_graph() if self.route.freezes else self._from_saved_model()
        if self.toco_flags.output_format is FileFormat.TENSORFLOW_GRAPHDEF:
            return self._graph_result(content)
        model = self._finished(content)
        if found := list(verify.differences(model, self.plan, self.inputs, self.outputs, self.named_ranges)):
            raise ConverterError(f"the converted model is not what was asked for: {'; '.join(found)}")
        if self.plan.mode == "calibrated_int8" and (layers := list(verify.float_layers(model))):
            self.notes.append(f"{listed(layers)} stayed float, for want of a quantised operator")
        content = model.to_bytes()
        runnable = LiteModel(content, label="the converted model")
        max_error = self._try(model, runnable)
        if self.toco_flags.output_format is FileFormat.GRAPHVIZ_DOT:
            content = dot.draw(model)
        return described(content, runnable, self.plan, self.notes, max_error)

    def _from_saved_model(self) -> bytes:
        saved = self.original
        flags = ModelFlags(saved_model_dir=saved.folder, saved_model_tags=saved.tags)
        flags = flags.replace(saved_model_exported_names=[saved.key], saved_model_version=1)
        return tensorflow.run_engine("mlir", flags, self._engine_flags(), None)

    def _from_graph(self) -> bytes:
        graph_def = self._frozen()
        if any(port.dtype is None or port.shape is None for port in self.inputs):
            self.inputs = tensorflow.inferred(graph_def, self.inputs)
            if self.model_flags.variable_batch:
                self.inputs = [p._replace(shape=p.shape and (-1, *p.shape[1:])) for p in self.inputs]
            self.samples = self.samples and sample_arrays(self.samples, self.inputs)
        entries = self._entries(graph_def)
        if self.toco_flags.drop_fake_quant:
            edits.drop_fake_quant(graph_def)
        fed = edits.cut_inputs(graph_def, self.inputs)
        graph, fetched = Graph(graph_def), self.fetched
        states = self._states(graph)
        self.constants = {
            e.name: (e.shape or (), e.constant_float_value) for e in entries if e.has("constant_float_value")
        }
        entries = [entry for entry in entries if entry.name not in self.constants]
        # TOCO refuses a placeholder that is not an input, but turns a constant into a state.
        stand_ins = {state.state_array: ([1] * (state.num_dims - 1) + [state.size], 0.0) for state in states}
        edits.make_constants(graph_def, self.constants | stand_ins)
        if self.plan.engine == "mlir":
            moved = edits.add_ranges(graph_def, {entry.name: (entry.min, entry.max) for entry in entries})
            fetched, entries = [moved.get(tensor, tensor) for tensor in fetched], []
        roots = [*fetched, *(state.back_edge_source_array for state in states)]
        graph_def = edits.pruned(graph_def, roots, fed, control=not self.toco_flags.drop_control_dependency)
        if self.toco_flags.inference_type is IODataType.FLOAT and Graph(graph_def).has_op(FAKE_QUANT):
            self.notes.append("the graph's FakeQuant nodes still round its values; drop_fake_quant removes them")
        flags = ModelFlags(
            input_arrays=list(map(self._engine_input, fed, self.model_flags.input_arrays, self.inputs)),
            output_arrays=fetched,
            rnn_states=states,
            arrays_extra_info=ArraysExtraInfo(entries=entries),
            change_concat_input_ranges=self.model_flags.change_concat_input_ranges,
            allow_nonascii_arrays=True,
        )
        if self.toco_flags.dump_graphviz_dir:
            make_folder(Path(self.toco_flags.dump_graphviz_dir))
        return tensorflow.run_engine(self.plan.engine, flags, self._engine_flags(), graph_def.SerializeToString())

    def _frozen(self) -> Any:
        if self.route.saved_model is None:
            return tensorflow.parse_graph(self.original)
        graph_def = tensorflow.freeze(self.original, self.inputs, self.outputs)
        needed = Graph(graph_def).needed(self.fetched, [port.tensor for port in self.inputs], control=True)
        alone = type(graph_def)(node=[node for node in graph_def.node if node.name in needed])
        if stateful := Graph(alone).stateful_ops():
            raise ConverterError(
                f"these flags need the model frozen, but it keeps state ({listed(stateful)}): "
                "convert its whole signature with its own shapes, as float or with samples"
            )
        return graph_def

    def _entries(self, graph_def: Any) -> list[ArraysExtraInfo.Entry]:
        """A SavedModel's inner arrays have names only now, so the entries are resolved here a second time."""
        if not (entries := self.model_flags.arrays_extra_info.entries):
            return []
        report, graph = Report(), Graph(graph_def)
        graph.has_calls = False
        merged, named = resolve_entries(graph, entries, self.inputs, self.outputs, report)
        if self.toco_flags.inference_type not in EIGHT_BIT and any(entry.has("min") for entry in merged.values()):
            report.refuse("the extra info gives ranges to inner arrays, but only the inputs are quantised")
        report.raise_problems()
        self.named_ranges = {tensor: (merged[tensor].min, merged[tensor].max) for tensor in sorted(named)}
        return list(merged.values())

    def _states(self, graph: Graph) -> list[RnnState]:
        states = []
        for state in self.model_flags.rnn_states:
            array, source = tensor_name(state.state_array), tensor_name(state.back_edge_source_array)
            if array in graph.consumers and source in graph:
                states.append(state.replace(state_array=array, back_edge_source_array=source))
            else:
                self.notes.append(f"the RNN state {quoted(array)} is discarded: the graph does not use it")
        return states

    def _engine_input(self, name: str, array: InputArray, port: Port) -> InputArray:
        given = InputArray(name=name, shape=port.shape, data_type=DATA_TYPES[port.dtype or "float32"])
        quantization = verify.input_quantization(array, self.plan)
        if quantization is None or self.plan.mode not in ("uint8", "int8"):
            return given
        return given.with_range(quantization.min, quantization.max, self.toco_flags.inference_type)

    def _engine_flags(self) -> TocoFlags:
        """MLIR applies the input type to the whole model, so the engines get one type and inputs are retyped after."""
        flags = self.toco_flags
        body = flags.inference_type if self.plan.mode in ("uint8", "int8") else IODataType.FLOAT
        is_drawn = flags.output_format is FileFormat.GRAPHVIZ_DOT
        output_format = FileFormat.TFLITE if is_drawn else flags.output_format
        flags = flags.replace(inference_type=body, inference_input_type=body, output_format=output_format)
        if self.plan.engine == "toco" and not flags.has("split_tflite_lstm_inputs"):
            flags = flags.replace(split_tflite_lstm_inputs=False)  # LiteRT cannot run the split cell that TOCO writes.
        # As in TensorFlow's own front end; the older quantiser knows fewer operators.
        if self.plan.mode == "dynamic_range" and self.plan.engine == "mlir":
            name = "enable_mlir_dynamic_range_quantizer"
            flags = flags if flags.has(name) else flags.replace(**{name: True})
        return flags

    def _finished(self, content: bytes) -> Flatbuffer:
        """The engine's model, calibrated if need be, with the inputs and outputs that were asked for."""
        model, saved = Flatbuffer(content), self.route.saved_model
        if saved and not self.route.freezes:
            keys = ({p.tensor: p.key for p in saved.inputs}, {p.tensor: p.key for p in saved.outputs})
            model.order_by_signature(
                [keys[0][p.tensor] for p in self.inputs], [keys[1][p.tensor] for p in self.outputs]
            )
        elif (len(model.inputs), len(model.outputs)) != (len(self.inputs), len(self.fetched)):
            raise ConverterError(f"the {self.plan.engine} engine added or dropped an input or an output")
        else:
            model.graph.outputs = [model.graph.outputs[self.fetched.index(port.tensor)] for port in self.outputs]
        key = saved.key if saved else DEFAULT_SIGNATURE
        names = ([port.key for port in self.inputs], [port.key for port in self.outputs])
        stated = [verify.input_quantization(array, self.plan) for array in self.model_flags.input_arrays]
        ranges = {position: quantization for position, quantization in enumerate(stated) if quantization}
        input_type, body = self.toco_flags.inference_input_type, self.toco_flags.inference_type
        if self.plan.mode == "calibrated_int8":
            model.sign(key, *names)
            interface = "float32" if input_type is IODataType.FLOAT else dtype_name(body)
            content = tensorflow.calibrate(model.to_bytes(), self.samples or (), ranges, self.toco_flags, interface)
            model = Flatbuffer(content)
            model.order_by_signature(*names)
        if input_type in EIGHT_BIT and input_type is not body:
            for position, port in enumerate(self.inputs):
                if port.dtype == "float32":
                    quantization = ranges.get(position) or model.quantization_of_input(position)
                    model.retype_input(position, Quantization(quantization.min, quantization.max, input_type))
        model.sign(key, *names)
        return model

    def _try(self, model: Flatbuffer, runnable: LiteModel) -> float | None:
        """Run the model, if LiteRT can. Gives the largest error on the samples."""
        if (custom := model.custom_names()) and not trial.has_every_kernel(runnable, self.inputs):
            needs = "the Flex delegate" if all(name.startswith("Flex") for name in custom) else "kernels of your own"
            lack = f"LiteRT cannot run {listed(custom)} without {needs}"
            if self.samples:
                raise ConverterError(f"{lack}, so the samples cannot be measured")
            self.notes.append(f"the model is untried: {lack}")
            return None
        if not self.samples or self.model_flags.variable_batch:
            self.notes += trial.try_out(runnable, self.inputs, self.model_flags.variable_batch)
        if not self.samples:
            return None
        # A fresh interpreter, in case the trial changed the model's state.
        runnable = LiteModel(model.to_bytes()) if custom or self.model_flags.variable_batch else runnable
        original = self._reference()
        expected = tensorflow.run_original(original, self.inputs, self.outputs, self.samples)
        errors, notes = trial.measured(runnable, self.inputs, self.outputs, self.samples, expected)
        trial.judge(errors, self.max_error, notes)
        self.notes += notes
        return max(one.largest for one in errors)

    def _reference(self) -> Any:
        """The original model, but for what the flags say about it: a free batch size, and constants."""
        if not (self.route.freezes and (self.model_flags.variable_batch or self.constants)):
            return self.original
        graph_def = self._frozen()
        edits.make_constants(graph_def, self.constants)
        self.inputs = _renamed(self.inputs, edits.cut_inputs(graph_def, self.inputs))
        return graph_def.SerializeToString()

    def _graph_result(self, content: bytes) -> Conversion:
        graph = Graph(tensorflow.parse_graph(content))
        if lost := [port.key for port in (*self.inputs, *self.outputs) if port.tensor not in graph]:
            self.notes.append(f"the engine renamed {listed(lost)}")
        inputs, outputs = ({port.key: _spec(port) for port in ports} for ports in (self.inputs, self.outputs))
        return Conversion(content, Signature(inputs, outputs), None, {}, {}, self.plan, tuple(self.notes))


def _renamed(ports: Sequence[Port], tensors: Sequence[str]) -> list[Port]:
    return [port._replace(tensor=tensor) for port, tensor in zip(ports, tensors, strict=True)]


def _spec(port: Port) -> TensorSpec:
    return InputArray(name=port.tensor, shape=port.shape, data_type=DATA_TYPES.get(port.dtype or "")).to_spec()
