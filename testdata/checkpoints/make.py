"""Writes model.ckpt and its graph into the working directory, with TensorFlow 2.19. Given a prefix, it restores that and prints the variables."""

import sys

import tensorflow as tf

v1 = tf.compat.v1


def main() -> None:
    with tf.Graph().as_default():
        count = v1.get_variable("count", initializer=5, use_resource=False)
        words = v1.get_variable("words", initializer=["a", "", "words"], use_resource=True)
        rows = v1.get_variable("rows", [4, 2], initializer=v1.ones_initializer(), partitioner=v1.fixed_size_partitioner(2))
        tf.group(count.assign_add(1), *(part.assign_add([[1, 2], [3, 4]]) for part in rows), name="step")
        tf.reduce_sum(rows, name="sum")
        saver = v1.train.Saver({"renamed": count, "words": words, "rows": rows}, sharded=True)
        start = v1.global_variables_initializer()
        with v1.Session() as session:
            if len(sys.argv) > 1:
                saver.restore(session, sys.argv[1])
                print(session.run([count, words, tf.convert_to_tensor(rows)]))
                return
            session.run(start)
            session.run("step")
            saver.save(session, "./model.ckpt", write_state=False, strip_default_attrs=True)


if __name__ == "__main__":
    main()
