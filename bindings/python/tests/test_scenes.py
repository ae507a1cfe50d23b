"""Loading, editing and saving."""

import copy
import json
import os
import pickle
import re
from pathlib import Path

import numpy as np
import pytest
from pytest import approx

from boxwood import MeshWarning, Scene
from meshes import CUBE, DOWN, moved, soup

ROOT = Path(__file__).parents[3]
TRIANGLE = "v 0 0 2\nv 9 0 2\nv 0 9 2\nf 1 2 3\n"


@pytest.mark.parametrize("device", ["cpu", "gpu"])
def test_edits_show_in_later_queries_and_not_in_earlier_hits(device):
    scene = Scene.from_objects({"a": CUBE, "b": (*CUBE, moved(x=5))}, device=device)
    before = scene.cast((5, 0, 9), DOWN)
    scene.set_transform("b", moved(x=5, z=2) @ np.diag([1, -1, 2, 1]))
    assert scene.cast((5, 0, 9), DOWN).point == approx([5, 0, 4])
    scene.refit(CUBE[0] * 0.5, "b")
    assert scene.cast([(0, 0, 9), (5, 0, 9)], DOWN).t.tolist() == [8, 6]
    assert before.point == approx([5, 0, 1])
    assert scene.bounds == approx(np.array([[-1, -1, -1], [5.5, 1, 3]]), abs=1e-4)


def test_a_refit_gives_the_answers_of_a_new_scene():
    (vertices, faces), (others, _) = soup(500), soup(500, seed=9)
    scene, points = Scene(vertices, faces, "best"), soup(300, seed=3)[0]
    scene.refit(others)
    assert scene.closest(points).t == approx(Scene(others, faces).closest(points).t)


def test_a_mesh_files_objects_keep_their_names_and_can_move(tmp_path):
    corners = np.array([[0, 0, 0], [9, 0, 0], [0, 9, 0]], "<f4")
    np.vstack([corners, corners + np.float32([0, 0, 2])]).tofile(tmp_path / "a.bin")
    array = {"bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC3"}
    document = {
        "asset": {"version": "2.0"},
        "nodes": [{"mesh": 0, "name": "low"}, {"mesh": 1, "name": "höch"}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": at}}]} for at in range(2)],
        "accessors": [{**array, "byteOffset": 36 * at} for at in range(2)],
        "bufferViews": [{"buffer": 0, "byteLength": 72}],
        "buffers": [{"uri": "a.bin", "byteLength": 72}],
    }
    (tmp_path / "floors.gltf").write_text(json.dumps(document))
    scene = Scene.load(tmp_path / "floors.gltf")
    assert scene.names == ["low", "höch"] and not scene.is_closed and Scene(*CUBE).is_closed
    vertices, faces = scene.mesh("höch")
    assert vertices[faces[0]] == approx(corners + (0, 0, 2))
    scene.set_transform("low", moved(z=1))
    scene.set_transform("low", moved(z=2) @ scene.transform("low"))
    assert scene.transform("low") == approx(moved(z=3))
    assert scene.cast_all((1, 1, 9), DOWN).instance.tolist() == [0, 1]


@pytest.mark.parametrize("compact", [False, True])
def test_a_saved_scene_is_the_edited_one(tmp_path, compact):
    scene = Scene.from_objects({"a": soup(400), "b": CUBE})
    scene.set_transform("b", moved(z=7))
    scene.save(tmp_path / "a.bxw", compact=compact)
    points = 4 * soup(100, seed=2)[0]
    twins = [Scene.load(str(tmp_path / "a.bxw")), Scene.from_bytes(scene.to_bytes(compact))]
    for twin in *twins, pickle.loads(pickle.dumps(scene)), copy.deepcopy(scene):
        assert twin.names == ["a", "b"]
        assert np.array_equal(twin.closest(points).point, scene.closest(points).point)


def test_results_pickle():
    scene = Scene(*CUBE)
    hits = pickle.loads(pickle.dumps(scene.cast((0.5, 0, 3), DOWN)))
    assert hits.point == approx([0.5, 0, 1]) and hits.t == 2
    assert pickle.loads(pickle.dumps(scene.sphere_cast((0, 0, 3), 1, (0, 0, -2)))).t == approx(0.5)


def test_files_that_fail_say_why(tmp_path):
    for name in "absent.obj", "absent.bxw":
        with pytest.raises(FileNotFoundError, match=name):
            Scene.load(tmp_path / name)
    with pytest.raises(FileNotFoundError, match="nowhere"):
        Scene(*CUBE).save(tmp_path / "nowhere/a.bxw")
    (tmp_path / "bad.obj").write_text("v 0 0 0\nf 1 2 3\n")
    with pytest.raises(ValueError, match="bad.obj:2"):
        Scene.load(tmp_path / "bad.obj")
    with pytest.raises(ValueError, match="mesh file"):
        Scene(*CUBE).save(tmp_path / "bad.obj")
    assert (tmp_path / "bad.obj").read_text().startswith("v 0")


def test_vertices_that_are_not_finite_are_a_warning():
    broken = np.vstack([CUBE[0][:7], (0, np.nan, 0)])
    calls = [Scene(*CUBE).refit, lambda given: Scene.from_objects({"a": (given, CUBE[1])})]
    for call in *calls, lambda given: Scene(given, CUBE[1]):
        with pytest.warns(MeshWarning, match="1 of the vertices"):
            call(broken)


def test_a_flaw_in_a_file_is_a_warning(tmp_path):
    (tmp_path / "a.obj").write_text(TRIANGLE + "v nan 0 0\nf 1 2 4\n")
    with pytest.warns(MeshWarning, match="a.obj"):
        assert Scene.load(tmp_path / "a.obj").cast((1, 1, 9), DOWN).t == 7


def test_the_conformance_set_opens_or_is_refused(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "readers/python")
    import boxwood_blob

    for path in (ROOT / "readers/conformance/invalid").iterdir():
        with pytest.raises(ValueError):
            Scene.from_bytes(path.read_bytes())
    answers = sorted((ROOT / "readers/conformance/valid").glob("*.hits"))
    assert answers
    for path in answers:
        blob = boxwood_blob.load(path.with_suffix(".bxw"))
        rows = np.fromfile(path, "<f4").reshape(-1, 13)
        scene = Scene.load(path.with_suffix(".bxw"))
        hits = scene.cast(rows[:, :3] + blob.origin, rows[:, 4:7], rows[:, 3], rows[:, 7])
        assert hits.t == approx(rows[:, 8], rel=1e-4), path.name


@pytest.mark.filterwarnings("ignore::boxwood.MeshWarning")
@pytest.mark.skipif("BOXWOOD_DATA" not in os.environ, reason="needs the hard cases")
def test_the_hard_cases():
    cases = sorted(Path(os.environ["BOXWOOD_DATA"], "cases").iterdir())
    assert cases
    for case in cases:
        rays, expected = np.load(case / "rays.npy"), np.load(case / "expect.npy")
        mesh = next(path for path in case.iterdir() if path.suffix not in (".npy", ".txt"))
        hits = Scene.load(mesh).cast(rays[:, :3], rays[:, 4:7], rays[:, 3], rays[:, 7])
        assert np.isclose(hits.t, expected[:, 0], rtol=0, atol=expected[:, 2]).all(), case.name


def test_the_manual_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("building.obj").write_text(TRIANGLE)
    for page in "docs/python.md", "bindings/python/README.md":
        blocks = re.findall("```python\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)
        assert blocks
        exec("".join(blocks), {})  # noqa: S102
