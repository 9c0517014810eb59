"""Writes NAME.pb and NAME.npz for each benchmark model. Needs TensorFlow 2."""

import argparse
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf
from tensorflow.python.framework import convert_to_constants

IMAGE = (1, 224, 224, 3)


def frozen(network: keras.Model) -> bytes:
    # Untrained batch norms let activations decay to subnormal numbers, which are slow for any runtime.
    for norm in filter(lambda layer: hasattr(layer, "moving_variance"), network.layers):
        norm.momentum = 0
    network(tf.random.normal((4, *IMAGE[1:])), training=True)

    @tf.function(input_signature=[tf.TensorSpec(IMAGE, name="image")])
    def classify(image: tf.Tensor) -> tf.Tensor:
        return network(image)

    return convert_to_constants.convert_variables_to_constants_v2(classify.get_concrete_function()).graph.as_graph_def().SerializeToString()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    folder.mkdir(parents=True, exist_ok=True)
    keras.utils.set_random_seed(1)
    for name, build in {"resnet50": keras.applications.ResNet50, "mobilenet_v2": keras.applications.MobileNetV2}.items():
        (folder / f"{name}.pb").write_bytes(frozen(build(weights=None)))
        np.savez(folder / f"{name}.npz", image=tf.random.normal(IMAGE).numpy())


if __name__ == "__main__":
    main()
