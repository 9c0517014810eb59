"""Writes model.pb and its data into the working directory. Needs TensorFlow 2.19.

Each node NAME/got has a constant NAME/want, with what TensorFlow computed for it after "setup" and three steps of "train".
"""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import tensorflow as tf

v1 = tf.compat.v1
ROWS = np.linspace(-1, 1, 6, dtype=np.float32).reshape(3, 2)


def first_element(dataset: tf.data.Dataset) -> tf.Tensor:
    iterator = v1.data.make_initializable_iterator(dataset)
    v1.add_to_collection("setup", iterator.initializer)
    return iterator.get_next()


def gradient_of(function: Callable[[tf.Tensor], tf.Tensor], *, functional: bool) -> tf.Tensor:
    (v1.enable_control_flow_v2 if functional else v1.disable_control_flow_v2)()
    x = tf.constant(ROWS)
    return tf.convert_to_tensor(tf.gradients(function(x), x)[0])


def branching_scan(x: tf.Tensor) -> tf.Tensor:
    return tf.scan(lambda total, row: tf.cond(row[0] > 0, lambda: total * row, lambda: tf.tanh(total + row)), x)


def trained_weights() -> list[tf.Tensor]:
    with tf.io.TFRecordWriter("rows.tfrecord", "GZIP") as writer:
        for row in ROWS:
            writer.write(row.tobytes())
    rows = tf.data.TFRecordDataset("rows.tfrecord", "GZIP").map(lambda record: tf.io.decode_raw(record, tf.float32))
    batch = v1.data.make_one_shot_iterator(rows.repeat().batch(2).prefetch(1)).get_next()
    dense = v1.Variable(ROWS.T, use_resource=False)
    embedding = v1.Variable(ROWS, use_resource=True)
    loss = tf.reduce_sum(tf.square(batch @ dense @ tf.gather(embedding, [0, 2, 0]) - 1))
    steps = [v1.train.AdamOptimizer(0.1).minimize(loss, var_list=[dense])]
    with tf.control_dependencies(steps):
        steps.append(v1.train.FtrlOptimizer(0.1).minimize(tf.square(tf.gather(embedding, [1, 1])), var_list=[embedding]))
    tf.group(steps, name="train")
    return [dense.value(), embedding.value()]


def build() -> dict[str, tf.Tensor]:
    counts = tf.data.Dataset.range(1, 6)
    dense, embedding = trained_weights()
    lines = tf.data.TextLineDataset(v1.placeholder(tf.string, [], name="file"))
    tf.identity(lines.reduce(0, lambda count, _: count + 1), name="lines")
    draws = tf.random.uniform([4], seed=1)
    tf.identity(draws, name="draws")
    return {
        "dense": dense,
        "embedding": embedding,
        "interleave": first_element(counts.interleave(tf.data.Dataset.range, 2, 2).skip(1).batch(20)),
        "padded": first_element(counts.filter(lambda n: n > 1).map(tf.range, num_parallel_calls=2).padded_batch(3)),
        "stacks": gradient_of(branching_scan, functional=False),
        "lists": gradient_of(branching_scan, functional=True),
    }


def main() -> None:
    v1.disable_eager_execution()
    results = build()
    tf.group(v1.global_variables_initializer(), v1.get_collection("setup"), name="setup")
    with v1.Session() as session:
        for target in ["setup", "train", "train", "train"]:
            session.run(target)
        values = session.run(results)
    for name, value in values.items():
        tf.identity(results[name], name=f"{name}/got")
        tf.constant(value, name=f"{name}/want")
    Path("model.pb").write_bytes(v1.get_default_graph().as_graph_def().SerializeToString())


if __name__ == "__main__":
    main()
