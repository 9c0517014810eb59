"""Writes the example models and their data into this folder. Needs TensorFlow 2 and scikit-learn."""

from pathlib import Path

import numpy as np
import tensorflow.compat.v1 as tf
from sklearn.datasets import load_digits

HERE = Path(__file__).parent
TRAINING_IMAGES = 1500
BATCH = 50
EPOCHS = 20


def network(images: tf.Tensor) -> tf.Tensor:
    """A convolution, a pool and a dense layer, from 8x8 images to ten logits."""
    random = np.random.default_rng(0)

    def weights(name: str, *shape: int) -> tf.Variable:
        return tf.Variable(random.normal(0, 0.1, shape).astype(np.float32), name=name)

    features = tf.nn.conv2d(images, weights("conv/kernel", 3, 3, 1, 16), 1, "SAME")
    features = tf.nn.relu(tf.nn.bias_add(features, weights("conv/bias", 16)))
    pooled = tf.reshape(tf.nn.max_pool2d(features, 2, 2, "VALID"), [-1, 4 * 4 * 16])
    return tf.add(pooled @ weights("dense/kernel", 4 * 4 * 16, 10), weights("dense/bias", 10), name="logits")


def training_graph(pixels: np.ndarray, labels: np.ndarray) -> None:
    """Builds a graph with an iterator, a cond and a parallel_stack, so that all five passes have work."""
    data = tf.data.Dataset.from_tensor_slices((pixels, labels)).repeat(EPOCHS).batch(BATCH)
    iterator = tf.data.make_initializable_iterator(data)
    batch, truth = iterator.get_next()
    truth = tf.cast(truth, tf.int64)
    logits = network(tf.cast(batch, tf.float32) / 16)
    loss = tf.reduce_mean(tf.nn.sparse_softmax_cross_entropy_with_logits(labels=truth, logits=logits))
    accuracy = tf.reduce_mean(tf.cast(tf.equal(tf.argmax(logits, 1), truth), tf.float32))
    tf.identity(tf.parallel_stack([loss, accuracy]), "metrics")

    step = tf.train.create_global_step()
    rate = tf.cond(step < 400, lambda: 0.05, lambda: 0.01)
    tf.group(tf.train.MomentumOptimizer(rate, 0.9).minimize(loss, step), name="train")
    tf.group(tf.global_variables_initializer(), iterator.initializer, name="start")


def train(pixels: np.ndarray, labels: np.ndarray) -> dict[str, np.ndarray]:
    """Saves the training graph, runs it to the end of its data, and returns its variables."""
    with tf.Graph().as_default() as graph, tf.Session() as session:
        training_graph(pixels, labels)
        (HERE / "train.pb").write_bytes(graph.as_graph_def().SerializeToString())
        session.run("start")
        for step in range(EPOCHS * len(labels) // BATCH):
            metrics, _ = session.run(["metrics:0", "train"])
            if step == 0:
                print("first step's loss and accuracy:", metrics)
        print("last step's loss and accuracy:", metrics)
        return {variable.op.name: session.run(variable) for variable in tf.trainable_variables()}


def freeze(trained: dict[str, np.ndarray], images: np.ndarray, labels: np.ndarray) -> None:
    """Saves the classifier with its weights as constants, and one image that it has not seen."""
    with tf.Graph().as_default() as graph, tf.Session() as session:
        logits = network(tf.placeholder(tf.float32, [None, 8, 8, 1], "image"))
        tf.nn.softmax(logits, name="probabilities")
        tf.argmax(logits, 1, name="digit")
        for variable in tf.trainable_variables():
            session.run(variable.assign(trained[variable.op.name]))
        frozen = tf.graph_util.convert_variables_to_constants(session, graph.as_graph_def(), ["probabilities", "digit"])
        (HERE / "model.pb").write_bytes(frozen.SerializeToString())
        print("held-out accuracy:", np.mean(session.run("digit:0", {"image:0": images}) == labels))
        seven = images[labels == 7][:1]
        np.save(HERE / "seven.npy", seven)
        (HERE / "seven.png").write_bytes(session.run(tf.image.encode_png(np.round(seven[0] * 255).astype(np.uint8))))
        print("the seven's probabilities:", session.run("probabilities:0", {"image:0": seven}))


def main() -> None:
    tf.disable_v2_behavior()
    digits = load_digits()
    pixels, labels = digits.images[..., None].astype(np.uint8), digits.target.astype(np.uint8)
    trained = train(pixels[:TRAINING_IMAGES], labels[:TRAINING_IMAGES])
    freeze(trained, pixels[TRAINING_IMAGES:].astype(np.float32) / 16, labels[TRAINING_IMAGES:])


if __name__ == "__main__":
    main()
