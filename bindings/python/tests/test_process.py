"""Threads, forks, Ctrl-C and memory. Each risky test has a process of its own."""

import subprocess
import sys
import textwrap
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from boxwood import Scene
from meshes import CUBE, DOWN, moved, soup

PRELUDE = """
import multiprocessing, os, resource, signal, threading, time
import numpy as np
from boxwood import Scene
from meshes import *
"""
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="needs fork and getrusage")


def output_of(program):
    command = [sys.executable, "-c", PRELUDE + textwrap.dedent(program)]
    done = subprocess.run(
        command, cwd=Path(__file__).parent, capture_output=True, text=True, timeout=120, check=False
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


@pytest.mark.parametrize("device", ["cpu", "gpu"])
def test_threads_see_a_scene_before_or_after_an_edit(device):
    scene = Scene(*CUBE, device=device)
    origins = np.random.default_rng(6).uniform(-0.9, 0.9, (3000, 3)) * (1, 1, 0) + (0, 0, 9)

    def work(turn):
        if turn % 8 == 0:
            scene.set_transform(0, moved(z=turn % 3))
        return set(scene.cast(origins, DOWN).point[:, 2].round(3)), scene.contains(origins).any()

    with ThreadPoolExecutor(6) as pool:
        for heights, is_inside in pool.map(work, range(48)):
            assert heights in ({1}, {2}, {3}) and not is_inside


# Each batch would take far longer than the test waits. The timer runs only if the GIL is free.
@pytest.mark.parametrize("call", ["occluded(points, DOWN, 9)", "contains(points)"])
def test_ctrl_c_stops_a_batch_and_leaves_the_scene_whole(call):
    program = f"""
        scene = Scene(*soup(20_000), device="cpu")
        points = np.broadcast_to([0.1, 0.1, 0.1], (2**33, 3))
        threading.Timer(0.3, signal.raise_signal, [signal.SIGINT]).start()
        try:
            scene.{call}
        except KeyboardInterrupt:
            print(scene.occluded((0, 0, 9), DOWN))
    """
    assert output_of(program) == "True"


@on_linux
def test_a_forked_child_builds_and_queries():
    program = """
        scene, points = Scene(*soup(20_000)), soup(2000, seed=1)[0]
        expected = scene.closest(points).t

        def work(_):
            own = Scene(*soup(20_000))
            return all((each.closest(points).t == expected).all() for each in (scene, own))

        with multiprocessing.get_context("fork").Pool(2) as pool:
            print(pool.map(work, range(3)))
    """
    assert output_of(program) == "[True, True, True]"


@on_linux
def test_a_gpu_is_refused_after_a_fork():
    program = """
        scene = Scene(*CUBE, device="gpu")
        scene.cast((0, 0, 9), DOWN)
        if os.fork() == 0:
            try:
                scene.cast((0, 0, 9), DOWN)
            except RuntimeError as error:
                print("fork" in str(error), Scene(*CUBE).cast((0, 0, 9), DOWN).t, flush=True)
            del scene
            os._exit(0)
        assert os.wait()[1] == 0
    """
    assert output_of(program) == "True 8.0"


@on_linux
def test_a_broadcast_batch_takes_little_more_than_its_results():
    program = """
        scene, random = Scene(*CUBE, device="cpu"), np.random.default_rng(7)
        points, suns = random.normal(0, 30, (2, 5000, 3))
        before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        shaded = scene.occluded(points[:, None], suns)
        print(1024 * (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) / shaded.size)
    """
    assert float(output_of(program)) < 1.5


def test_a_small_batch_stays_on_the_cpu():
    scene = Scene(*soup(100))
    scene.cast(np.zeros((5000, 3)), DOWN)
    assert scene.last_device == "cpu"
