"""Writes onnx.zip and the models of BY_HAND into the working directory. Needs ONNX 1.22 and ONNX Runtime 1.26.

Each file in the archive is a model whose value got/N has an initializer want/N, with what ONNX Runtime computed for it.
"""

import zipfile
from typing import Any

import numpy as np
import onnxruntime
from onnx import TensorProto, helper, numpy_helper, parser, save

BY_HAND = {
    "map": 'g (map(string, float) x) => (float[1,3] y) { y = ai.onnx.ml.DictVectorizer<string_vocabulary = ["a", "b", "c"]>(x) }',
    "sequence": "g (float[N] x) => (seq(float[M]) y) <int64 size = {2}> { y = SplitToSequence(x, size) }",
    # 16896 is the bits of 3 as a float16.
    "fed": """g (float16 x, bool going, int64 turns) => (float16 y) <float16 x = {16896}, bool going = {1}, int64 turns = {3}> {
        square = Mul(x, x)
        start = Abs(square)
        y = Loop<body = b (int64 i, bool c, float16 a) => (bool d, float16 twice) { d = Identity(c) twice = Add(a, a) }>(turns, going, start)
    }""",
}

rng = np.random.default_rng(1)
models: dict[str, bytes] = {}
nodes: list[Any] = []
weights: list[Any] = []


def normal(*shape: int) -> Any:
    return rng.standard_normal(shape).astype(np.float32)


def octets(*shape: int) -> Any:
    return rng.integers(0, 256, shape, np.uint8)


def name_of(x: Any) -> str:
    if x is None or isinstance(x, str):
        return x or ""
    weights.append(x if isinstance(x, TensorProto) else numpy_helper.from_array(np.asarray(x)))
    weights[-1].name = f"w{len(weights)}"
    return str(weights[-1].name)


def node(op: str, *inputs: Any, outputs: int = 1, **attributes: Any) -> Any:
    """Adds a node. An op that starts with a dot is in the com.microsoft domain."""
    names = [f"n{len(nodes)}_{i}" for i in range(outputs)]
    domain = "com.microsoft" if op[0] == "." else ""
    nodes.append(helper.make_node(op.lstrip("."), [name_of(x) for x in inputs], names, domain=domain, **attributes))
    return names[0] if outputs == 1 else names


def case(name: str, *results: str, opset: int = 21) -> None:
    """Makes a model of the nodes that were added since the last case."""
    nodes.extend(helper.make_node("Identity", [x], [f"got/{i}"]) for i, x in enumerate(results))
    graph = helper.make_graph(nodes, name, [], [helper.make_empty_tensor_value_info(f"got/{i}") for i in range(len(results))], weights)
    model = helper.make_model(graph, ir_version=10, opset_imports=[helper.make_opsetid("", opset), helper.make_opsetid("com.microsoft", 1)])
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level, options.log_severity_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL, 3
    values = onnxruntime.InferenceSession(model.SerializeToString(), options).run(None, {})
    model.graph.initializer.extend(numpy_helper.from_array(value, f"want/{i}") for i, value in enumerate(values))
    models[name] = model.SerializeToString()
    nodes.clear()
    weights.clear()


def add_halves() -> None:
    x = np.array([[300, -400, 2], [1, 2, 3]], np.float16)
    scores = node("Transpose", node("MatMul", x, x.T.copy()))
    case("half_scores", node("Softmax", node("Mul", scores, np.float16(1e-5))))
    case("half_norm", node("Div", x, node("Sqrt", node("ReduceMean", node("Pow", x, np.float16(2)), [-1]))))


def add_small_types() -> None:
    x = np.array([[0, 0.3, -1.7, 2.5], [1e-3, -9, 470, -1e6]], np.float32)
    scales = np.array([0.5, 2], np.float32)
    for name in ("FLOAT8E4M3FN", "FLOAT8E4M3FNUZ", "FLOAT8E5M2", "FLOAT8E5M2FNUZ"):
        kind = getattr(TensorProto, name)
        codes = helper.make_tensor("", kind, [256], bytes(range(256)), raw=True)
        casts = [node("Cast", y, to=TensorProto.FLOAT) for y in (codes, node("Cast", x, to=kind), node("Cast", x, to=kind, saturate=0))]
        zero = name_of(helper.make_tensor("", kind, [2], bytes(2), raw=True))
        case(name, *casts, node("DequantizeLinear", node("QuantizeLinear", x, scales, zero, axis=0), scales, zero, axis=0))
    for name in ("INT4", "UINT4"):
        kind = getattr(TensorProto, name)
        zero = node("Constant", value=helper.make_tensor("", kind, [2], [1, 3]))
        levels = node("QuantizeLinear", x, scales, zero, axis=0)
        stored = helper.make_tensor("", kind, [2, 3], octets(3).tobytes(), raw=True)
        case(
            name,
            node("DequantizeLinear", node("Transpose", levels), scales, zero),
            node("DequantizeLinear", node("Transpose", stored), scales),
            node("DequantizeLinear", node("QuantizeLinear", x, scales[0], output_dtype=kind), scales[0]),
            node("Cast", node("Cast", x[:, :3], to=kind), to=TensorProto.FLOAT),
        )


