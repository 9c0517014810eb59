"""Prints a table of gerun's latency beside a peer's: ONNX Runtime for .onnx files, TensorFlow for .pb files.

Each model's inputs are in the .npz file of the same name. The gerun command must be on the PATH.
"""

import argparse
import json
import subprocess
import timeit
from collections.abc import Callable
from pathlib import Path

import numpy as np

ROUNDS = 5
SECONDS = 0.5
TENSORFLOW_OUTPUT = "Identity"


def open_in_peer(model: Path, threads: int) -> Callable[[], object]:
    inputs = dict(np.load(model.with_suffix(".npz")))
    if model.suffix == ".onnx":
        import onnxruntime

        settings = onnxruntime.SessionOptions()
        settings.intra_op_num_threads = threads
        runtime = onnxruntime.InferenceSession(model, settings)
        return lambda: runtime.run(None, inputs)

    from tensorflow.compat import v1

    graph = v1.Graph()
    with graph.as_default():
        v1.import_graph_def(v1.GraphDef.FromString(model.read_bytes()), name="")
    session = v1.Session(graph=graph, config=v1.ConfigProto(intra_op_parallelism_threads=threads, inter_op_parallelism_threads=threads))
    feeds = {f"{name}:0": value for name, value in inputs.items()}
    return lambda: session.run(f"{TENSORFLOW_OUTPUT}:0", feeds)


def peer_median(run: Callable[[], object]) -> float:
    once = min(timeit.repeat(run, number=1, repeat=3))
    return 1000 * float(np.median(timeit.repeat(run, number=1, repeat=max(5, round(SECONDS / once)))))


def gerun_median(model: Path, threads: int) -> float:
    command = ["gerun", "bench", str(model), f"--input={model.with_suffix('.npz')}", f"--threads={threads}", f"--duration={SECONDS}s", "--json"]
    if model.suffix == ".pb":
        command.append(f"--output={TENSORFLOW_OUTPUT}")
    return json.loads(subprocess.check_output(command))["latency_ms"]["p50"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", type=Path, nargs="+")
    parser.add_argument("--threads", type=int, default=1)
    arguments = parser.parse_args()
    print("| model | threads | gerun, ms | peer, ms | ratio |\n| --- | --- | --- | --- | --- |")
    for model in arguments.models:
        run = open_in_peer(model, arguments.threads)
        # The sides take turns, so that a change in the machine's speed reaches both.
        ours, theirs = np.min([(gerun_median(model, arguments.threads), peer_median(run)) for _ in range(ROUNDS)], axis=0)
        print(f"| {model.name} | {arguments.threads} | {ours:.1f} | {theirs:.1f} | {ours / theirs:.2f} |", flush=True)


if __name__ == "__main__":
    main()
