"""Times four jobs from arrays to answers, with the build included, beside the peers.

    pip install -r requirements.txt
    python jobs.py [--scenes DIR] [--jobs sun lidar scan voxels] [--contenders ...]

A time is the median of three. The exception, marked ~, is a peer that a sample of the job shows to
be more than twice as slow as another peer: its time is scaled up from that sample.
"""

import argparse
import math
import statistics
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from contenders import Boxwood, Libigl, Open3D, Trimesh
from workloads import Floats, Model, closed, models

JOBS = ["sun", "lidar", "scan", "voxels"]
Contenders = dict[str, Callable[[Model, str], Any]]
OURS: Contenders = {
    "cpu": Boxwood,
    "auto": partial(Boxwood, device="auto"),
    "gpu": partial(Boxwood, device="gpu"),
}
PEERS: Contenders = {
    "open3d": Open3D,
    "open3d-by-sun": partial(Open3D, sun_by_sun=True),
    "trimesh": Trimesh,
    "libigl": Libigl,
}
CONTENDERS = OURS | PEERS
SAMPLED = "trimesh", "libigl"
ROUNDS = 3
SAMPLE_STEP = 199


def run(name: str, model: Model, job: str, arrays: tuple[Floats, ...]) -> tuple[float, Any]:
    start = time.perf_counter()
    answers = getattr(CONTENDERS[name](model, job), job)(*arrays)
    return time.perf_counter() - start, np.asarray(answers, np.float64)


def estimate(name: str, model: Model, job: str, arrays: tuple[Floats, ...]) -> float:
    """The set-up and one query, and then the rest at a sample's rate."""

    def share(step: int) -> list[Floats]:
        return [np.ascontiguousarray(a[::step]) if a is max(arrays, key=len) else a for a in arrays]

    times = [time.perf_counter()]
    do = getattr(CONTENDERS[name](model, job), job)
    for step in sys.maxsize, sys.maxsize, SAMPLE_STEP:
        do(*share(step))
        times.append(time.perf_counter())
    first, one, sample = np.diff(times)
    return float(first + max(sample - one, 0) * SAMPLE_STEP)


def share_that_differs(model: Model, job: str, ours: Floats, theirs: Floats) -> float:
    tolerance = 1e-4 * model.diagonal if job in ("lidar", "scan") else 0
    return float(np.mean(~np.isclose(ours, theirs, rtol=0, atol=tolerance)))


def measure(names: list[str], model: Model, job: str) -> dict[str, float]:
    """Prints a row, and returns each contender's seconds."""
    arrays = getattr(model, job)()
    times: dict[str, list[float]] = {name: [] for name in names}
    answers, estimates = {}, {}
    for _ in range(ROUNDS):
        for name in names:
            if name in SAMPLED and not times[name] and name not in estimates:
                best = min(
                    (min(times[each]) for each in PEERS if times.get(each)), default=math.inf
                )
                if (guess := estimate(name, model, job, arrays)) > 2 * best:
                    estimates[name] = guess
            if name not in estimates:
                seconds, answers[name] = run(name, model, job, arrays)
                times[name].append(seconds)

    medians = {name: estimates.get(name) or statistics.median(times[name]) for name in names}
    cells = [f"{'~' * (name in estimates)}{medians[name]:.3f}" for name in names]
    ours = answers[names[0]]
    differ = {name: share_that_differs(model, job, ours, each) for name, each in answers.items()}
    notes = [f"{name} differs on {share:.2%}" for name, share in differ.items() if share > 1e-4]
    print(f"{model.name:10}", *(f"{cell:>14}" for cell in cells), ", ".join(notes), flush=True)
    # Only a closed mesh has one right inside, and not every peer is watertight.
    if model.name == "closed" and max(differ.values()) > 2e-3:
        sys.exit("error: the answers differ on a clean mesh")
    return medians


def main() -> None:
    parser = argparse.ArgumentParser(description="Times four jobs beside the peers.")
    parser.add_argument("--scenes", type=Path, help="a folder of meshes with a cameras.tsv")
    parser.add_argument("--jobs", nargs="+", choices=JOBS, default=JOBS)
    parser.add_argument("--contenders", nargs="+", choices=CONTENDERS, default=["cpu", *PEERS])
    given = parser.parse_args()
    scenes, small = list(models(given.scenes)), closed(9, 9)
    for job in given.jobs:
        names = [name for name in given.contenders if name != "open3d-by-sun" or job == "sun"]
        # Imports, thread pools and the opening of a GPU happen once in a process, and are not timed.
        for name in names:
            run(name, small, job, tuple(array[:999] for array in getattr(small, job)()))
        print(f"\n{job + ', s':10}", *(f"{name:>14}" for name in names))
        rows = [measure(names, model, job) for model in scenes]
        others = [name for name in names if name in PEERS] or names[:1]
        for own in (name for name in names if name in OURS):
            ratios = [min(row[name] for name in others) / row[own] for row in rows]
            each = " ".join(f"{ratio:.2f}" for ratio in ratios)
            print(f"{own}: {statistics.geometric_mean(ratios):.2f} x the best of {others} ({each})")


if __name__ == "__main__":
    main()
