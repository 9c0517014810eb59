"""Writes tensorflow.zip into the working directory. Needs TensorFlow 2.19 and Pillow.

Each file in it is a graph whose node got/N has a constant want/N, with what TensorFlow computed for it.
"""

import io
import zipfile
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import tensorflow as tf
from PIL import Image
from tensorflow.compiler.tf2xla.ops import gen_xla_ops

v1, ops = tf.compat.v1, tf.raw_ops
rng = np.random.default_rng(1)
cases: dict[str, Callable[[], Any]] = {}


def normal(*shape: int) -> Any:
    return rng.standard_normal(shape).astype(np.float32)


def add_linear_algebra() -> None:
    square, tall, wide, sides = normal(2, 3, 3), normal(2, 4, 3), normal(2, 4), normal(2, 3, 2)
    definite = square @ square.transpose(0, 2, 1) + np.eye(3, dtype=np.float32)

    def svd(x: Any, full: bool) -> Any:
        s, u, v = tf.linalg.svd(x, full_matrices=full)
        rank = s.shape[-1]
        return s, tf.shape(u), tf.shape(v), tf.matmul(u[..., :rank] * s[..., None, :], v[..., :rank], transpose_b=True)

    cases.update(
        cholesky=lambda: [
            tf.linalg.cholesky(np.tril(definite)),
            tf.linalg.band_part(tf.linalg.cholesky(-definite), -1, 0),
            tf.linalg.cholesky(tf.zeros([2, 0, 0])),
        ],
        solve=lambda: [tf.linalg.solve(square, sides, adjoint=a) for a in (False, True)],
        triangular=lambda: [
            tf.linalg.triangular_solve(definite[0], sides, lower=k, adjoint=a) for k in (False, True) for a in (False, True)
        ],
        least_squares=lambda: [tf.linalg.lstsq(tall, normal(2, 4, 2), 0.5), tf.linalg.lstsq(wide, normal(2, 1), fast=False)],
        tridiagonal=lambda: [
            tf.linalg.tridiagonal_solve(*map(tf.constant, (definite, sides))),
            tf.linalg.tridiagonal_matmul(square, sides),
        ],
        lu=lambda: [tf.linalg.lu(square), tf.linalg.slogdet(square), tf.linalg.slogdet(tf.zeros([2, 2])), tf.linalg.logdet(definite)],
        qr=lambda: [tf.linalg.qr(x, full_matrices=full) for x in (tall, wide) for full in (False, True)],
        svd=lambda: [svd(tall, False), svd(wide, True), tf.linalg.svd(tall, compute_uv=False), tf.linalg.pinv(tall)],
        eigh=lambda: [[tf.abs(x) for x in tf.linalg.eigh(np.tril(square))], tf.linalg.eigvalsh(definite)],
        eig=lambda: [tf.sort(tf.abs(x)) for x in tf.linalg.eig(square)],
        functions=lambda: [tf.linalg.sqrtm(definite), tf.linalg.expm(square), tf.linalg.cross(square, definite)],
    )


def add_ctc() -> None:
    scores, lengths = 2 * normal(7, 3, 4), [7, 5, 1]
    labels = tf.sparse.from_dense
    rows = np.array([[1, 1, 2], [2, 1, 0], [2, 0, 0]], np.int32)

    def loss(collapse: bool, merge: bool) -> Any:
        s = labels(rows)
        options = {"preprocess_collapse_repeated": collapse, "ctc_merge_repeated": merge}
        return ops.CTCLoss(inputs=scores, labels_indices=s.indices, labels_values=s.values, sequence_length=lengths, **options)

    search = partial(ops.CTCBeamSearchDecoder, inputs=scores, sequence_length=lengths, top_paths=2)
    cases.update(
        ctc_loss=lambda: [loss(collapse, merge) for collapse in (False, True) for merge in (False, True)],
        ctc_search=lambda: [search(beam_width=width, merge_repeated=merge) for width, merge in ((2, True), (3, False), (50, False))],
        edit_distance=lambda: [tf.edit_distance(labels(rows), labels(rows[::-1, ::-1] % 2), normalize=n) for n in (False, True)],
    )


