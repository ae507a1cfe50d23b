"""The Python and C readers against the conformance set, and against the program."""

import os
import subprocess
from pathlib import Path

import numpy as np
import pytest

import boxwood_blob
import sunlight

READERS = Path(__file__).parent.parent
SET = READERS / "conformance"
VALID = sorted((SET / "valid").glob("*.bxw"))
INVALID = [row.split("\t")[:2] for row in (SET / "invalid.tsv").read_text().splitlines()[1:]]


def run(*words):
    return subprocess.run(words, check=True, stdout=subprocess.PIPE, text=True).stdout.strip()


@pytest.fixture(scope="module")
def check(tmp_path_factory):
    program = tmp_path_factory.mktemp("c") / "check"
    flags = "-std=c99 -O2 -Wall -Wextra -Wconversion -Wshadow -pedantic -Werror"
    checks = "-fsanitize=address,undefined -fno-sanitize-recover=all"
    run("cc", *f"{flags} {checks}".split(), READERS / "c/check.c", "-o", program, "-lm")
    return program


@pytest.mark.parametrize("path", VALID, ids=lambda path: path.stem)
def test_valid_blobs_open_and_give_their_hits(path, check):
    blob, hits = boxwood_blob.load(path), path.with_suffix(".hits")
    assert hits.exists() == (blob.has_geometry and not np.any(blob.meshes["flags"] & 2))
    assert run(check, path, *[hits] * hits.exists()) == "ok"


@pytest.mark.parametrize(("name", "code"), INVALID)
def test_invalid_blobs_are_refused_for_their_reason(name, code, check):
    with pytest.raises(boxwood_blob.BlobError) as refusal:
        boxwood_blob.load(SET / "invalid" / name)
    assert [refusal.value.code, run(check, SET / "invalid" / name)] == [code, code]


def test_the_arrays_hold_what_was_baked():
    blob = boxwood_blob.load(SET / "valid/1-scene.bxw")
    assert blob.names == ["left", "mirrored", "merged"]
    assert blob.origin.tolist() == [5e6, 0, -0.25]
    flat = boxwood_blob.load(SET / "valid/1-flat.bxw")
    assert flat.positions[flat.triangles[1]].tolist() == [[1, 0, -1], [-1, 0, 1], [1, 0, 1]]


def test_a_wall_across_the_equator_halves_the_day_beside_it(tmp_path):
    floor = "v -99 0 -99\nv -99 0 99\nv 99 0 99\nv 99 0 -99\nf 1 2 3 4\n"
    wall = "v 0 0 -99\nv 0 0 99\nv 0 99 99\nv 0 99 -99\nf 5 6 7 8\n"
    (tmp_path / "yard.obj").write_text(floor + wall)
    run("boxwood", "bake", tmp_path / "yard.obj", "-o", tmp_path / "yard.bxw")
    hours = sunlight.sunlight_hours(tmp_path / "yard.bxw", 0)
    assert hours[20, [0, 31, 32, 63]] == pytest.approx([9, 6, 6, 9], abs=0.2)


def test_c_finds_the_hits_of_the_program_on_a_large_scene(tmp_path, check):
    blob, rays, hits = (tmp_path / name for name in ["scene.bxw", "rays.npy", "hits.npy"])
    if data := os.environ.get("BOXWOOD_DATA"):
        run("boxwood", "bake", Path(data, "scenes/sponza.glb"), "-o", blob, "--quality", "best")
    else:
        run("boxwood", "demo", "-o", tmp_path, "--size", "8x8")
        blob = tmp_path / "demo.bxw"
    scene, random = boxwood_blob.load(blob).scene, np.random.default_rng(1)
    records = np.zeros((20_000, 13), "<f4")
    records[:, :3] = (scene["min"] + scene["max"]) / 2
    records[:, 4:7], records[:, 7] = random.normal(size=(len(records), 3)), np.inf
    np.save(rays, records[:, :8])
    run("boxwood", "trace", blob, "--rays", rays, "-o", hits, "--device", "cpu")
    expected = np.load(hits)
    # Real scenes have triangles that lie on each other, so only distances must agree.
    expected["triangle"][np.isfinite(expected["t"])] = 0xFFFFFFFE
    records[:, 8:] = expected.view("<f4").reshape(-1, 5)
    records.tofile(tmp_path / "scene.hits")
    assert np.isfinite(expected["t"]).mean() > 0.3
    assert run(check, blob, tmp_path / "scene.hits") == "ok"
