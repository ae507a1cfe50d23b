"""Measures the costs from which `src/device.rs` chooses between the CPU and the GPU.

python devices.py
"""

import os
import time
from collections.abc import Callable
from functools import partial

import numpy as np

import boxwood
from workloads import closed

COUNT = 1 << 22


def timed(work: Callable[[], object], rounds: int = 1) -> float:
    """The median."""
    times = []
    for _ in range(rounds):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return float(np.median(times))


def main() -> None:
    model = closed()
    points = model.samples(COUNT, np.random.default_rng(1).normal(0, 1e-2, COUNT))
    print(f"opening: {timed(lambda: boxwood.Scene([], [], device='gpu')):.2f} s")
    cpu = boxwood.Scene(model.vertices, model.faces, device="cpu")
    gpu = boxwood.Scene(model.vertices, model.faces, device="gpu")
    calls: dict[str, Callable[[boxwood.Scene, int], object]] = {
        "occluded": lambda scene, count: scene.occluded(points[:count], (1, 2, 3)),
        "cast": lambda scene, count: scene.cast(points[:count], (1, 2, 3)),
        "closest": lambda scene, count: scene.closest(points[:count]),
        "contains": lambda scene, count: scene.contains(points[:count]),
        "signed_distance": lambda scene, count: scene.signed_distance(points[:count]),
    }
    for name, call in calls.items():
        first = timed(partial(call, gpu, 1))
        round_trip = timed(partial(call, gpu, 1), 21)
        on_gpu, on_cpu = (timed(partial(call, each, COUNT), 3) / COUNT for each in (gpu, cpu))
        print(
            f"{name}: first call {first:.2f} s, round trip {round_trip * 1e3:.2f} ms, a query "
            f"{on_gpu * 1e9:.1f} ns on the GPU and {on_cpu * 1e9:.1f} ns on {os.cpu_count()} cores"
        )


if __name__ == "__main__":
    main()