def add_sparse() -> None:
    def pair() -> Any:
        return [
            tf.sparse.from_dense(np.array(x, np.float32)) for x in ([[1, 0, -2], [0, 0, 0], [0, -3, 0]], [[0, 4, 2], [0, 0, 0], [5, 1, 0]])
        ]

    def reductions(a: Any) -> Any:
        each = [partial(f, a, output_is_sparse=s) for f in (tf.sparse.reduce_sum, tf.sparse.reduce_max) for s in (False, True)]
        return [[f(axis=1), f(axis=-2, keepdims=True)] for f in each], tf.sparse.reduce_sum(a)

    cases.update(
        sparse_pairs=lambda: [
            f(*pair()) for f in (tf.sparse.add, partial(tf.sparse.add, threshold=1.5), tf.sparse.maximum, tf.sparse.minimum)
        ],
        sparse_dense=lambda: [pair()[0] * normal(3), pair()[1] / normal(3, 1), tf.sparse.add(pair()[0], tf.constant(normal(3, 3)))],
        sparse_reduce=lambda: reductions(pair()[0]),
        sparse_others=lambda: [
            tf.sparse.softmax(pair()[1]),
            tf.sparse.split(sp_input=pair()[1], num_split=2, axis=1),
            ops.SparseMatMul(a=normal(2, 3), b=normal(3, 2)),
        ],
    )


def add_quantisation() -> None:
    x, slopes, q = normal(2, 3, 2), normal(2, 3, 2), tf.quantization
    lows, highs = [-1.0, -0.3, -2.0], [0.7, 1.1, 0.5]

    def round_trip(dtype: Any, low: Any = -1.3, high: Any = 0.9, **options: Any) -> Any:
        levels, least, most = q.quantize(x, low, high, dtype, **options)
        plain = {tf.quint8: tf.uint8, tf.qint8: tf.int8, tf.qint16: tf.int16}[dtype]
        return tf.bitcast(levels, plain), least, most, q.dequantize(levels, least, most, **options)

    for mode in ("MIN_COMBINED", "MIN_FIRST", "SCALED"):
        for dtype in (tf.quint8, tf.qint8, tf.qint16):
            cases[f"quantize_{mode}_{dtype.name}"] = partial(round_trip, dtype, mode=mode)
    fake = partial(q.quantize_and_dequantize_v2, x)
    cases.update(
        quantize_axis=lambda: round_trip(tf.qint8, lows, highs, mode="SCALED", axis=1, narrow_range=True),
        fake=lambda: [
            fake(-1.0, 0.8, range_given=True, num_bits=4),
            fake(0.0, 0.0, narrow_range=True, round_mode="HALF_UP"),
            fake(0.0, 1.0, signed_input=False, range_given=True),
            ops.QuantizeAndDequantizeV3(input=x, input_min=lows, input_max=highs, num_bits=8, axis=1),
            ops.QuantizeAndDequantizeV3(input=x, input_min=-1.0, input_max=1.0, num_bits=3),
        ],
        fake_gradients=lambda: [
            ops.QuantizeAndDequantizeV4Grad(gradients=slopes, input=x, input_min=-0.5, input_max=0.5),
            q.fake_quant_with_min_max_args_gradient(slopes, x, -0.5, 0.6),
            q.fake_quant_with_min_max_vars_gradient(slopes, x, -0.5, 0.6, num_bits=3),
            q.fake_quant_with_min_max_vars_per_channel_gradient(slopes, x, lows[:2], highs[:2]),
        ],
    )


def saved(picture: Any, kind: str, **options: Any) -> bytes:
    file = io.BytesIO()
    picture.save(file, kind, **options)
    return file.getvalue()


def add_codecs() -> None:
    pixels = rng.integers(0, 256, (3, 4, 4), np.uint8)
    frames = [Image.fromarray(np.roll(pixels[..., :3], i, 0)) for i in range(3)]
    gif, bmp = saved(frames[0], "GIF", save_all=True, append_images=frames[1:]), saved(Image.fromarray(pixels), "BMP")
    png, jpeg = saved(frames[0], "PNG"), saved(Image.new("RGB", (9, 6), "white"), "JPEG")
    damaged = png[:33] + b"\0\0\0\3tEXtk\0v\0\0\0\0" + png[33:]
    grey = np.full((8, 8, 3), 128, np.uint8)
    cases.update(
        png=lambda: [tf.io.decode_png(tf.io.encode_png(pixels[..., :c])) for c in (1, 2, 3, 4)],
        png_deep=lambda: tf.io.decode_png(tf.io.encode_png(np.stack([pixels, pixels[::-1]]).astype(np.uint16) * 200)[1], dtype=tf.uint16),
        png_damaged=lambda: tf.io.decode_png(damaged),
        gif=lambda: [tf.io.decode_gif(gif), tf.io.decode_gif(png), tf.io.decode_image(gif, dtype=tf.float32)],
        depths=lambda: [tf.io.decode_image(file, dtype=dtype) for file in (bmp, png, jpeg, gif) for dtype in (tf.uint8, tf.uint16)],
        jpeg=lambda: [tf.io.extract_jpeg_shape(jpeg), tf.io.decode_and_crop_jpeg(jpeg, [1, 2, 3, 4])],
        jpeg_encoded=lambda: [tf.io.decode_jpeg(tf.io.encode_jpeg(grey)), tf.image.adjust_jpeg_quality(grey[..., :1], 100)],
        wav=lambda: tf.audio.encode_wav(normal(5, 2), 8000),
        tensors=lambda: [
            [tf.io.serialize_tensor(x), tf.io.parse_tensor(tf.io.serialize_tensor(x), x.dtype)]
            for x in (tf.constant(pixels), tf.constant(["a", ""]))
        ],
    )


