"""A camera and a PNG writer for the examples, so that they need only NumPy."""

import struct
import zlib
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from shapes import Floats

WIDTH, HEIGHT = 800, 560
WARM = [(25, 20, 80), (120, 35, 130), (215, 70, 85), (250, 160, 40), (252, 250, 170)]
TWO_SIDED = [(30, 80, 190), (130, 175, 235), (225, 225, 225), (240, 150, 110), (185, 25, 35)]
# Five rows of three dots, in octal.
GLYPHS = dict(
    zip(
        "0123456789-.",
        [
            "75557",
            "26227",
            "71747",
            "71717",
            "55711",
            "74717",
            "74757",
            "71111",
            "75757",
            "75717",
            "00700",
            "00002",
        ],
        strict=True,
    )
)


def camera(eye: ArrayLike, target: ArrayLike) -> Floats:
    """A direction for each pixel, `(HEIGHT, WIDTH, 3)`, with z up."""
    forward = np.subtract(target, eye, dtype=np.float64)
    right = np.cross(forward, (0, 0, 1))
    axes = forward, right, np.cross(forward, right)
    forward, right, down = (axis / np.linalg.norm(axis) for axis in axes)
    x, y = ((np.arange(count) + 0.5 - count / 2) / WIDTH for count in (WIDTH, HEIGHT))
    directions: Floats = forward + x[:, None] * right + y[:, None, None] * down
    return directions


def save(
    path: str,
    values: Floats,
    limits: tuple[float, float],
    ramp: list[tuple[int, int, int]],
    shade: ArrayLike = 1,
) -> None:
    """Colours `values` along a ramp, with its scale below them. NaN is white."""

    def colour(shown: Floats) -> Floats:
        stops = np.linspace(*limits, len(ramp))
        return np.stack([np.interp(shown, stops, channel) for channel in np.transpose(ramp)], -1)

    scale = np.full((44, values.shape[1], 3), 255.0)
    scale[8:20, 40:-40] = colour(np.linspace(*limits, values.shape[1] - 80))
    for share in np.linspace(0, 1, 5):
        text = f"{np.interp(share, (0, 1), limits):g}"
        dots = [[GLYPHS[letter][row] for letter in text] for row in range(5)]
        ink = (np.array(dots, int)[..., None] >> (2, 1, 0, 3) & 1).reshape(5, -1)
        left = int(40 + share * (values.shape[1] - 80)) - ink.shape[1]
        scale[26:36, left : left + 2 * ink.shape[1]][ink.repeat(2, 0).repeat(2, 1) == 1] = 0
    image = np.nan_to_num(colour(values) * np.asarray(shade)[..., None], nan=255)
    pixels = np.vstack([image, scale]).astype(np.uint8)

    rows = np.insert(pixels.reshape(len(pixels), -1), 0, 0, axis=1)
    header = struct.pack(">IIBBBBB", pixels.shape[1], pixels.shape[0], 8, 2, 0, 0, 0)
    chunks = [b"IHDR" + header, b"IDAT" + zlib.compress(rows.tobytes()), b"IEND"]
    framed = (
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
        for chunk in chunks
    )
    Path(path).write_bytes(b"\x89PNG\r\n\x1a\n" + b"".join(framed))
    print(f"wrote {path}")
