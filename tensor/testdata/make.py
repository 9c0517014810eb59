"""Writes numpy.npz, which holds one array in each form that numpy saves."""

import zipfile
from pathlib import Path

import numpy as np

cube = np.arange(12, dtype="<i4").reshape(2, 3, 2)
arrays: dict[str, np.ndarray] = {
    "fortran": np.asfortranarray(cube),
    "fortran_text": np.asfortranarray([["a", "b"], ["cc", "d"]]),
    "big_endian": np.array([1.5, -2], ">f8"),
    "big_complex": np.array([1 + 2j], ">c8"),
    "big_text": np.array(["né", "日本🙂"], ">U4"),
    "bytes": np.array([b"a\0b", b""]),
    "scalar": np.array(True),
    "half": np.array([0.5], "f2"),
    "empty": np.zeros((0, 3), "u2"),
}
with zipfile.ZipFile(Path(__file__).with_name("numpy.npz"), "w", zipfile.ZIP_DEFLATED) as archive:
    for index, (name, array) in enumerate(arrays.items()):
        with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
            np.lib.format.write_array(member, array, version=(index % 3 + 1, 0))