def add_experts() -> None:
    x, scores = normal(3, 16) / 4, normal(3, 3)
    gated: dict[str, Any] = {
        "activation_type": "swiglu", "swiglu_fusion": 1, "activation_alpha": 1.7, "activation_beta": 1.0, "swiglu_limit": 1.0, "k": 2,
    }
    plain = [name_of(w) for w in (normal(3, 4, 16), normal(3, 4), normal(3, 16, 4), normal(3, 16))]
    case("moe", *(node(".MoE", x, scores, *plain, k=2, activation_type=a) for a in ("relu", "gelu", "silu", "identity")))
    case("moe_gated", node(".MoE", x, scores, normal(3, 8, 16), None, normal(3, 16, 4), normalize_routing_weights=1, **gated))
    for bits in (4, 8):
        size = 2 * bits
        first, second = (octets(3, 32, size), normal(3, 32) / 2**bits, normal(3, 32)), (octets(3, 16, size), normal(3, 16) / 2**bits, None)
        shared = [name_of(w) for w in (x, scores, *first, *second)]
        mixed = [
            node(".QMoE", *shared, *[None] * 6, np.abs(scores), expert_weight_bits=bits, normalize_routing_weights=n, **gated)
            for n in (0, 1)
        ]
        case(f"qmoe_{bits}", node(".QMoE", *shared, expert_weight_bits=bits, **gated), *mixed)
        first, second = (
            (octets(3, 64, 2 * size), normal(3, 64, 2) / 2**bits, None),
            (octets(3, 32, 2 * size), normal(3, 32, 2) / 2**bits, None),
        )
        zeros = octets(3, 64, bits // 4), octets(3, 32, bits // 4)
        inputs = (normal(3, 32) / 4, scores, *first, *second, None, None, None, *zeros)
        case(f"qmoe_blocks_{bits}", node(".QMoE", *inputs, expert_weight_bits=bits, block_size=16, **gated))


def add_others() -> None:
    a, b, image = normal(2, 3), normal(4, 3), normal(1, 2, 2, 5)
    window: dict[str, Any] = {"kernel_shape": [3, 2], "strides": [3, 2]}
    case("wide_pools", *(node(op, image, **window) for op in ("MaxPool", "AveragePool", "LpPool")))
    for opset in (11, 19):
        case(f"wide_pool_{opset}", node("AveragePool", image, count_include_pad=1, **window), opset=opset)
    case("empty_cache", node("Concat", node("Reshape", normal(0), node("Abs", [1, 0]), allowzero=1), a, axis=1))
    case("distances", *(node(".CDist", a, b, metric=metric) for metric in ("euclidean", "sqeuclidean")))
    case("hashes", node(".MurmurHash3", np.array(["", "gerun"], object), positive=0), node(".MurmurHash3", [5, -1], seed=7, positive=1))
    case("codes", *(node(".MatMulBnb4", normal(2, 16), octets(32), normal(2), K=16, N=4, block_size=32, quant_type=t) for t in (0, 1)))
    boxes = np.array([[0.1, 0.2, 0.9, 1.2]], np.float32), np.zeros(1, np.int32), np.array([2, 3], np.int32)
    case("crops", *(node(".CropAndResize", image, *boxes, mode=mode, extrapolation_value=9.0) for mode in ("bilinear", "nearest")))
    case(
        "arrays",
        node(".Range", node("Neg", np.int32(2)), np.int32(5)),
        node(".ExpandDims", a, node("Neg", np.int32(1))),
        node(".GatherND", a, [[1, 2]]),
        node(".Pad", a, node("Abs", [0, 1, 1, 0]), mode="edge"),
        *node(".Unique", np.array([2, 1, 2], np.float32), outputs=3),
        node(".NhwcMaxPool", octets(1, 3, 4, 2), **window),
        node(".MatMulInteger16", (a * 999).astype(np.int16), (b.T * 999).astype(np.int16)),
    )
    alpha = {"activation_alpha": 0.7}
    activations: dict[str, Any] = {
        "Elu": alpha,
        "ThresholdedRelu": alpha,
        "Selu": alpha | {"activation_gamma": 1.2},
        "Softplus": {},
        "Softsign": {},
    }
    activations |= dict.fromkeys(["ScaledTanh", "ParametricSoftplus"], alpha | {"activation_beta": 0.4})
    case("fused_gemm", *(node(".FusedGemm", a, b, transB=1, activation=name, **more) for name, more in activations.items()))
    levels, scale, zero = octets(2, 2, 8).view(np.int8) // 4, np.full(2, 0.02, np.float32), np.zeros(2, np.int8)
    inputs = (normal(3, 1, 2), levels, levels, None, np.array([2], np.int32), None, None, None, scale, zero, scale, zero)
    case("lstm_lengths", *node(".DynamicQuantizeLSTM", *inputs, outputs=3, hidden_size=2, direction="bidirectional"))


for add in (add_halves, add_small_types, add_experts, add_others):
    add()
with zipfile.ZipFile("onnx.zip", "w") as archive:
    for title, content in models.items():
        archive.writestr(zipfile.ZipInfo(title + ".onnx"), content, zipfile.ZIP_DEFLATED)
for title, text in BY_HAND.items():
    save(parser.parse_model('<ir_version: 10, opset_import: ["": 21, "ai.onnx.ml": 3]>' + text), title + ".onnx")
