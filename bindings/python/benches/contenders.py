"""Each library's way to do the four jobs. A peer is imported when it is first made."""

from typing import Any

import numpy as np

import boxwood
from workloads import Floats, Model


class Boxwood:
    def __init__(self, model: Model, job: str, device: Any = "cpu") -> None:
        self.scene = boxwood.Scene(model.vertices, model.faces, device=device)

    def sun(self, points: Floats, suns: Floats) -> Any:
        return np.count_nonzero(~self.scene.occluded(points[:, None], suns), axis=1)

    def lidar(self, places: Floats, beams: Floats) -> Any:
        return [self.scene.cast(place, beams).t for place in places]

    def scan(self, points: Floats) -> Any:
        return self.scene.closest(points).distance

    def voxels(self, points: Floats) -> Any:
        return self.scene.contains(points)


class Open3D:
    """`RaycastingScene`, which is Embree on all cores."""

    def __init__(self, model: Model, job: str, sun_by_sun: bool = False) -> None:
        import open3d

        self.sun_by_sun = sun_by_sun
        self.tensor = open3d.core.Tensor.from_numpy
        self.scene = open3d.t.geometry.RaycastingScene()
        arrays = model.vertices.astype(np.float32), model.faces.astype(np.uint32)
        self.scene.add_triangles(*map(self.tensor, arrays))

    def sun(self, points: Floats, suns: Floats) -> Any:
        origins, directions = (
            (points, suns[:, None]) if self.sun_by_sun else (points[:, None], suns)
        )
        rays = np.empty((*np.broadcast_shapes(origins.shape, directions.shape)[:2], 6), np.float32)
        rays[..., :3], rays[..., 3:] = origins, directions
        shaded = self.scene.test_occlusions(self.tensor(rays)).numpy()
        return np.count_nonzero(~shaded, axis=0 if self.sun_by_sun else 1)

    def lidar(self, places: Floats, beams: Floats) -> Any:
        rays, frames = np.empty((len(beams), 6), np.float32), []
        rays[:, 3:] = beams
        for place in places:
            rays[:, :3] = place
            frames.append(self.scene.cast_rays(self.tensor(rays))["t_hit"].numpy())
        return frames

    def scan(self, points: Floats) -> Any:
        return self.scene.compute_distance(self.tensor(points.astype(np.float32, "C"))).numpy()

    def voxels(self, points: Floats) -> Any:
        return self.scene.compute_occupancy(self.tensor(points.astype(np.float32, "C"))).numpy()


class Trimesh:
    """With embreex for rays, and rtree for distances."""

    def __init__(self, model: Model, job: str) -> None:
        import trimesh
        from trimesh.ray.ray_pyembree import RayMeshIntersector

        self.mesh = trimesh.Trimesh(model.vertices, model.faces, process=False)
        self.rays = RayMeshIntersector(self.mesh)

    def sun(self, points: Floats, suns: Floats) -> Any:
        origins, directions = points.repeat(len(suns), 0), np.tile(suns, (len(points), 1))
        shaded = self.rays.intersects_any(origins, directions).reshape(len(points), -1)
        return np.count_nonzero(~shaded, axis=1)

    def lidar(self, places: Floats, beams: Floats) -> Any:
        ranges = np.full((len(places), len(beams)), np.inf)
        for frame, place in zip(ranges, places, strict=True):
            origins = np.broadcast_to(place, beams.shape)
            points, rays, _ = self.rays.intersects_location(origins, beams, multiple_hits=False)
            frame[rays] = np.linalg.norm(points.reshape(-1, 3) - place, axis=1)
        return ranges

    def scan(self, points: Floats) -> Any:
        return self.mesh.nearest.on_surface(points)[1]

    def voxels(self, points: Floats) -> Any:
        return self.rays.contains_points(points)


class Libigl:
    """Its AABB tree, which takes batches where its Embree class does not, and its fast winding number."""

    def __init__(self, model: Model, job: str) -> None:
        import igl

        self.mesh = model.vertices, model.faces
        self.tree = igl.FastWindingNumberBVH() if job == "voxels" else igl.AABB()
        self.tree.init(*self.mesh)

    def sun(self, points: Floats, suns: Floats) -> Any:
        origins, directions = points.repeat(len(suns), 0), np.tile(suns, (len(points), 1))
        faces = self.tree.intersect_ray_first(*self.mesh, origins, directions)[0]
        return np.count_nonzero(faces.reshape(len(points), -1) < 0, axis=1)

    def lidar(self, places: Floats, beams: Floats) -> Any:
        starts = (np.tile(place, (len(beams), 1)) for place in places)
        frames = (self.tree.intersect_ray_first(*self.mesh, start, beams) for start in starts)
        return [np.where(faces < 0, np.inf, t) for faces, t, _ in frames]

    def scan(self, points: Floats) -> Any:
        return np.sqrt(self.tree.squared_distance(*self.mesh, points)[0])

    def voxels(self, points: Floats) -> Any:
        return self.tree.winding_number(points) > 0.5
