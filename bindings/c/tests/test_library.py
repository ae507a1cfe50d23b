"""The C library, as new CMake projects outside the checkout use it."""

import os
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
import wgpu

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[2]
TARGET = os.environ.get("CARGO_TARGET_DIR", ROOT / "bindings/target")
MANUAL = (ROOT / "docs/c.md").read_text("utf-8")
STRICT = "-Wall -Wextra -Wconversion -pedantic -Werror"
SANITIZED = "-g -fsanitize=address,undefined -fno-sanitize-recover=all"


def run(*words, cwd=None):
    return subprocess.run(words, cwd=cwd, check=True, stdout=subprocess.PIPE, text=True).stdout


def blocks(language):
    return re.findall(f"```{language}\n(.*?)```", MANUAL, re.DOTALL)


def build(source, folder, *settings):
    run("cmake", "-S", source, "-B", folder, f"-DBOXWOOD_TARGET_DIR={TARGET}", *settings)
    run("cmake", "--build", folder)


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("installed")
    build(HERE.parent, folder / "build")
    run("cmake", "--install", folder / "build", "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved")


@pytest.fixture(scope="module", params=["static", "shared"])
def calls(request, installed, tmp_path_factory):
    """The folder in which `calls.c` has run."""
    folder = tmp_path_factory.mktemp(request.param)
    (folder / "CMakeLists.txt").write_text(
        f"""cmake_minimum_required(VERSION 3.20)
        project(calls C)
        find_package(boxwood REQUIRED)
        add_executable(calls "{HERE / "calls.c"}")
        target_link_libraries(calls boxwood::{request.param} m pthread)
        """
    )
    flags = f"-DCMAKE_C_FLAGS=-std=c11 {STRICT} {SANITIZED}"
    build(folder, folder / "build", f"-DCMAKE_PREFIX_PATH={installed}", flags)
    run(folder / "build/calls", ROOT / "readers/conformance/compact/1-scene.bxw", cwd=folder)
    return folder


def test_every_call_works_and_the_packed_scene_traces_on_another_webgpu(calls):
    wgsl, origin, uniform, *storage = (path.read_bytes() for path in sorted(calls.glob("packed-*")))
    x, y, z = np.array([500_000.625, 5_400_000.55, 9]) - np.frombuffer(origin)
    own = f"""
        @group(0) @binding(0) var<storage, read_write> answers: vec2f;
        @compute @workgroup_size(1) fn main() {{
            let eye = vec3f({x}, {y}, {z});
            answers = vec2f(bxw_closest_hit(BxwRay(eye, 0.0, vec3f(0, 0, -1), BXW_FAR)).t,
                            f32(bxw_is_inside(eye - vec3f(0, 0, 4), BXW_ALL)));
        }}"""
    adapters = wgpu.gpu.enumerate_adapters_sync()
    adapter = next(each for each in adapters if each.info["backend_type"] != "OpenGL")
    device = adapter.request_device_sync()

    def group(contents, kinds):
        made = [
            device.create_buffer_with_data(data=data, usage="UNIFORM|STORAGE|COPY_SRC")
            for data in contents
        ]
        layout = device.create_bind_group_layout(
            entries=[
                {"binding": at, "visibility": "COMPUTE", "buffer": {"type": kind}}
                for at, kind in enumerate(kinds)
            ]
        )
        entries = [{"binding": at, "resource": {"buffer": each}} for at, each in enumerate(made)]
        return made, layout, device.create_bind_group(layout=layout, entries=entries)

    groups = [
        group([bytes(8)], ["storage"]),
        group([uniform, *storage], ["uniform", *["read-only-storage"] * len(storage)]),
    ]
    pipeline = device.create_compute_pipeline(
        layout=device.create_pipeline_layout(bind_group_layouts=[each[1] for each in groups]),
        compute={"module": device.create_shader_module(code=wgsl.decode() + own)},
    )
    encoder = device.create_command_encoder()
    compute = encoder.begin_compute_pass()
    compute.set_pipeline(pipeline)
    for index, each in enumerate(groups):
        compute.set_bind_group(index, each[2])
    compute.dispatch_workgroups(1)
    compute.end()
    device.queue.submit([encoder.finish()])
    answers = np.frombuffer(device.queue.read_buffer(groups[0][0][0]), "f4")
    assert answers == pytest.approx([3, 1])


def test_the_manuals_project_builds_and_traces(tmp_path):
    (tmp_path / "boxwood").symlink_to(ROOT)
    (tmp_path / "CMakeLists.txt").write_text(blocks("cmake")[0])
    (tmp_path / "main.c").write_text("".join(blocks("c")))
    build(tmp_path, tmp_path / "build")
    assert run(tmp_path / "build/drop", cwd=tmp_path) == blocks("text")[0]


@pytest.mark.parametrize("compiler", ["cc -xc -std=c99", "c++ -xc++ -std=c++11"])
def test_the_header_compiles_beside_the_readers(tmp_path, compiler):
    (tmp_path / "both").write_text('#include "boxwood.h"\n#include "boxwood_c.h"\n')
    folders = f"-I{ROOT / 'readers/c'}", f"-I{HERE.parent / 'include'}"
    assert run(*f"{compiler} {STRICT} -fsyntax-only".split(), *folders, tmp_path / "both") == ""


def test_the_library_has_no_wgpu():
    crates = run("cargo", "tree", "--package", "boxwood-c", "--prefix", "none", cwd=HERE)
    assert "bvh-query" in crates and "wgpu" not in crates
