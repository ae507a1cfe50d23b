"""The scenes and the arrays of the Python benchmarks. Up is +y."""

import csv
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]


@dataclass
class Model:
    """One flattened mesh, and a camera."""

    name: str
    vertices: Floats
    faces: NDArray[np.int64]
    eye: Floats
    target: Floats

    @property
    def diagonal(self) -> float:
        return float(np.linalg.norm(np.ptp(self.vertices, axis=0)))

    def samples(self, count: int, lifts: Floats) -> Floats:
        """Points spread evenly over the surface, face by face, and lifted by shares of the diagonal."""
        random = np.random.default_rng(1)
        a, b, c = self.vertices[self.faces].swapaxes(0, 1)
        normals = np.cross(b - a, c - a)
        areas = np.linalg.norm(normals, axis=1)
        at = np.sort(random.choice(len(areas), count, p=areas / areas.sum()))
        on_faces = np.einsum(
            "nk,knd->nd", random.dirichlet((1, 1, 1), count), [a[at], b[at], c[at]]
        )
        points: Floats = on_faces + normals[at] * (lifts * self.diagonal / areas[at])[:, None]
        return points

    def sun(self) -> tuple[Floats, Floats]:
        """20,000 sensors, and the sun every five minutes of an equinox at 45 degrees north."""
        angle = np.pi * (np.arange(144) + 0.5) / 144
        suns = np.stack([np.cos(angle), np.sin(angle) / 2**0.5, np.sin(angle) / 2**0.5], 1)
        return self.samples(20_000, np.array(1e-4)), suns

    def lidar(self) -> tuple[Floats, Floats]:
        """20 places on the way from the eye to the target, and 64 x 2,048 beams."""
        rise = np.radians(np.linspace(22.5, -22.5, 64))[:, None]
        turn = np.linspace(0, 2 * np.pi, 2048, endpoint=False)
        parts = np.cos(rise) * np.cos(turn), np.sin(rise), np.cos(rise) * np.sin(turn)
        beams = np.stack(np.broadcast_arrays(*parts), -1).reshape(-1, 3)
        return np.linspace(self.eye, (self.eye + 3 * self.target) / 4, 20), beams

    def scan(self) -> tuple[Floats]:
        """500,000 points, off the surface by about a thousandth of the diagonal."""
        return (self.samples(500_000, np.random.default_rng(2).normal(0, 1e-3, 500_000)),)

    def voxels(self) -> tuple[Floats]:
        """The centres of 100 x 100 x 100 cells over the box."""
        shares = (np.indices((100, 100, 100)).reshape(3, -1).T + 0.5) / 100
        return (self.vertices.min(axis=0) + shares * np.ptp(self.vertices, axis=0),)


def closed(rings: int = 500, steps: int = 300) -> Model:
    """A bumpy torus of 300,000 triangles, with no hole in its surface."""
    i, j = np.indices((rings, steps))
    u, v = 2 * np.pi * i / rings, 2 * np.pi * j / steps
    tube = 0.4 + 0.08 * np.sin(9 * u) * np.sin(7 * v)
    reach = 1 + tube * np.cos(v)
    vertices = np.stack([reach * np.cos(u), tube * np.sin(v), reach * np.sin(u)], -1)
    a, b, c, d = ((i + x) % rings * steps + (j + y) % steps for x in (0, 1) for y in (0, 1))
    faces = np.stack([a, b, d, a, d, c], -1).reshape(-1, 3)
    return Model("closed", vertices.reshape(-1, 3), faces, np.array([0.3, 0.1, 0]), np.zeros(3))


def models(folder: Path | None) -> Iterator[Model]:
    """The closed mesh, and then each scene in the folder's `cameras.tsv`."""
    yield closed()
    if folder:
        import trimesh

        with open(folder / "cameras.tsv", newline="") as file:
            rows = list(csv.DictReader(file, delimiter="\t"))
        for row in rows:
            mesh = trimesh.load_mesh(folder / row["file"], process=False, skip_materials=True)
            eye, target = (np.array(row[key].split(), float) for key in ("eye", "target"))
            yield Model(
                Path(row["file"]).stem, np.array(mesh.vertices), np.array(mesh.faces), eye, target
            )
