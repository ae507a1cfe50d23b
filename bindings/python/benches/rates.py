"""Compares large batches of rays from Python and C with Rust's own, on one blob.

    cargo build --release --package boxwood-c --lib --example rust_rate
    python rates.py [--scenes DIR]

Python is compared with `CpuTracer::trace`, since both allocate their results, and C with
`trace_into`. Rust's rays are `f32`, and so are those of `python-f32`. `python` has `f64`, and C `f64` origins.
"""

import argparse
import ctypes
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

import boxwood
from workloads import Floats, Model, models

COUNT = 1 << 21
ROUNDS = 7
C_RAY = np.dtype([("origin", "f8", 3), ("direction", "f4", 3), ("range", "f4", 2)], align=True)
BASES = {"python": "trace", "python-f32": "trace", "c": "trace_into"}


def batches(model: Model) -> dict[str, tuple[Floats, Floats]]:
    """Origins and directions: a camera's, row by row, and random ones that leave the surface."""
    forward = model.target - model.eye
    right = np.cross(forward, (0, 1, 0))
    y, x = np.indices((COUNT // 2048, 2048)).reshape(2, -1, 1) / 2048
    view = forward + (x - 0.5) * right + (y - 0.25) * np.linalg.norm(forward) * np.array((0, 1, 0))
    scattered = np.random.default_rng(3).normal(size=(COUNT, 3))
    return {
        "primary": (np.tile(model.eye, (COUNT, 1)), view),
        "bounce": (model.samples(COUNT, np.array(1e-4)), scattered),
    }


def timed(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def ratios(built: Path, blob: Path, origins: Floats, directions: Floats) -> dict[str, float]:
    """Each binding's rate as a share of Rust's."""
    columns = [origins, np.zeros(COUNT), directions, np.full(COUNT, np.inf)]
    np.column_stack(columns).astype(np.float32).tofile(blob.with_suffix(".rays"))
    rays = np.zeros(COUNT, C_RAY)
    rays["origin"], rays["direction"], rays["range"] = origins, directions, (0, np.inf)
    singles = origins.astype(np.float32), directions.astype(np.float32)
    scene = boxwood.Scene.load(blob, device="cpu")
    library, handle = ctypes.CDLL(str(built / "libboxwood_c.so")), ctypes.c_void_p()
    assert library.boxwood_load(bytes(blob), ctypes.byref(handle)) == 0
    hits = np.zeros((COUNT, 5), np.float32)
    arguments = handle, rays.ctypes, ctypes.c_size_t(COUNT), 0, ctypes.c_uint32(-1), hits.ctypes
    command = [built / "examples/rust_rate", blob, blob.with_suffix(".rays")]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0
    ) as rust:

        def in_rust(call: str) -> float:
            assert rust.stdin and rust.stdout
            rust.stdin.write(f"{call}\n".encode())
            return float(rust.stdout.readline())

        rounds = [
            {
                "trace": in_rust("trace"),
                "python": timed(lambda: scene.cast(origins, directions)),
                "python-f32": timed(lambda: scene.cast(*singles)),
                "trace_into": in_rust("trace_into"),
                "c": timed(lambda: library.boxwood_trace(*arguments)),
            }
            for _ in range(ROUNDS)
        ]
    library.boxwood_free(handle)
    assert np.array_equal(hits[:, 0], scene.cast(origins, directions).t)
    return {
        name: statistics.median(times[base] / times[name] for times in rounds)
        for name, base in BASES.items()
    }


def main() -> None:
    parser = argparse.ArgumentParser(
        description="Rays from Python and C, as shares of Rust's rate."
    )
    parser.add_argument("--scenes", type=Path, help="a folder of meshes with a cameras.tsv")
    parser.add_argument("--built", type=Path, default=Path(__file__).parents[2] / "target/release")
    given = parser.parse_args()
    rows: dict[str, list[dict[str, float]]] = {}
    with tempfile.TemporaryDirectory() as folder:
        for model in models(given.scenes):
            blob = Path(folder, "scene.bxw")
            boxwood.Scene(model.vertices, model.faces).save(blob)
            for name, rays in batches(model).items():
                row = ratios(given.built, blob, *rays)
                rows.setdefault(name, []).append(row)
                print(
                    f"{model.name:10}{name:8}",
                    *(f"{key} {row[key]:.2f}" for key in row),
                    flush=True,
                )
    for name, own in rows.items():
        means = (f"{key} {statistics.geometric_mean(row[key] for row in own):.2f}" for key in BASES)
        print(f"{'mean':10}{name:8}", *means)


if __name__ == "__main__":
    main()
