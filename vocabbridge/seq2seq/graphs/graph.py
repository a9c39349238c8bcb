"""A graph that is written as arithmetic: `g.Tanh(x @ w + b)` adds three nodes to `g`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Union

import numpy
from numpy.typing import NDArray

from vocabbridge.seq2seq.onnx_folder import import_onnx

# The first set with LayerNormalization, and the file version that goes with it.
_OPSET, _IR_VERSION = 17, 8
# Smaller constants stay in the graph, where shape inference can read them.
_EXTERNAL_BYTES = 1024
# onnxruntime maps a weight into memory, and its kernels want it aligned.
_ALIGNMENT = 64

Shape = Sequence[Union[int, str]]


class Port(NamedTuple):
    """An input or an output."""

    name: str
    dtype: str
    shape: Shape
    meaning: str


class Value:
    def __init__(self, graph: Graph, name: str) -> None:
        self.graph = graph
        self.name = name

    def __add__(self, other: object) -> Value:
        return self.graph.Add(self, other)

    def __sub__(self, other: object) -> Value:
        return self.graph.Sub(self, other)

    def __rsub__(self, other: object) -> Value:
        return self.graph.Sub(other, self)

    def __mul__(self, other: object) -> Value:
        return self.graph.Mul(self, other)

    def __truediv__(self, other: object) -> Value:
        return self.graph.Div(self, other)

    def __matmul__(self, other: object) -> Value:
        return self.graph.MatMul(self, other)

    def reshape(self, *shape: int) -> Value:
        """A 0 keeps the size that the axis has."""
        return self.graph.Reshape(self, shape)

    def transpose(self, *axes: int) -> Value:
        return self.graph.Transpose(self, perm=axes)

    def unsqueeze(self, *axes: int) -> Value:
        return self.graph.Unsqueeze(self, axes)

    def at(self, index: object, axis: int) -> Value:
        return self.graph.Gather(self, index, axis=axis)

    def size(self, axis: int) -> Value:
        return self.graph.Shape(self).at(axis, 0)

    def split(self, parts: int) -> list[Value]:
        return self.graph.node("Split", parts, self, axis=-1)

    def to_float(self) -> Value:
        return self.graph.Cast(self, to=1)


class Graph:
    def __init__(self, name: str) -> None:
        self.name = name
        self.inputs: list[Port] = []
        self.outputs: list[Port] = []
        self._nodes: list[tuple[str, list[str], list[str], dict[str, Any]]] = []
        self._output_names: dict[str, str] = {}
        self._constants: dict[str, NDArray[Any]] = {}

    def __getattr__(self, operator: str) -> Callable[..., Value]:
        """An ONNX operator with one output."""
        return lambda *inputs, **attributes: self.node(operator, 1, *inputs, **attributes)[0]

    def node(self, operator: str, outputs: int, *inputs: object, **attributes: Any) -> list[Value]:
        """An input that is no `Value` becomes a constant."""
        given = [(x if isinstance(x, Value) else self.constant(x)).name for x in inputs]
        made = [f"{operator}_{len(self._nodes)}_{index}" for index in range(outputs)]
        self._nodes.append((operator, given, made, attributes))
        return [Value(self, name) for name in made]

    def constant(self, numbers: object) -> Value:
        array = numpy.asarray(numbers)
        name = f"constant_{len(self._constants)}"
        dtype = "<f4" if array.dtype.kind == "f" else "<i8"
        self._constants[name] = array.astype(dtype, order="C", copy=False)
        return Value(self, name)

    def input(self, port: Port) -> Value:
        self.inputs.append(port)
        return Value(self, port.name)

    def output(self, port: Port, value: Value) -> None:
        self.outputs.append(port)
        # An Identity node copies its input, so the node that makes the value takes the name.
        if value.name in self._output_names or value.name in (each.name for each in self.inputs):
            value = self.Identity(value)
        self._output_names[value.name] = port.name

    @property
    def data_file(self) -> str:
        return f"{self.name}.data"

    def external_weights(self) -> dict[str, tuple[int, NDArray[Any]]]:
        """Each large constant, with its offset in the data file."""
        placed, end = {}, 0
        for name, array in self._constants.items():
            if array.nbytes >= _EXTERNAL_BYTES:
                placed[name] = (end, array)
                end += array.nbytes + -array.nbytes % _ALIGNMENT
        return placed

    def serialized(self) -> bytes:
        """The ONNX file, which refers to the data file for its large constants."""
        onnx = import_onnx("onnx")
        helper, external = onnx.helper, self.external_weights()

        def element_type(dtype: object) -> int:
            return int(helper.np_dtype_to_tensor_dtype(numpy.dtype(str(dtype))))

        def described(ports: list[Port]) -> list[Any]:
            return [
                helper.make_tensor_value_info(name, element_type(dtype), shape, meaning)
                for name, dtype, shape, meaning in ports
            ]

        def tensor(name: str, array: NDArray[Any]) -> Any:
            if name not in external:
                return onnx.numpy_helper.from_array(array, name)
            proto = onnx.TensorProto(name=name, data_type=element_type(array.dtype))
            proto.dims.extend(array.shape)
            proto.data_location = proto.EXTERNAL
            place = {
                "location": self.data_file,
                "offset": external[name][0],
                "length": array.nbytes,
            }
            for key, value in place.items():
                proto.external_data.add(key=key, value=str(value))
            return proto

        def named(values: list[str]) -> list[str]:
            return [self._output_names.get(name, name) for name in values]

        graph = helper.make_graph(
            [
                helper.make_node(operator, named(given), named(made), **attributes)
                for operator, given, made, attributes in self._nodes
            ],
            self.name,
            described(self.inputs),
            described(self.outputs),
            [tensor(name, array) for name, array in self._constants.items()],
        )
        model = helper.make_model(
            graph,
            producer_name="vocabbridge",
            ir_version=_IR_VERSION,
            opset_imports=[helper.make_opsetid("", _OPSET)],
        )
        return bytes(model.SerializeToString())