def add_sequence_examples() -> None:
    def record(*steps: list[int]) -> bytes:
        example = tf.train.SequenceExample()
        example.context.feature["id"].float_list.value.append(len(steps))
        for step in steps:
            example.feature_lists.feature_list["any"].feature.add().int64_list.value.extend(step)
            example.feature_lists.feature_list["pair"].feature.add().bytes_list.value.extend([b"a", bytes(len(step))])
        return bytes(example.SerializeToString(deterministic=True))

    records, context = [record([1, 2], [3]), record(), record([4])], {"id": tf.io.FixedLenFeature([], tf.float32)}
    lists = {"any": tf.io.VarLenFeature(tf.int64), "pair": tf.io.FixedLenSequenceFeature([2], tf.string, allow_missing=True)}
    old: dict[str, list] = {
        "feature_list_dense_missing_assumed_empty": ["pair"], "feature_list_dense_keys": ["pair"], "context_dense_defaults": [],
    }
    old |= {
        "context_sparse_keys": [],
        "context_dense_keys": [],
        "feature_list_sparse_keys": ["any"],
        "feature_list_sparse_types": [tf.int64],
    }
    old |= {"feature_list_dense_types": [tf.string], "feature_list_dense_shapes": [[2]]}
    cases.update(
        sequences=lambda: tf.io.parse_sequence_example(records, context, lists),
        sequence=lambda: tf.io.parse_single_sequence_example(records[0], context, lists),
        sequences_ragged=lambda: tf.io.parse_sequence_example(records, None, {"any": tf.io.RaggedFeature(tf.int64)}),
        sequences_old=lambda: [
            ops.ParseSequenceExample(serialized=records, debug_name=[], Nfeature_list_sparse=1, Nfeature_list_dense=1, **old),
            ops.ParseSingleSequenceExample(serialized=records[0], debug_name="", **old),
        ],
    )


def add_queues() -> None:
    def in_order(*steps: Callable[[], Any]) -> Any:
        results: list[Any] = []
        for step in steps:
            with tf.control_dependencies(tf.nest.flatten(results)):
                results.append(step())
        return [r for r in results if not isinstance(r, tf.Operation)]

    def fifo() -> Any:
        q = tf.queue.FIFOQueue(5, [tf.int32, tf.string], [[], []])
        fill = partial(q.enqueue_many, ([1, 2, 3, 4], ["a", "b", "c", "d"]))
        return in_order(fill, q.dequeue, q.size, partial(q.dequeue_many, 2), q.is_closed, q.close, partial(q.dequeue_up_to, 3), q.is_closed)

    def padding() -> Any:
        q = tf.queue.PaddingFIFOQueue(5, [tf.float32], [[None, None]])
        return in_order(partial(q.enqueue, [normal(1, 3)]), partial(q.enqueue, [normal(2, 2)]), partial(q.dequeue_many, 2))

    def priority() -> Any:
        q = tf.queue.PriorityQueue(5, [tf.string], [[]])
        return in_order(partial(q.enqueue_many, ([3, -1, 2], ["a", "b", "c"])), q.dequeue, partial(q.dequeue_many, 2))

    def shuffle() -> Any:
        q = tf.queue.RandomShuffleQueue(9, 2, [tf.int32], [[]], seed=1)
        return in_order(partial(q.enqueue_many, [list(range(6))]), q.close, lambda: tf.sort(q.dequeue_many(6)))

    def unordered() -> Any:
        q = tf.queue.FIFOQueue(1, [tf.int32])
        taken = q.dequeue(name="a")
        with tf.control_dependencies([q.enqueue([7], name="b")]):
            return tf.identity(taken)

    cases.update(queue_fifo=fifo, queue_padding=padding, queue_priority=priority, queue_shuffle=shuffle, queue_unordered=unordered)


