"""The Python and C readers against the conformance set, and against the program."""

import json
import os
import pickle
import re
import shutil
import subprocess
import zlib
from pathlib import Path

import numpy as np
import pytest

import boxwood_blob

READERS = Path(__file__).parent.parent
SET = READERS / "conformance"
VALID = sorted((SET / "valid").glob("*.bxw"))
INVALID = [row.split("\t")[:2] for row in (SET / "invalid.tsv").read_text().splitlines()[1:]]


def run(*words):
    return subprocess.run(words, check=True, stdout=subprocess.PIPE, text=True).stdout.strip()


def compile_c(source, program):
    flags = "-std=c99 -O2 -Wall -Wextra -Wconversion -Wshadow -pedantic -Werror"
    checks = "-fsanitize=address,undefined -fno-sanitize-recover=all"
    run("cc", *f"{flags} {checks}".split(), "-I", READERS / "c", source, "-o", program, "-lm")
    return program


@pytest.fixture(scope="module")
def check(tmp_path_factory):
    return compile_c(READERS / "c/check.c", tmp_path_factory.mktemp("c") / "check")


def in_the_manual(language):
    pages = (READERS.parent / f"docs/{name}.md" for name in ["program", "readers"])
    text = "".join(page.read_text() for page in pages)
    blocks = re.findall(f"```{language}\n(.*?)```", text, re.S)
    assert blocks
    return blocks


