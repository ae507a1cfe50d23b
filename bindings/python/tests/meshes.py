"""Small meshes, and answers by brute force."""

import numpy as np

CUBE = (
    np.array([[x, y, z] for x in (-1.0, 1.0) for y in (-1.0, 1.0) for z in (-1.0, 1.0)]),
    np.array(
        [[0, 1, 3], [0, 3, 2], [4, 6, 7], [4, 7, 5], [0, 4, 5], [0, 5, 1]]
        + [[2, 3, 7], [2, 7, 6], [0, 2, 6], [0, 6, 4], [1, 5, 7], [1, 7, 3]]
    ),
)
DOWN = (0, 0, -1)


def soup(count, seed=0):
    random = np.random.default_rng(seed)
    corners = random.uniform(-1, 1, (count, 1, 3)) + random.normal(0, 0.2, (count, 3, 3))
    return corners.reshape(-1, 3), np.arange(3 * count).reshape(-1, 3)


def moved(x=0, y=0, z=0):
    matrix = np.eye(4)
    matrix[:3, 3] = x, y, z
    return matrix


def crossings(mesh, origins, directions):
    """`t`, `u` and `v` for each ray and triangle; `t` is infinite where they do not meet."""
    a, b, c = mesh[0][mesh[1]].swapaxes(0, 1)
    columns = np.broadcast_arrays(-directions[:, None], b - a, c - a)
    solved = np.linalg.solve(np.stack(columns, -1), (origins[:, None] - a)[..., None])
    t, u, v = np.moveaxis(solved[..., 0], -1, 0)
    return np.where((t >= 0) & (u >= 0) & (v >= 0) & (u + v <= 1), t, np.inf), u, v


def distance_to_the_cube(points):
    excess = np.abs(points) - 1
    return np.linalg.norm(np.maximum(excess, 0), axis=-1) + np.minimum(excess.max(axis=-1), 0)