def add_others() -> None:
    image, taps, x = normal(2, 4, 5, 2), normal(2, 3, 2), normal(3, 4)
    # One image, since TensorFlow 2.19 carries cached rows over from one to the next.
    fused = {
        "input": image[:1],
        "paddings": [[0, 0], [1, 1], [0, 2], [0, 0]],
        "filter": normal(2, 2, 2, 1),
        "strides": [1, 2, 1, 1],
        "padding": "SAME",
    }

    def dilation(padding: str, strides: list[int], rates: list[int]) -> Any:
        inputs = [tf.constant(image), tf.constant(taps)]
        y = tf.nn.dilation2d(*inputs, strides, padding, "NHWC", rates)
        return y, tf.gradients(y * y, inputs)

    cases.update(
        dilation=lambda: [dilation("SAME", [1, 2, 1, 1], [1, 1, 1, 1]), dilation("VALID", [1, 1, 1, 1], [1, 2, 2, 1])],
        fused_conv=lambda: [
            ops.FusedPadConv2D(mode="SYMMETRIC", **fused),
            [ops.FusedResizeAndPadConv2D(size=[3, 7], mode="REFLECT", resize_align_corners=a, **fused) for a in (False, True)],
        ],
        xla_slices=lambda: tf.function(jit_compile=True, autograph=False)(
            lambda: [gen_xla_ops.xla_dynamic_slice(x, [2, -1], [2, 3]), gen_xla_ops.xla_dynamic_update_slice(x, tf.ones([2, 2]), [5, 1])]
        )(),
        batch_function=lambda: tf.nondifferentiable_batch_function(1, 4, 0)(lambda rows: rows * 2)(tf.constant(x)),
    )


def add_sets_and_slices() -> None:
    a, b, x = np.array([[[3, 1, 3], [0, 7, 2]]], np.int32), np.array([[[1, 5], [9, 9]]], np.int32), normal(3, 4)

    def sets(first: Any, second: Any) -> Any:
        both = [f(first, second) for f in (tf.sets.union, tf.sets.intersection)]
        return both, [tf.sets.difference(first, second, aminusb=forward) for forward in (False, True)]

    def mirror_gradient(mode: str) -> Any:
        source = tf.constant(x)
        return tf.gradients(tf.pad(source, [[2, 1], [0, 3]], mode) * normal(6, 7), source)

    def assign_slice(resource: bool) -> Any:
        variable = v1.Variable(x, use_resource=resource)
        with tf.control_dependencies([variable.initializer]):
            return tf.identity(variable[1:, ::-2].assign(normal(2, 2)))

    cases.update(
        sets=lambda: [
            sets(a, b),
            sets(a, tf.sparse.from_dense(b)),
            sets(tf.sparse.from_dense(a), tf.sparse.from_dense(b)),
            sets(tf.constant([["b", "a", "b"]]), tf.constant([["c", "a"]])),
        ],
        mirror_gradient=lambda: [mirror_gradient(mode) for mode in ("REFLECT", "SYMMETRIC")],
        assign_slice=lambda: [assign_slice(resource) for resource in (False, True)],
        adjoint=lambda: [ops.ConjugateTranspose(x=y, perm=[1, 0]) for y in (x, tf.complex(x, x * x))],
    )


def graph_of(build: Callable[[], Any]) -> bytes:
    with tf.Graph().as_default() as graph, v1.Session(config=v1.ConfigProto(inter_op_parallelism_threads=2)) as session:
        got = [tf.identity(x, name=f"got/{i}") for i, x in enumerate(tf.nest.flatten(build(), expand_composites=True))]
        for i, value in enumerate(session.run(got)):
            tf.constant(value, got[i].dtype, name=f"want/{i}")
        return bytes(graph.as_graph_def().SerializeToString(deterministic=True))


add_linear_algebra()
add_ctc()
add_sparse()
add_quantisation()
add_codecs()
add_sequence_examples()
add_queues()
add_others()
add_sets_and_slices()
with zipfile.ZipFile("tensorflow.zip", "w") as archive:
    for name, case in cases.items():
        archive.writestr(zipfile.ZipInfo(name + ".pb"), graph_of(case), zipfile.ZIP_DEFLATED)
