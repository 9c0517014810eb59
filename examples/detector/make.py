"""Writes the toy detector and its picture into this folder. Needs onnx."""

import struct
import zlib
from pathlib import Path

import numpy as np
import onnx
from onnx import parser

HERE = Path(__file__).parent

# The model is not trained. It finds the pixels in which red, green or blue outweighs the other two, and bounds each kind.
MODEL = """
<ir_version: 8, opset_import: ["": 18]>
detector (float[1,3,64,64] image) => (float[1,3,4] boxes, float[1,3] scores)
<float[3,3,1,1] contrast = {1,-1,-1, -1,1,-1, -1,-1,1}, float threshold = {0.3}, float zero = {0}, float one = {1}, float side = {64},
 int64[1] second = {1}, int64[1] last = {3}, int64[2] both = {2, 3}>
{
  strength = Conv(image, contrast)
  scores = ReduceMax<keepdims = 0>(strength, both)
  found = Greater(strength, threshold)
  columns = Range(zero, side, one)
  column_ends = Add(columns, one)
  rows = Unsqueeze(columns, second)
  row_ends = Add(rows, one)
  lefts = Where(found, columns, side)
  tops = Where(found, rows, side)
  rights = Where(found, column_ends, zero)
  bottoms = Where(found, row_ends, zero)
  left = ReduceMin(lefts, both)
  top = ReduceMin(tops, both)
  right = ReduceMax(rights, both)
  bottom = ReduceMax(bottoms, both)
  corners = Concat<axis = 2>(left, top, right, bottom)
  boxes = Squeeze(corners, last)
}
"""


def scene() -> np.ndarray:
    """A red disc and a blue bar on grey, twice as wide as high."""
    pixels = np.full((128, 256, 3), 230, np.uint8)
    y, x = np.mgrid[:128, :256]
    pixels[(x - 63.5) ** 2 + (y - 55.5) ** 2 <= 32**2] = (220, 30, 30)
    pixels[64:112, 144:232] = (30, 30, 220)
    return pixels


def png(pixels: np.ndarray) -> bytes:
    """Encodes RGB pixels."""

    def chunk(name: bytes, data: bytes) -> bytes:
        return struct.pack(">I", len(data)) + name + data + struct.pack(">I", zlib.crc32(name + data))

    header = struct.pack(">IIBBBBB", pixels.shape[1], pixels.shape[0], 8, 2, 0, 0, 0)
    rows = b"".join(b"\0" + row.tobytes() for row in pixels)
    return b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + chunk(b"IDAT", zlib.compress(rows)) + chunk(b"IEND", b"")


model = parser.parse_model(MODEL)
onnx.checker.check_model(model, full_check=True)
onnx.save(model, HERE / "model.onnx")
(HERE / "shapes.png").write_bytes(png(scene()))
