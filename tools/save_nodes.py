"""Saves the value of each node of a model as TensorFlow or ONNX Runtime computes it, for `gerun run --compare-nodes`.

    python save_nodes.py model.onnx inputs.npz nodes.npz
    python save_nodes.py frozen.pb inputs.npz nodes.npz
    python save_nodes.py saved_model inputs.npz nodes.npz --signature serving_default

An ONNX model needs onnx and onnxruntime, and the others tensorflow. Neither runtime gives the values inside a loop or a branch.
"""

import argparse
import graphlib
import tempfile
import zipfile
from pathlib import Path

import numpy as np

Arrays = dict[str, np.ndarray]


def from_onnx(path: Path, feeds: Arrays) -> Arrays:
    import onnx
    import onnxruntime

    model = onnx.load(path)
    declared = {output.name for output in model.graph.output}
    for node in model.graph.node:
        model.graph.output.extend(onnx.ValueInfoProto(name=name) for name in node.output if name and name not in declared)
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 3  # errors only
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    with tempfile.TemporaryDirectory() as folder:
        # With its weights apart, the model may be larger than protobuf's 2 GiB.
        exposed = Path(folder, "model.onnx")
        onnx.save(model, exposed, save_as_external_data=model.ByteSize() >= 1 << 30)
        session = onnxruntime.InferenceSession(exposed, options, providers=["CPUExecutionProvider"])
        names = [output.name for output in session.get_outputs() if output.type.startswith("tensor(") and "bfloat" not in output.type]
        texts = {name: np.char.decode(value).astype(object) for name, value in feeds.items() if value.dtype.kind == "S"}
        return dict(zip(names, session.run(names, feeds | texts)))


def from_graph(serialized: bytes, feeds: Arrays, init: list[str]) -> Arrays:
    import tensorflow as tf

    with tf.Graph().as_default() as graph:
        tf.import_graph_def(tf.compat.v1.GraphDef.FromString(serialized), name="")
    fed = {graph.get_tensor_by_name(name if ":" in name else name + ":0"): value for name, value in feeds.items()}
    unreachable = unreachable_nodes(serialized, {tensor.op.name for tensor in fed})
    tensors = [
        tensor
        for node in graph.get_operations()
        if node.name not in unreachable and node.type != "Const"
        for tensor in node.outputs
        if tensor.dtype not in (tf.resource, tf.variant)
    ]
    config = tf.compat.v1.ConfigProto()
    config.graph_options.rewrite_options.disable_meta_optimizer = True
    with tf.compat.v1.Session(graph=graph, config=config) as session:
        for name in init:
            session.run(name, fed)
        return {tensor.name.removesuffix(":0"): np.asarray(value) for tensor, value in zip(tensors, session.run(tensors, fed))}


def unreachable_nodes(serialized: bytes, fed: set[str]) -> set[str]:
    """Names the nodes that need an input without a value, change state, or are inside a loop or a branch."""
    import tensorflow as tf

    nodes = tf.compat.v1.GraphDef.FromString(serialized).node
    writers = ("Assign", "Apply", "ResourceApply", "SparseApply", "ResourceSparseApply", "Save", "Restore", "MakeIterator")
    sources = {node.name: [name.lstrip("^").split(":")[0] for name in node.input] for node in nodes}
    kinds = {node.name: node.op.removeprefix("Ref") for node in nodes}
    for name, own in sources.items():
        sources[name] = [] if name in fed else [source for source in own if kinds[source] != "NextIteration"]
    # A scope is the loops and branches around a node, outermost first. Exit and Merge leave one.
    scopes: dict[str, tuple[str, ...]] = {}
    lacking: set[str] = set()
    for name in graphlib.TopologicalSorter(sources).static_order():
        kind = kinds[name]
        scope = max((scopes[source] for source in sources[name]), key=len, default=())
        if name not in fed and (kind == "Placeholder" or kind.startswith(writers) or lacking.intersection(sources[name])):
            lacking.add(name)
        if kind == "Enter":
            scope += ("loop",)
        elif kind == "Exit":
            scope = scope[: len(scope) - 1 - scope[::-1].index("loop")]
        elif kind == "Switch" and "loop" not in scope:
            scope += ("branch",)
        elif kind == "Merge" and "loop" not in scope:
            scope = scope[:-1]
        scopes[name] = scope
    return lacking | {name for name, scope in scopes.items() if scope}


def from_saved_model(path: Path, feeds: Arrays, signature: str) -> Arrays:
    import tensorflow as tf
    from tensorflow.core.protobuf import saved_model_pb2
    from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2

    model = tf.saved_model.load(str(path))
    function = model.signatures[signature]
    # Freezing also inlines the functions, which brings their nodes within reach.
    frozen = convert_variables_to_constants_v2(function, lower_control_flow=False)
    keys = sorted(function.structured_input_signature[1])
    placed = {placeholder.name: feeds[key] for key, placeholder in zip(keys, frozen.inputs)}
    values = from_graph(frozen.graph.as_graph_def().SerializeToString(), placed, [])
    # Loading leaves out the node that calls the signature's function, and gerun's names start with it.
    meta = saved_model_pb2.SavedModel.FromString((path / "saved_model.pb").read_bytes()).meta_graphs[0]
    caller = next(iter(meta.signature_def[signature].outputs.values())).name.split(":")[0]
    is_call = any(node.name == caller and node.op.endswith("PartitionedCall") for node in meta.graph_def.node)
    return {f"{caller}/{name}": value for name, value in values.items()} if is_call else values


def save(path: Path, values: Arrays) -> None:
    """Does what numpy.savez does, for any names and without pickling strings."""
    with zipfile.ZipFile(path, "w") as archive:
        for name, value in values.items():
            if value.dtype == object:
                value = np.array([s.encode() if isinstance(s, str) else s for s in value.flat], dtype=bytes).reshape(value.shape)
            elif value.dtype.name == "bfloat16":
                value = value.astype(np.float32)
            with archive.open(name + ".npy", "w", force_zip64=True) as member:
                np.lib.format.write_array(member, value, allow_pickle=False)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("model", type=Path, help="an .onnx file, a binary GraphDef, or a SavedModel's folder")
    parser.add_argument("inputs", type=Path, help="an .npz file of inputs by name, as gerun run --input takes it")
    parser.add_argument("nodes", type=Path, help="the .npz file to write")
    parser.add_argument("--signature", default="serving_default", help="a SavedModel's signature")
    parser.add_argument("--init", action="append", default=[], metavar="NODE", help="a GraphDef's node to run first; repeat for more")
    args = parser.parse_args()
    with np.load(args.inputs) as archive:
        feeds = dict(archive)
    if args.model.is_dir():
        values = from_saved_model(args.model, feeds, args.signature)
    elif args.model.suffix.lower() == ".onnx":
        values = from_onnx(args.model, feeds)
    else:
        values = from_graph(args.model.read_bytes(), feeds, args.init)
    save(args.nodes, values)
    print(f"saved {len(values)} values to {args.nodes}")


if __name__ == "__main__":
    main()
