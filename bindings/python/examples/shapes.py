"""Meshes for the examples. Each is `(vertices, faces)`, in metres, with z up."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Mesh = tuple[Floats, NDArray[np.int64]]


def prism(outline: ArrayLike, bottom: float, top: float) -> Mesh:
    """A closed solid over an anticlockwise outline, all of which its centre can see."""
    ring = np.asarray(outline, np.float64)
    plan = np.vstack([ring, ring.mean(axis=0)])
    vertices = np.vstack([np.insert(plan, 2, height, axis=1) for height in (bottom, top)])
    this = np.arange(len(ring))
    following, centre, up = np.roll(this, -1), np.full_like(this, len(ring)), len(plan)
    faces = [
        (centre, following, this),
        (this, following, following + up),
        (this, following + up, this + up),
        (centre + up, this + up, following + up),
    ]
    return vertices, np.vstack([np.column_stack(corners) for corners in faces])


def box(x: float, y: float, width: float, depth: float, top: float, bottom: float = 0) -> Mesh:
    """A box with its south-west corner at `x`, `y`."""
    return prism([(x, y), (x + width, y), (x + width, y + depth), (x, y + depth)], bottom, top)


def gear(teeth: int, radius: float, thickness: float) -> Mesh:
    angle = np.linspace(0, 2 * np.pi, 24 * teeth, endpoint=False)
    reach = radius * (1 + 0.09 * np.tanh(2.5 * np.sin(teeth * angle)))
    return prism(np.column_stack([reach * np.cos(angle), reach * np.sin(angle)]), 0, thickness)


def street() -> dict[str, Mesh]:
    """A building with balconies, and its neighbours. East is +x, and north is +y."""
    objects = {
        "ground": box(-60, -60, 120, 120, 0, bottom=-1),
        "building": box(-16, 10, 32, 12, 21),
        "wing": box(-28, -6, 12, 28, 12),
        "tower": box(16, -20, 9, 9, 26),
        "shop": box(-22, -24, 22, 9, 5),
    }
    for floor in range(1, 7):
        for bay in range(4):
            balcony = box(-14 + 7.5 * bay, 8.2, 5, 1.8, 3 * floor + 0.25, bottom=3 * floor)
            objects[f"balcony {floor}{'ABCD'[bay]}"] = balcony
    return objects
