"""`Scene`: the package's calls, and their documentation."""

import math
import os
import warnings
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from . import _arrays, _native
from ._arrays import ALL, Cull
from ._results import (
    CONTACT,
    HIT,
    AllHits,
    Booleans,
    Closest,
    Contacts,
    Floats,
    Hits,
    Integers,
    flat,
)

Quality = Literal["fast", "balanced", "best"]
Device = Literal["auto", "cpu", "gpu"]
Object = tuple[ArrayLike, ArrayLike] | tuple[ArrayLike, ArrayLike, ArrayLike]

_IDENTITY = _arrays.columns(np.eye(4))


class MeshWarning(UserWarning):
    """Something in a mesh will not be traced as it looks."""


def _warn_of_unusable(vertices: _arrays.Array, of: str = "") -> None:
    if count := _arrays.count_unusable(vertices):
        message = f"{count} of the vertices{of} are not finite, so their faces will never be hit"
        warnings.warn(message, MeshWarning, stacklevel=3)


class Scene:
    """Triangle meshes, ready for rays, distances, inside tests and shape casts.

    Points and vectors are arrays of shape `(..., 3)`, of any real type. A query's arrays broadcast
    against each other, and its results have their leading shape. A ray or a point that is not
    finite misses. Every query takes a `mask`, and sees only the objects that share a bit with it.
    """

    def __init__(
        self,
        vertices: ArrayLike,
        faces: ArrayLike,
        quality: Quality = "balanced",
        device: Device = "auto",
    ) -> None:
        """Builds a scene of one mesh, which is object 0. The arrays are copied.

        `quality` trades the time to build for the time to query. With `device="auto"`, a batch
        goes to a hardware GPU if that would be quicker, and else to every core.
        """
        meshes = [_arrays.mesh(vertices, faces)]
        _warn_of_unusable(meshes[0][0])
        self._inner = _native.Scene.build(meshes, [(0, _IDENTITY)], [], quality, device)
        self._device = device

    @classmethod
    def from_objects(
        cls,
        objects: Iterable[Object] | Mapping[str, Object],
        quality: Quality = "balanced",
        device: Device = "auto",
    ) -> Self:
        """Builds a scene of objects, numbered in order. The keys of a dict are their names.

        Each is `(vertices, faces)` or `(vertices, faces, matrix)`. Equal meshes are stored once.
        """
        names = [str(name) for name in objects] if isinstance(objects, Mapping) else []
        # The list keeps the arrays alive, so that no two have one `id`.
        given = list(objects.values() if isinstance(objects, Mapping) else objects)
        meshes: list[tuple[_arrays.Array, _arrays.Array]] = []
        numbers: dict[tuple[int, int], int] = {}
        placed = []
        for index, each in enumerate(given):
            label = f"object {names[index] if names else index!r}"
            try:
                if not isinstance(each, tuple | list) or len(each) not in (2, 3):
                    raise ValueError("it must be (vertices, faces) or (vertices, faces, matrix)")
                number = numbers.setdefault((id(each[0]), id(each[1])), len(meshes))
                if number == len(meshes):
                    meshes.append(_arrays.mesh(each[0], each[1]))
                    _warn_of_unusable(meshes[-1][0], f" of {label}")
                placed.append((number, _arrays.columns(each[2]) if len(each) == 3 else _IDENTITY))
            except ValueError as error:
                raise ValueError(f"{label}: {error}") from None
        return cls._around(_native.Scene.build(meshes, placed, names, quality, device), device)

    @classmethod
    def load(
        cls,
        path: str | os.PathLike[str],
        quality: Quality = "balanced",
        device: Device = "auto",
        *,
        keep_objects: bool = False,
    ) -> Self:
        """Opens a `.bxw` blob, or builds an OBJ, PLY, STL or glTF file.

        A mesh file's objects share one tree, which is quickest, until one of them is changed.
        `keep_objects` gives each its own from the start. Flaws in the file are `MeshWarning`s.
        """
        inner, flaws = _native.Scene.load(path, keep_objects, quality, device)
        for flaw in flaws:
            warnings.warn(f"{os.fspath(path)}: {flaw}", MeshWarning, stacklevel=2)
        return cls._around(inner, device)

    @classmethod
    def from_bytes(cls, data: bytes | bytearray | memoryview, device: Device = "auto") -> Self:
        """Opens the bytes of a `.bxw` blob, plain or compact."""
        return cls._around(_native.Scene.from_bytes(bytes(memoryview(data)), device), device)

    @classmethod
    def _around(cls, inner: _native.Scene, device: Device) -> Self:
        scene = cls.__new__(cls)
        scene._inner, scene._device = inner, device
        return scene

    def cast(
        self,
        origins: ArrayLike,
        directions: ArrayLike,
        t_min: ArrayLike = 0,
        t_max: ArrayLike = math.inf,
        *,
        mask: int = ALL,
        cull: Cull = None,
    ) -> Hits:
        """The nearest hit of each ray `origin + t * direction`, with `t_min <= t <= t_max`.

        Directions may have any length, and a `t_min` below 0 counts as 0. Both sides of a triangle
        are hit, but for the one that `cull` names. From the front, its corners run anticlockwise.
        """
        rays = _arrays.rays(origins, directions, t_min, t_max, mask, cull)
        out = np.empty(rays.shape, HIT)
        return Hits(out, _native.cast(self._inner, rays, flat(out)))

    def occluded(
        self,
        origins: ArrayLike,
        directions: ArrayLike,
        t_min: ArrayLike = 0,
        t_max: ArrayLike = math.inf,
        *,
        mask: int = ALL,
        cull: Cull = None,
    ) -> Booleans:
        """Whether each ray hits anything. This is quicker than `cast`, and takes a byte a ray.

        `occluded(points[:, None], suns)` tests every point against every sun.
        """
        rays = _arrays.rays(origins, directions, t_min, t_max, mask, cull, any_hit=True)
        out = np.empty(rays.shape, np.bool_)
        _native.occluded(self._inner, rays, flat(out))
        return out

    def cast_all(
        self,
        origins: ArrayLike,
        directions: ArrayLike,
        t_min: ArrayLike = 0,
        t_max: ArrayLike = math.inf,
        *,
        mask: int = ALL,
        cull: Cull = None,
    ) -> AllHits:
        """Every place where each ray crosses a surface. An edge or a vertex counts once."""
        rays = _arrays.rays(origins, directions, t_min, t_max, mask, cull)
        count = np.empty(rays.shape, np.int64)
        records, surfaces = _native.cast_all(self._inner, rays, flat(count))
        return AllHits(np.frombuffer(records, HIT), surfaces, count)

    def closest(
        self, points: ArrayLike, max_distance: ArrayLike = math.inf, *, mask: int = ALL
    ) -> Closest:
        """The nearest point of the scene to each point. A small `max_distance` is much quicker."""
        batch = _arrays.points(points, max_distance, mask, signed=False)
        out = np.empty(batch.shape, HIT)
        return Closest(out, _native.closest(self._inner, batch, flat(out)))

    def signed_distance(
        self, points: ArrayLike, max_distance: ArrayLike = math.inf, *, mask: int = ALL
    ) -> Floats:
        """The distance to the surface, negative inside. Past `max_distance` it is +inf or -inf."""
        batch = _arrays.points(points, max_distance, mask, signed=True)
        out = np.empty(batch.shape)
        _native.signed_distance(self._inner, batch, flat(out))
        return out

    def contains(self, points: ArrayLike, *, mask: int = ALL) -> Booleans:
        """Whether each point is inside a solid, even one with holes, or with flipped faces."""
        batch = _arrays.points(points, 0, mask, signed=True)
        out = np.empty(batch.shape, np.bool_)
        _native.contains(self._inner, batch, flat(out))
        return out

    def sphere_cast(
        self, centers: ArrayLike, radius: ArrayLike, motions: ArrayLike, *, mask: int = ALL
    ) -> Contacts:
        """The first contact of each sphere that moves from `center` to `center + motion`.

        A touch counts only if the motion goes deeper, so a resting shape can slide or leave.
        """
        middles, radii, steps = _arrays.broadcast(
            centers=_arrays.vectors("centers", centers),
            radius=_arrays.scalars("radius", radius),
            motions=_arrays.vectors("motions", motions),
        )
        return self.capsule_cast(middles, middles, radii[..., 0], steps, mask=mask)

    def capsule_cast(
        self, a: ArrayLike, b: ArrayLike, radius: ArrayLike, motions: ArrayLike, *, mask: int = ALL
    ) -> Contacts:
        """As `sphere_cast`, for capsules whose two caps have their centres at `a` and `b`."""
        starts, ends, radii, steps = _arrays.broadcast(
            a=_arrays.vectors("a", a),
            b=_arrays.vectors("b", b),
            radius=_arrays.scalars("radius", radius),
            motions=_arrays.vectors("motions", motions),
        )
        if (_arrays.reals("radius", radius) < 0).any():
            raise ValueError("radius must not be negative")
        out = np.empty(starts.shape[:-1], CONTACT)
        shapes = (starts, ends, radii, steps)
        _native.cast_shapes(self._inner, shapes, _arrays.word("mask", mask), flat(out))
        return Contacts(out)

    def transform(self, instance: int | str | None = None) -> Floats:
        """An object's 4 x 4 matrix, as `set_transform` takes it."""
        columns = np.array(self._inner.transform(self._number(instance)))
        return np.vstack([columns.T, (0, 0, 0, 1)])

    def mesh(self, instance: int | str | None = None) -> tuple[Floats, Integers]:
        """An object's own vertices and faces, in the order that `refit` and hits go by.

        The vertices are as they are stored, and so within rounding of those that were given.
        """
        vertices, faces = self._inner.mesh(self._number(instance))
        indices = np.frombuffer(faces, np.uint32).astype(np.int64)
        return np.frombuffer(vertices).reshape(-1, 3).copy(), indices.reshape(-1, 3)

    def set_transform(self, instance: int | str, matrix: ArrayLike) -> None:
        """Places an object, given by its number or its name.

        `matrix` is 4 x 4 or 3 x 4, with the translation in its last column. It takes the object's
        own vertices to the world, in place of the matrix that it had.
        """
        self._inner.set_transform(self._number(instance), _arrays.columns(matrix))

    def set_mask(self, instance: int | str, mask: int) -> None:
        """Shows an object only to queries whose mask shares a bit with `mask`. 0 hides it."""
        self._inner.set_mask(self._number(instance), _arrays.word("mask", mask))

    def refit(self, vertices: ArrayLike, instance: int | str | None = None) -> None:
        """Gives an object as many new vertices, and keeps its faces and its matrix.

        In a scene of several objects, say which. This is several times quicker than a new scene.
        """
        positions = _arrays.vectors("vertices", vertices)
        _warn_of_unusable(positions)
        self._inner.refit(self._number(instance), positions)

    def save(self, path: str | os.PathLike[str], compact: bool = False) -> None:
        """Writes a `.bxw` blob. A compact one is about a tenth of the size, and loses nothing."""
        self._inner.save(path, bool(compact))

    def to_bytes(self, compact: bool = False) -> bytes:
        """The bytes that `save` would write."""
        return self._inner.to_bytes(bool(compact))

    @property
    def names(self) -> list[str]:
        """Each object's name, in the order of `instances`. It is empty for an object with none."""
        return [name for _, name in self._objects]

    @property
    def instances(self) -> list[int]:
        """The objects' numbers: 0, 1, 2 and so on, unless a blob came with others."""
        return [number for number, _ in self._objects]

    @property
    def bounds(self) -> Floats:
        """The least and the greatest corner of the scene's box, `(2, 3)`. NaN if it is empty."""
        return np.array(self._inner.bounds() or np.full((2, 3), np.nan))

    @property
    def is_closed(self) -> bool:
        """Whether no object has a hole. A hairline seam is not one."""
        return self._inner.is_closed()

    @property
    def last_device(self) -> Literal["cpu", "gpu"]:
        """Where the last query ran."""
        return "gpu" if self._inner.used_gpu() else "cpu"

    @cached_property
    def _objects(self) -> list[tuple[int, str]]:
        return self._inner.names()

    @cached_property
    def _by_name(self) -> dict[str, list[int]]:
        numbers: dict[str, list[int]] = {}
        for number, name in self._objects:
            numbers.setdefault(name, []).append(number)
        return numbers

    def _number(self, instance: int | str | None) -> int:
        if instance is None:
            if len(self._objects) != 1:
                raise ValueError(f"the scene has {len(self._objects)} objects; give an instance")
            return self._objects[0][0]
        if not isinstance(instance, str):
            return _arrays.word("instance", instance)
        numbers = self._by_name.get(instance, [])
        if len(numbers) != 1:
            raise ValueError(f"{len(numbers)} objects are named {instance!r}")
        return numbers[0]

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_inner": self.to_bytes()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _inner=_native.Scene.from_bytes(state["_inner"], state["_device"]))

    def __repr__(self) -> str:
        return f"<Scene of {len(self._objects)} object(s), device={self._device!r}>"
