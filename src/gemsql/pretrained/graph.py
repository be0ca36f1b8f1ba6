"""The ONNX graph of a BERT or RoBERTa encoder, made from its config and weights, so that a query needs no torch."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from onnx import ModelProto, NodeProto, TensorProto, helper, numpy_helper

from gemsql.errors import GemsqlError

FAMILIES = ("bert", "roberta", "xlm-roberta")
INPUTS = ("ids", "segments", "mask")
# Without VNNI, x86 adds two products of a byte and a weight in 16 bits, which larger weights overflow.
WEIGHT_LEVELS = 64


def encoder_graph(config: Mapping[str, Any], weights: Mapping[str, np.ndarray], quantized: bool) -> ModelProto:
    """Its outputs are `states`, the last layer's, and `logits` if the weights have a head for answers or classes.

    A quantized graph scales each token by itself, so that a text's numbers do not depend on its batch.
    """
    if config.get("model_type") not in FAMILIES or config.get("hidden_act") != "gelu":
        raise GemsqlError(f"A model of type {config.get('model_type')!r} cannot be run. Use a BERT or RoBERTa encoder.")
    graph = _Graph(weights, quantized)
    epsilon = config["layer_norm_eps"]
    states = graph.normalized(_embeddings(graph, config), "embeddings", epsilon)
    blocked = graph.node("Sub", graph.node("Cast", "mask", to=TensorProto.FLOAT), graph.constant(1.0))
    blocked = graph.node("Unsqueeze", graph.node("Mul", blocked, graph.constant(1e9)), graph.constant([1, 2], np.int64))
    for number in range(config["num_hidden_layers"]):
        layer = f"encoder.layer.{number}"
        attended = graph.dense(_attention(graph, states, blocked, layer, config), f"{layer}.attention.output.dense")
        states = graph.normalized(graph.node("Add", attended, states), f"{layer}.attention.output", epsilon)
        inner = graph.node("Gelu", graph.dense(states, f"{layer}.intermediate.dense"))
        states = graph.node("Add", graph.dense(inner, f"{layer}.output.dense"), states)
        states = graph.normalized(states, f"{layer}.output", epsilon)
    return graph.model({"states": states} | _head(graph, states))


def _embeddings(graph: _Graph, config: Mapping[str, Any]) -> str:
    # RoBERTa counts positions from after its padding token.
    first = 0 if config["model_type"] == "bert" else config["pad_token_id"] + 1
    places = graph.constant(graph.weights["embeddings.position_embeddings.weight"][first:])
    places = graph.node("Slice", places, graph.constant([0], np.int64), graph.node("Shape", "ids", start=1))
    segments = graph.node(
        "Gather", graph.constant(graph.weights["embeddings.token_type_embeddings.weight"]), "segments"
    )
    words = graph.weights["embeddings.word_embeddings.weight"]
    if not graph.quantized:
        return graph.node("Sum", graph.node("Gather", graph.constant(words), "ids"), places, segments)
    levels, scale = _quantize(words, 127)
    rows = graph.node("Cast", graph.node("Gather", graph.constant(levels, np.int8), "ids"), to=TensorProto.FLOAT)
    return graph.node(
        "Sum", graph.node("Mul", rows, graph.node("Gather", graph.constant(scale), "ids")), places, segments
    )


def _attention(graph: _Graph, states: str, blocked: str, layer: str, config: Mapping[str, Any]) -> str:
    heads = config["num_attention_heads"]
    size = config["hidden_size"] // heads

    def by_head(name: str, order: list[int]) -> str:
        projected = graph.dense(states, f"{layer}.attention.self.{name}")
        parted = graph.node("Reshape", projected, graph.constant([0, 0, heads, size], np.int64))
        return graph.node("Transpose", parted, perm=order)

    scores = graph.node("MatMul", by_head("query", [0, 2, 1, 3]), by_head("key", [0, 2, 3, 1]))
    shares = graph.node("Softmax", graph.node("Add", graph.node("Mul", scores, graph.constant(size**-0.5)), blocked))
    mixed = graph.node("Transpose", graph.node("MatMul", shares, by_head("value", [0, 2, 1, 3])), perm=[0, 2, 1, 3])
    return graph.node("Reshape", mixed, graph.constant([0, 0, -1], np.int64))


def _head(graph: _Graph, states: str) -> dict[str, str]:
    if "qa_outputs.weight" in graph.weights:
        return {"logits": graph.exact_dense(states, "qa_outputs")}
    for pooler, classifier in (("classifier.dense", "classifier.out_proj"), ("pooler.dense", "classifier")):
        if f"{classifier}.weight" in graph.weights:
            first = graph.node("Gather", states, graph.constant(0, np.int64), axis=1)
            return {"logits": graph.exact_dense(graph.node("Tanh", graph.exact_dense(first, pooler)), classifier)}
    return {}


def _quantize(rows: np.ndarray, levels: int) -> tuple[np.ndarray, np.ndarray]:
    scale = np.maximum(np.abs(rows).max(axis=-1, keepdims=True), 1e-9).astype(np.float32) / levels
    return np.round(rows / scale), scale


class _Graph:
    def __init__(self, weights: Mapping[str, np.ndarray], quantized: bool) -> None:
        self.weights, self.quantized = weights, quantized
        self._nodes: list[NodeProto] = []
        self._constants: list[TensorProto] = []
        self._levels: dict[str, tuple[str, str]] = {}  # of activations, which several layers may share

    def node(self, kind: str, *inputs: str, **attributes: Any) -> str:
        self._nodes.append(helper.make_node(kind, inputs, [f"n{len(self._nodes)}"], **attributes))
        return self._nodes[-1].output[0]

    def constant(self, values: Any, dtype: type = np.float32) -> str:
        self._constants.append(numpy_helper.from_array(np.asarray(values, dtype), f"c{len(self._constants)}"))
        return self._constants[-1].name

    def normalized(self, values: str, name: str, epsilon: float) -> str:
        scale, shift = (self.constant(self.weights[f"{name}.LayerNorm.{part}"]) for part in ("weight", "bias"))
        return self.node("LayerNormalization", values, scale, shift, epsilon=epsilon)

    def exact_dense(self, values: str, name: str) -> str:
        product = self.node("MatMul", values, self.constant(self.weights[f"{name}.weight"].T))
        return self.node("Add", product, self.constant(self.weights[f"{name}.bias"]))

    def dense(self, values: str, name: str) -> str:
        if not self.quantized:
            return self.exact_dense(values, name)
        if values not in self._levels:
            largest = self.node("ReduceMax", self.node("Abs", values), self.constant([-1], np.int64))
            step = self.node("Mul", largest, self.constant(1 / 127))
            scaled = self.node("Div", values, step)
            self._levels[values] = self.node("QuantizeLinear", scaled, self.constant(1.0), self._zero()), step
        (levels, step), (weights, scale) = (
            self._levels[values],
            _quantize(self.weights[f"{name}.weight"], WEIGHT_LEVELS),
        )
        factors = levels, self.constant(weights.T, np.int8), self.constant(1.0), self.constant(scale[:, 0])
        product = self.node("MatMulIntegerToFloat", *factors, self._zero(), domain="com.microsoft")
        return self.node("Add", self.node("Mul", product, step), self.constant(self.weights[f"{name}.bias"]))

    def _zero(self) -> str:
        return self.constant(128, np.uint8)

    def model(self, outputs: Mapping[str, str]) -> ModelProto:
        nodes = [*self._nodes, *(helper.make_node("Identity", [value], [name]) for name, value in outputs.items())]
        graph = helper.make_graph(
            nodes,
            "encoder",
            [helper.make_tensor_value_info(name, TensorProto.INT64, ["texts", "tokens"]) for name in INPUTS],
            [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in outputs],
            self._constants,
        )
        opsets = [helper.make_opsetid("", 20), helper.make_opsetid("com.microsoft", 1)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=10)
