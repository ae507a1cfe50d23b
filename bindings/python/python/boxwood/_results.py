"""What queries return. Every array has the leading shape of the query."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _arrays, _native

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]
Booleans = NDArray[np.bool_]

# `Hit` in Rust. A triangle's number is below 2**31, so a miss's reads as -1.
HIT = np.dtype([("t", "f4"), ("uv", "f4", 2), ("triangle", "i4"), ("instance", "u4")])
# `Contact` in `queries.rs`.
CONTACT = np.dtype(
    [
        ("t", "f8"),
        ("point", "f8", 3),
        ("normal", "f8", 3),
        ("depth", "f8"),
        ("instance", "i8"),
        ("triangle", "i8"),
    ]
)


def flat(array: _arrays.Array) -> _arrays.Array:
    """A view of a new array for the Rust half, which takes none without axes."""
    return array.reshape(-1)


class Hits:
    """Where rays met the scene.

    Each array is made when it is first read, and describes the scene as it was at the query.
    """

    def __init__(self, records: _arrays.Array, surfaces: _native.Surfaces) -> None:
        self._records = records
        self._surfaces: _native.Surfaces | None = surfaces

    @property
    def shape(self) -> tuple[int, ...]:
        """The leading shape."""
        return self._records.shape

    @cached_property
    def hit(self) -> Booleans:
        """Whether anything was met."""
        return np.asarray(self._records["triangle"] >= 0)

    @cached_property
    def t(self) -> Floats:
        """How far along the ray, in lengths of its direction. Infinite for a miss."""
        return self._records["t"].astype(np.float64)

    @cached_property
    def point(self) -> Floats:
        """The point on the triangle, `(..., 3)`. NaN for a miss."""
        out = np.empty((*self.shape, 3))
        self._scene().points(flat(self._records), flat(out))
        return out

    @cached_property
    def normal(self) -> Floats:
        """The triangle's unit normal, out of its front face, `(..., 3)`. NaN for a miss."""
        out = np.empty((*self.shape, 3))
        self._scene().normals(flat(self._records), flat(out))
        return out

    @cached_property
    def uv(self) -> Floats:
        """The barycentric weights of the triangle's second and third corners, `(..., 2)`."""
        return self._records["uv"].astype(np.float64)

    @cached_property
    def instance(self) -> Integers:
        """The object's number, or -1."""
        numbers = self._records["instance"].astype(np.int64)
        numbers[self._records["triangle"] < 0] = -1
        return numbers

    @cached_property
    def triangle(self) -> Integers:
        """The triangle's row in its object's faces, or -1."""
        return self._records["triangle"].astype(np.int64)

    def spawn_origins(self, directions: ArrayLike | None = None) -> Floats:
        """Origins for rays that leave the hits, so near that they need no `t_min`.

        Each is lifted by its rounding error, to the side that its direction points to, or else to
        the front. A ray from `point` itself may hit the triangle that it starts on. NaN for a miss.
        """
        headings = self.normal if directions is None else _arrays.vectors("directions", directions)
        _, headings = _arrays.broadcast(hits=self._records[..., None], directions=headings)
        records = np.ascontiguousarray(np.broadcast_to(self._records, headings.shape[:-1]))
        out = np.empty(headings.shape)
        self._scene().spawn_origins(
            flat(np.require(records, requirements="W")), headings, flat(out)
        )
        return out

    def _scene(self) -> _native.Surfaces:
        if self._surfaces is None:
            raise ValueError("hits that were pickled or copied no longer have their scene")
        return self._surfaces

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "point": self.point, "normal": self.normal, "_surfaces": None}

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of shape {self.shape}, {self.hit.sum()} found>"


class Closest(Hits):
    """The point of the scene that is nearest to each point. Its `t` is the distance."""

    @property
    def distance(self) -> Floats:
        """The distance. Infinite if nothing is in reach."""
        return self.t


class AllHits(Hits):
    """Every crossing of some rays, in flat arrays: ray by ray, and from near to far."""

    count: Integers
    """Each ray's number of crossings, with the rays' leading shape."""

    def __init__(self, records: _arrays.Array, surfaces: _native.Surfaces, count: Integers) -> None:
        super().__init__(records, surfaces)
        self.count = count

    @cached_property
    def ray(self) -> Integers:
        """Each crossing's ray, as an index into the flattened rays."""
        return np.repeat(np.arange(self.count.size, dtype=np.int64), self.count.reshape(-1))


class Contacts:
    """Where moving shapes first touch the scene."""

    hit: Booleans
    """Whether anything stopped the shape."""
    t: Floats
    """The share of the motion that is free, from 0 to 1. Infinite for a miss."""
    point: Floats
    """The point of the scene that is touched, `(..., 3)`. NaN for a miss."""
    normal: Floats
    """The unit direction from there to the shape, `(..., 3)`. NaN for a miss."""
    depth: Floats
    """How deep the shape starts in what it touches."""
    instance: Integers
    """The object's number, or -1."""
    triangle: Integers
    """The triangle's row in its object's faces, or -1."""

    def __init__(self, records: _arrays.Array) -> None:
        vars(self).update({name: records[name] for name in CONTACT.names or ()})
        self.hit = np.asarray(self.triangle >= 0)

    def __repr__(self) -> str:
        return f"<Contacts of shape {self.hit.shape}, {self.hit.sum()} found>"
