"""Arrays of any real type, strides and shape, and the messages for the rest."""

import numpy as np
import pytest

from boxwood import Scene
from meshes import CUBE, DOWN, soup

TYPES = ["f2", "f4", "f8", ">f4", ">f8", "g", "i1", "i2", ">i4", "i8", "u1", "u2", "u4", "u8"]


@pytest.mark.parametrize("dtype", TYPES)
def test_every_real_type_gives_the_same_hits(dtype):
    faces = CUBE[1].astype(dtype if np.dtype(dtype).kind != "f" else int)
    scene = Scene((2 * CUBE[0] + 4).astype(dtype), faces)
    origins = np.array([[3, 4, 0], [3, 4, 3], [7, 4, 0]], dtype)
    hits = scene.cast(origins, np.array([0, 0, 1], dtype), t_max=np.array(9, dtype))
    assert hits.t.tolist() == [2, 3, np.inf]


def test_any_view_gives_what_its_copy_does():
    scene = Scene(*soup(300))
    block = np.random.default_rng(4).normal(size=(6, 50, 40, 7))
    packed = np.zeros(900, [("flag", "u1"), ("at", "f8", 3)])
    packed["at"] = block.reshape(-1)[:2700].reshape(-1, 3)
    views = [
        block[..., 1:4],
        block[::-2, 3:, ::3, 6:0:-2],
        block[:3].transpose(2, 1, 3, 0),
        np.asfortranarray(block[..., :3]),
        np.broadcast_to(block[:, :1, :, :3], (6, 9, 40, 3)),
        packed["at"],
    ]
    for view in views:
        distances = scene.closest(view).distance
        assert distances.shape == view.shape[:-1]
        assert np.array_equal(distances, scene.closest(view.copy()).distance)


@pytest.mark.parametrize("shapes", [[(70, 1), (45,)], [(45,), (70, 1)], [(3, 1, 40), (3, 20, 1)]])
def test_broadcasting_gives_what_the_whole_product_does(shapes):
    scene, random = Scene(*soup(300)), np.random.default_rng(5)
    origins, directions = (random.normal(size=(*shape, 3)) for shape in shapes)
    whole = [array.copy() for array in np.broadcast_arrays(origins, directions)]
    expected = scene.cast(*whole)
    assert np.array_equal(scene.cast(origins, directions).point, expected.point, equal_nan=True)
    assert np.array_equal(scene.occluded(origins, directions), expected.hit)


@pytest.mark.parametrize("shape", [(), (0,), (2, 0, 5), (1, 1)])
def test_results_keep_the_leading_shape(shape):
    scene, points = Scene(*CUBE), np.zeros((*shape, 3))
    hits = scene.cast(points, DOWN)
    assert hits.t.shape == hits.instance.shape == scene.contains(points).shape == shape
    assert hits.normal.shape == points.shape and hits.uv.shape == (*shape, 2)
    assert scene.cast_all(points, DOWN).count.shape == scene.occluded(points, DOWN).shape == shape
    assert scene.sphere_cast(points, 0.1, DOWN).point.shape == points.shape


def test_a_masked_point_misses():
    points = np.ma.masked_array(np.zeros((2, 3)), [[0, 0, 0], [0, 1, 0]])
    assert Scene(*CUBE).contains(points).tolist() == [True, False]


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: Scene(CUBE[0], CUBE[1] + 1), "vertex 8"),
        (lambda: Scene(CUBE[0], CUBE[1] - 1), "vertex -1"),
        (lambda: Scene(CUBE[0], CUBE[1] * 1.0), "integers"),
        (lambda: Scene(CUBE[0], [[0, 1, 2, 3]]), "triangles"),
        (lambda: Scene(CUBE[0].T, CUBE[1]), r"vertices .* \(3, 8\)"),
        (lambda: Scene(*CUBE, quality="high"), "balanced"),
        (lambda: Scene(*CUBE, device="cuda"), "'gpu'"),
        (lambda: Scene.from_objects({"lid": (*CUBE, np.ones((4, 4)))}), "'lid'.*last row"),
        (lambda: Scene(*CUBE).cast(np.zeros((2, 3)), np.ones((3, 3))), r"origins \(2,\)"),
        (lambda: Scene(*CUBE).cast("here", DOWN), "real numbers"),
        (lambda: Scene(*CUBE).cast([[0, 0, 0], [0, 0]], DOWN), "origins"),
        (lambda: Scene(*CUBE).closest(np.zeros(3, complex)), "complex"),
        (lambda: Scene(*CUBE).contains((0, 0, 0), mask=-1), "mask"),
        (lambda: Scene(*CUBE).set_transform(1, np.eye(4)), "1"),
        (lambda: Scene(*CUBE).set_transform("lid", np.eye(4)), "named 'lid'"),
        (lambda: Scene(*CUBE).refit(CUBE[0][:7]), "7"),
        (lambda: Scene.from_bytes(b"not a blob at all, but long enough"), "blob"),
    ],
)
def test_bad_input_is_a_value_error_with_its_cause(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()
