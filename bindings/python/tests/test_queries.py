"""Each query gives the right answer, on both processors, near the origin and far from it."""

import numpy as np
import pytest
from pytest import approx

from boxwood import Scene
from meshes import CUBE, DOWN, crossings, distance_to_the_cube, moved, soup

FAR = np.array([500_000.1, 5_400_000.2, 300.3])
on_both = pytest.mark.parametrize("device", ["cpu", "gpu"])
anywhere = pytest.mark.parametrize("offset", [np.zeros(3), FAR], ids=["near", "far"])


@on_both
@anywhere
@pytest.mark.parametrize("quality", ["fast", "balanced", "best"])
def test_rays_agree_with_brute_force(device, offset, quality):
    vertices, faces = mesh = soup(200)
    origins, directions = np.random.default_rng(1).normal(size=(2, 900, 3))
    t, u, v = crossings(mesh, origins, directions)
    nearest, rays = t.argmin(axis=1), np.arange(len(t))
    hit = np.isfinite(t[rays, nearest])
    assert 0.2 < hit.mean() < 0.8

    scene = Scene(vertices + offset, faces, quality, device)
    hits = scene.cast(origins + offset, directions)
    assert scene.last_device == device
    assert hits.t == approx(t[rays, nearest], abs=1e-4)
    assert np.array_equal(hits.triangle, np.where(hit, nearest, -1))
    assert np.array_equal(hits.instance, np.where(hit, 0, -1))
    assert hits.uv[hit] == approx(np.stack([u, v], -1)[rays, nearest][hit], abs=1e-3)
    ends = origins + t[rays, nearest, None] * directions
    assert (hits.point - offset)[hit] == approx(ends[hit], abs=1e-4)
    a, b, c = vertices[faces[nearest[hit]]].swapaxes(0, 1)
    normals = np.cross(b - a, c - a)
    assert hits.normal[hit] == approx(normals / np.linalg.norm(normals, axis=1)[:, None], abs=1e-4)
    assert np.isnan(hits.point[~hit]).all() and np.isnan(hits.normal[~hit]).all()
    assert np.array_equal(scene.occluded(origins + offset, directions), hit)

    every = scene.cast_all(origins + offset, directions)
    assert np.array_equal(every.count, np.isfinite(t).sum(axis=1))
    assert every.t == approx(np.sort(t)[np.isfinite(np.sort(t))], abs=1e-4)
    assert t[every.ray, every.triangle] == approx(every.t, abs=1e-4)


@on_both
@anywhere
def test_points_agree_with_the_formula(device, offset):
    scene = Scene(CUBE[0] + offset, CUBE[1], device=device)
    points = np.random.default_rng(2).uniform(-2, 2, (30, 40, 3))
    expected = distance_to_the_cube(points)
    assert scene.signed_distance(points + offset) == approx(expected, abs=1e-5)
    assert np.array_equal(scene.contains(points + offset), expected < 0)
    closest = scene.closest(points + offset)
    assert scene.last_device == device
    assert closest.distance == approx(np.abs(expected), abs=1e-5)
    gaps = np.linalg.norm(closest.point - offset - points, axis=-1)
    assert gaps == approx(closest.distance, abs=1e-5)

    reach = np.linspace(0, 1, 40)
    within = np.abs(expected) <= reach
    assert np.array_equal(scene.closest(points + offset, reach).hit, within)
    cut = np.where(within, expected, np.copysign(np.inf, expected))
    assert scene.signed_distance(points + offset, reach) == approx(cut, abs=1e-5)


@anywhere
def test_shapes_stop_at_the_surface(offset):
    scene = Scene(CUBE[0] + offset, CUBE[1])
    spheres = scene.sphere_cast(offset + (0.2, 0.1, 5), [[0.5], [1.5]], [(0, 0, -10), (0, 0, 1)])
    assert spheres.t == approx(np.array([[0.35, np.inf], [0.25, np.inf]]), abs=1e-5)
    assert spheres.point[0, 0] - offset == approx([0.2, 0.1, 1], abs=1e-5)
    assert spheres.normal[0, 0] == approx([0, 0, 1])
    assert spheres.instance.tolist() == [[0, -1], [0, -1]]
    capsule = scene.capsule_cast(offset + (3, 0, 0), offset + (5, 0, 0), 0.5, (-3, 0, 0))
    assert capsule.hit and capsule.t == approx(0.5, abs=1e-5)


