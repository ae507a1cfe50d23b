"""Checks the user's arrays, and broadcasts them as views for the Rust half."""

import numbers
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]
Columns = list[list[float]]
Cull = Literal["back", "front"] | None

ALL = 0xFFFFFFFF


class Rays(NamedTuple):
    """Arrays of one leading shape. The ranges have a last axis of 1."""

    origins: Array
    directions: Array
    t_min: Array
    t_max: Array
    mask: int
    culls_front: bool | None
    any_hit: bool

    @property
    def shape(self) -> tuple[int, ...]:
        return self.origins.shape[:-1]


class Points(NamedTuple):
    """Arrays of one leading shape. The radii have a last axis of 1."""

    points: Array
    radii: Array
    mask: int
    signed: bool

    @property
    def shape(self) -> tuple[int, ...]:
        return self.points.shape[:-1]


def reals(name: str, value: ArrayLike) -> Array:
    """An array of a type that the Rust half reads. Only rare types are copied."""
    if isinstance(value, np.ma.MaskedArray) and value.dtype.kind in "fiu":
        # A masked value is a missing one, which misses as NaN does.
        value = np.ma.filled(value.astype(np.float64), np.nan)
    try:
        array = np.asarray(value)
    except ValueError as error:
        raise ValueError(f"{name} is not an array: {error}") from None
    kind, size = array.dtype.kind, array.dtype.itemsize
    if kind not in "fiu":
        raise ValueError(f"{name} must hold real numbers, not {array.dtype}")
    if kind == "f" and size not in (4, 8) or not array.dtype.isnative:
        return array.astype(np.float64 if kind == "f" else array.dtype.newbyteorder("="))
    return array


def vectors(name: str, value: ArrayLike) -> Array:
    array = reals(name, value)
    if array.shape == (0,):
        return array.reshape(0, 3)
    if array.shape[-1:] != (3,):
        raise ValueError(f"{name} must have the shape (..., 3), not {array.shape}")
    return array


def scalars(name: str, value: ArrayLike) -> Array:
    return reals(name, value)[..., None]


def broadcast(**arrays: Array) -> list[Array]:
    """Views with one leading shape, each with its own last axis."""
    shapes = {name: array.shape[:-1] for name, array in arrays.items()}
    try:
        shape = np.broadcast_shapes(*shapes.values())
    except ValueError:
        given = ", ".join(f"{name} {own}" for name, own in shapes.items() if own)
        raise ValueError(f"the leading shapes do not broadcast: {given}") from None
    return [
        array if array.shape[:-1] == shape else np.broadcast_to(array, (*shape, array.shape[-1]))
        for array in arrays.values()
    ]


def word(name: str, value: object) -> int:
    """A mask or an instance number."""
    number = value[()] if isinstance(value, np.ndarray) else value
    if not isinstance(number, numbers.Integral) or not 0 <= int(number) <= ALL:
        raise ValueError(f"{name} must be an integer from 0 to 0xFFFFFFFF, not {value!r}")
    return int(number)


def rays(
    origins: ArrayLike,
    directions: ArrayLike,
    t_min: ArrayLike,
    t_max: ArrayLike,
    mask: int,
    cull: Cull,
    any_hit: bool = False,
) -> Rays:
    if cull not in (None, "back", "front"):
        raise ValueError(f"cull is {cull!r}, and must be 'back', 'front' or None")
    starts, headings, nears, fars = broadcast(
        origins=vectors("origins", origins),
        directions=vectors("directions", directions),
        t_min=scalars("t_min", t_min),
        t_max=scalars("t_max", t_max),
    )
    culls_front = None if cull is None else cull == "front"
    return Rays(starts, headings, nears, fars, word("mask", mask), culls_front, any_hit)


def points(places: ArrayLike, max_distance: ArrayLike, mask: int, signed: bool) -> Points:
    views = broadcast(
        points=vectors("points", places), max_distance=scalars("max_distance", max_distance)
    )
    return Points(views[0], views[1], word("mask", mask), signed)


def mesh(vertices: ArrayLike, faces: ArrayLike) -> tuple[Array, Array]:
    """A mesh's vertices and triangles."""
    corners, triangles = vectors("vertices", vertices), reals("faces", faces)
    if triangles.size == 0:
        return corners, np.empty((0, 3), np.uint32)
    if triangles.dtype.kind == "f":
        raise ValueError(f"faces must hold integers, not {triangles.dtype}")
    if triangles.shape[-1:] != (3,):
        raise ValueError(f"faces must be triangles, of shape (..., 3), not {triangles.shape}")
    for index in triangles.min(), triangles.max():
        if not 0 <= int(index) < corners.size // 3:
            raise ValueError(f"a face uses vertex {index}, but there are {corners.size // 3}")
    return corners, triangles


def count_unusable(vertices: Array) -> int:
    """The number of vertices that are not finite in 32 bits."""
    largest = float(np.finfo(np.float32).max)
    if vertices.size == 0 or -largest <= float(vertices.min()) <= float(vertices.max()) <= largest:
        return 0
    return int(np.count_nonzero(~(np.abs(vertices) <= np.float32(largest)).all(axis=-1)))


def columns(matrix: ArrayLike) -> Columns:
    """The three axes and the translation of a 4 x 4 or 3 x 4 matrix."""
    array = reals("matrix", matrix).astype(np.float64)
    if array.shape not in ((4, 4), (3, 4)):
        raise ValueError(f"matrix must have the shape (4, 4) or (3, 4), not {array.shape}")
    if count_unusable(array[:3].T) or not np.isfinite(array).all():
        raise ValueError("matrix must be finite, and within the range of 32 bits")
    if len(array) == 4 and np.abs(array[3] - (0, 0, 0, 1)).max() > 1e-6:
        raise ValueError(
            f"the last row of matrix must be 0 0 0 1, not {array[3]}; "
            "the translation goes in the last column"
        )
    result: Columns = array[:3].T.tolist()
    return result
