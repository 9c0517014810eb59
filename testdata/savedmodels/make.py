"""Writes the SavedModels in this folder. Run it here, with TensorFlow 2.19."""

import shutil
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf

tf1 = tf.compat.v1
Tensors = dict[str, tf.Tensor]
WORDS = Path("words.txt")


def save_module(folder: str) -> None:
    """A TensorFlow 2 model with a signature for each kind of state."""
    m = tf.Module()
    m.scale = tf.Variable([2.0, 3.0], name="scale")
    m.calls = tf.Variable(10, name="calls")
    m.labels = tf.Variable(["cat", "", "dog" * 50], name="labels")
    m.words = tf.lookup.StaticHashTable(tf.lookup.TextFileInitializer(str(WORDS), tf.string, -2, tf.int64, -1), -1)
    m.seen = tf.lookup.experimental.MutableHashTable(tf.string, tf.int64, 0)
    m.seen.insert(["old"], tf.constant([5], tf.int64))
    m.dense = tf.lookup.experimental.DenseHashTable(tf.int64, tf.float32, [0.0, 0.0], -1, -2, initial_num_buckets=4)
    m.dense.insert(tf.constant([7], tf.int64), [[1.0, 2.0]])

    def serve(x: tf.Tensor) -> Tensors:
        _, y = tf.while_loop(lambda i, _: i < 2, lambda i, v: (i + 1, v * m.scale), (0, x))
        return {"y": y, "labels": m.labels.read_value()}

    def count(state: tf.Tensor) -> Tensors:
        tf.cond(state > 0, lambda: m.calls.assign_add(state), lambda: 0)
        return {"state": state + m.calls}

    def look_up(words: tf.Tensor) -> Tensors:
        pairs = m.dense.lookup(tf.constant([7, 8], tf.int64))
        return {"ids": m.words.lookup(words), "pairs": pairs, "size": m.dense.size()}

    def tally(words: tf.Tensor) -> Tensors:
        m.seen.insert(words, m.seen.lookup(words) + 1)
        return {"counts": m.seen.lookup(words)}

    texts = tf.TensorSpec([None], tf.string)
    signatures = {
        "serving_default": (serve, tf.TensorSpec([2])),
        "count": (count, tf.TensorSpec([], tf.int32)),
        "look_up": (look_up, texts),
        "tally": (tally, texts),
    }
    traced = {name: tf.function(function).get_concrete_function(spec) for name, (function, spec) in signatures.items()}
    tf.saved_model.save(m, folder, traced)


def save_session(folder: str) -> None:
    """A TensorFlow 1 model with two graphs, two shards and a partitioned variable."""
    config = tf1.ConfigProto(device_count={"CPU": 2})
    with tf.Graph().as_default(), tf1.Session(config=config) as session:
        with tf.device("/cpu:0"):
            table = tf1.get_variable(
                "table",
                shape=(2, 200),
                partitioner=tf1.fixed_size_partitioner(2, axis=1),
                use_resource=False,
            )
        with tf.device("/cpu:1"):
            bias = tf1.get_variable("bias", initializer=0.5, use_resource=False)
        word = tf.identity(tf1.placeholder(tf.string, [], "raw"), "word")
        words = tf.lookup.StaticHashTable(
            tf.lookup.TextFileInitializer(str(WORDS), tf.string, -2, tf.int64, -1, value_index_offset=99),
            -1,
        )
        column = tf.gather(tf.convert_to_tensor(table), words.lookup(word), axis=1)
        signature = tf1.saved_model.predict_signature_def({"word": word}, {"column": column + bias})
        session.run(tf1.global_variables_initializer())
        for part, value in zip(table, np.hsplit(np.arange(400).reshape(2, 200), 2)):
            part.load(value, session)
        builder = tf1.saved_model.Builder(folder)
        shared = {
            "assets_collection": tf1.get_collection(tf1.GraphKeys.ASSET_FILEPATHS),
            "main_op": tf1.tables_initializer(),
            "saver": tf1.train.Saver(sharded=True),
        }
        builder.add_meta_graph_and_variables(session, ["serve"], {"predict": signature}, **shared)
        grown = tf1.saved_model.predict_signature_def(
            {"by": (by := tf1.placeholder(tf.float32, []))},
            {"bias": tf1.assign_add(bias, by)},
        )
        shared["main_op"] = None
        builder.add_meta_graph(["train", "cpu"], {"grow": grown}, **shared)
        builder.save()


def save_keras(folder: str) -> None:
    """A Keras 3 export of one dense layer."""
    model = keras.Sequential([keras.Input((2,), name="x"), keras.layers.Dense(2, activation="relu")])
    model.set_weights([np.array([[1, -1], [2, -2]]), np.array([0.5, 0.5])])
    model.export(folder, verbose=False)


def main() -> None:
    for folder in ("module", "session", "dense"):
        shutil.rmtree(folder, ignore_errors=True)
    WORDS.write_text("red\ngreen\nblue\n")
    save_module("module")
    save_session("session")
    save_keras("dense")
    WORDS.unlink()
    for fingerprint in Path().glob("*/fingerprint.pb"):
        fingerprint.unlink()


if __name__ == "__main__":
    main()