@on_both
def test_ranges_masks_and_culling(device):
    scene = Scene.from_objects([CUBE, (*CUBE, moved(z=-5))], device=device)
    start = (0.3, 0.1, 4)
    ranged = scene.cast(start, DOWN, t_min=[0, 3, 4, 6, 0], t_max=[3, 9, 9, 9, 2])
    assert ranged.t.tolist() == [3, 3, 5, 8, np.inf]
    assert [scene.cast(start, DOWN, cull=side).t for side in ("back", "front")] == [3, 5]
    scene.set_mask(0, 0b01)
    assert scene.cast(start, DOWN, mask=0b10).instance == 1
    assert scene.closest(start, mask=0b10).instance == 1
    assert scene.sphere_cast(start, 0.1, (0, 0, -20), mask=0b10).instance == 1
    assert scene.contains((0, 0, 0)) and not scene.contains((0, 0, 0), mask=0b10)


@on_both
@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf])
def test_what_is_not_finite_misses(device, bad):
    scene = Scene(*CUBE, device=device)
    odd = np.where(np.eye(3), bad, 0.5)
    assert not scene.cast(odd, DOWN).hit.any() and not scene.cast((0, 0, 0), odd).hit.any()
    assert not scene.occluded(odd, DOWN).any() and not scene.cast_all(odd, DOWN).count.any()
    assert not scene.contains(odd).any() and (scene.closest(odd).triangle == -1).all()
    assert (scene.signed_distance(odd) == np.inf).all()
    assert not scene.sphere_cast(odd, 1, DOWN).hit.any()
    assert not scene.sphere_cast((0, 0, 2), 0.5, odd - (0, 0, 9)).hit.any()


@anywhere
def test_rays_leave_a_hit_without_meeting_it_again(offset):
    scene = Scene(CUBE[0] + offset, CUBE[1])
    directions = np.random.default_rng(3).normal(size=(2000, 3))
    hits = scene.cast(offset, directions)
    assert hits.hit.all() and not scene.occluded(hits.spawn_origins(), directions).any()
    assert scene.cast(hits.spawn_origins(-directions), -directions).t == approx(2 * hits.t, 1e-3)


def test_an_empty_scene_answers_with_misses():
    for scene in Scene([], []), Scene.from_objects([]):
        assert not scene.cast((0, 0, 0), DOWN).hit and not scene.contains((0, 0, 0))
        assert scene.closest((0, 0, 0)).distance == np.inf and np.isnan(scene.bounds).all()


@on_both
@pytest.mark.parametrize("distance", [1e3, 1e7, 1.5e11])
def test_a_ray_from_afar_lands_where_it_is_aimed(device, distance):
    scene, up = Scene(*CUBE, device=device), np.array([0.3, 0.5, 0.81])
    targets = np.random.default_rng(4).uniform(-0.99, 0.99, (700, 3)) * (1, 1, 0) + (0, 0, 1)
    hits = scene.cast(targets + distance * up, -up)
    assert hits.point == approx(targets, abs=1e-4) and hits.t == approx(distance, rel=2e-7)
    assert not scene.occluded(targets + distance * up, -up, t_max=distance - 0.01).any()
    assert scene.cast_all(targets + distance * up, -up).t[::2] == approx(distance, rel=2e-7)


def test_spawn_origins_broadcast_against_the_hits():
    hits = Scene(*CUBE).cast([[(0, 0, 9)], [(0.5, 0, 9)]], DOWN)
    heights = hits.spawn_origins([(0, 1, 1), DOWN, (1, 0, 1)])[..., 2]
    assert np.sign(heights - 1).tolist() == [[1, -1, 1]] * 2