def test_the_python_in_the_manual_runs(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    shutil.copy(SET / "valid/1-flat.bxw", "scan.bxw")
    for block in in_the_manual("python"):
        exec(block, {})
    assert "[9.]" in capsys.readouterr().out


def test_the_c_in_the_manual_compiles(tmp_path):
    source = tmp_path / "manual.c"
    source.write_text("".join(in_the_manual("c")) + "int main(void) { return 0; }\n")
    assert compile_c(source, tmp_path / "manual").exists()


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


def test_a_compact_blob_is_refused_by_name(check):
    path = SET / "compact/1-scene.bxw"
    with pytest.raises(boxwood_blob.BlobError, match="compact blob") as refusal:
        boxwood_blob.load(path)
    assert [refusal.value.code, run(check, path)] == ["compact", "compact"]


def test_c_does_not_transform_rays_in_a_flat_blob(tmp_path, check):
    data = bytearray((SET / "valid/1-flat.bxw").read_bytes())
    placement = int.from_bytes(data[data.index(b"PLAC") + 8 :][:8], "little")
    data[placement + 28 : placement + 32] = np.float32(100).tobytes()
    data[12:16] = zlib.crc32(data[16:]).to_bytes(4, "little")
    (tmp_path / "moved.bxw").write_bytes(data)
    assert run(check, tmp_path / "moved.bxw", SET / "valid/1-flat.hits") == "ok"


def test_the_arrays_hold_what_was_baked():
    blob = boxwood_blob.load(SET / "valid/1-scene.bxw")
    assert blob.names == ["left", "mirrored", "merged"]
    assert blob.origin.tolist() == [5e6, 0, -0.25]
    flat = boxwood_blob.load(SET / "valid/1-flat.bxw")
    assert flat.positions[flat.triangles[1]].tolist() == [[1, 0, -1], [-1, 0, 1], [1, 0, 1]]


@pytest.mark.parametrize("flags", [[], ["--flatten"], ["--keep-objects"], ["--recenter"]])
@pytest.mark.parametrize("far", [0, 5e6])
def test_a_hits_corners_give_its_point_however_the_scene_is_stored(tmp_path, flags, far):
    random = np.random.default_rng(2)
    random.normal(size=(3, 30, 3)).astype("<f4").tofile(tmp_path / "a.bin")
    array = {"bufferView": 0, "componentType": 5126, "count": 30, "type": "VEC3"}
    nodes = [
        {"mesh": mesh, "translation": [far + at / 3, 0, 1], "scale": [1, (-1) ** at, 2]}
        for at, mesh in enumerate([0, 1, 0, 2])
    ]
    document = {
        "asset": {"version": "2.0"},
        "nodes": [{**node, "rotation": [0, 0.6, 0, 0.8]} for node in nodes],
        "meshes": [{"primitives": [{"attributes": {"POSITION": at}}]} for at in range(3)],
        "accessors": [{**array, "byteOffset": 360 * at} for at in range(3)],
        "bufferViews": [{"buffer": 0, "byteLength": 1080}],
        "buffers": [{"uri": "a.bin", "byteLength": 1080}],
    }
    (tmp_path / "a.gltf").write_text(json.dumps(document))
    blob, rays_file, hits_file = (tmp_path / name for name in ["a.bxw", "rays.npy", "hits.npy"])
    run("boxwood", "bake", tmp_path / "a.gltf", "-o", blob, *flags)
    rays = random.normal(size=(20, 30, 6)) + [far, 0, 0, 0, 0, 0]
    np.save(rays_file, np.asfortranarray(rays))
    run("boxwood", "trace", blob, "--rays", rays_file, "-o", hits_file, "--device", "cpu")

    hits = np.load(hits_file)
    corners, is_hit = boxwood_blob.load(blob).corners(hits), np.isfinite(hits["t"])
    assert set(hits["instance"][is_hit]) == {0, 1, 2, 3} and np.isnan(corners[~is_hit]).all()
    hits, rays, (a, b, c) = hits[is_hit], rays[is_hit], corners[is_hit].swapaxes(0, 1)
    points = a + hits["u"][:, None] * (b - a) + hits["v"][:, None] * (c - a)
    assert points == pytest.approx(rays[:, :3] + hits["t"][:, None] * rays[:, 3:], abs=1e-4, rel=0)


def test_one_hit_has_corners_and_a_hit_on_another_scene_is_refused():
    blob = boxwood_blob.load(SET / "valid/1-flat.bxw")
    corners = blob.corners({"instance": 0, "triangle": 1})
    assert corners.tolist() == [[1, 0, -1], [-1, 0, 1], [1, 0, 1]]
    for instance, triangle in [(1, 0), (0, 99), (0, -1)]:
        with pytest.raises(IndexError):
            blob.corners({"instance": instance, "triangle": triangle})


def test_an_applications_section_is_found_in_python_and_in_c(tmp_path):
    path = SET / "valid/1-app-section.bxw"
    assert boxwood_blob.load(path).app_sections == [(b"mine", b"hello")]
    (tmp_path / "find.c").write_text(
        f"""#include "boxwood.h"
        #include <stdio.h>
        static uint32_t file[4096];
        int main(void) {{
            bxw_blob blob;
            size_t size = fread(file, 1, sizeof file, fopen({json.dumps(str(path))}, "rb"));
            if (bxw_open(&blob, file, size) != BXW_OK) return 1;
            if (bxw_section(&blob, "none", &size)) return 1;
            const void *bytes = bxw_section(&blob, "mine", &size);
            return fwrite(bytes, size, 1, stdout) != 1;
        }}
        """
    )
    assert run(compile_c(tmp_path / "find.c", tmp_path / "find")) == "hello"


def test_errors_cross_processes_and_arrays_cannot_be_changed():
    error = pickle.loads(pickle.dumps(boxwood_blob.BlobError("checksum", "it is damaged")))
    assert (error.code, str(error)) == ("checksum", "it is damaged")
    blob = boxwood_blob.Blob(bytearray((SET / "valid/1-flat.bxw").read_bytes()))
    assert blob.is_flat and blob.names == [] and not blob.nodes.flags.writeable


def test_a_far_blob_has_its_pivots_and_residuals():
    far, near = (boxwood_blob.load(SET / f"valid/1-{name}.bxw") for name in ["far", "scene"])
    assert far.positions[0] + far.pivots[0].astype(float) == pytest.approx(
        [499_910.1, 0, 3_999_910.1], abs=1e-4
    )
    assert far.placements["to_world"][1, 3] + far.residuals[1].astype(float) == pytest.approx(
        [500_000.3, 0, 4_000_000.1], abs=1e-6
    )
    assert near.pivots.shape == (len(near.meshes), 3) and not near.pivots.any()


@pytest.mark.parametrize("flags", [[], ["--recenter"], ["--keep-objects"]])
def test_c_keeps_the_precision_of_world_rays_in_a_far_scene(tmp_path, check, flags):
    corners = [(0, 0.31, 5), (9, 0.31, 5), (0, 0.33, 5), (-9, -9, 0), (30, -9, 0), (-9, 30, 0)]
    vertices = "".join(f"v {500_000 + x} {5_400_000 + y} {z}\n" for x, y, z in corners)
    (tmp_path / "far.obj").write_text(vertices + "f 1 2 3\nf 4 5 6\n")
    run("boxwood", "bake", tmp_path / "far.obj", "-o", tmp_path / "far.bxw", *flags)
    records = np.zeros(4, [("ray", "<f8", 8), ("t", "<f4", 3), ("triangle", "<u4", 3)])
    records["ray"] = [500_000.1, 5_400_000, 10, 0, 0, 0, -1, np.inf]
    records["ray"][:, 1] += [0.309, 0.311, 0.329, 0.331]
    records["t"][:, 0], records["triangle"] = [10, 5, 5, 10], 0xFFFFFFFE
    records.tofile(tmp_path / "far.hits")
    assert run(check, tmp_path / "far.bxw", tmp_path / "far.hits", "world") == "ok"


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
