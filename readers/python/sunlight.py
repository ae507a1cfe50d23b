"""Counts the hours of direct sunlight on the ground under a scene, at an equinox.

    python sunlight.py SCENE.bxw LATITUDE HOURS.npy

The ground is a grid across the bottom of the scene. Up is +y, east +x, and north -z.
It needs the `boxwood` program on the path.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

import boxwood_blob

GRID = 64
STEPS_AN_HOUR = 6


def towards_the_sun(latitude: float) -> NDArray[np.float64]:
    """Its direction at each step from sunrise to sunset."""
    steps = 12 * STEPS_AN_HOUR
    angle, tilt = np.pi * (np.arange(steps) + 0.5) / steps, np.radians(latitude)
    return np.stack([np.cos(angle), np.sin(angle) * np.cos(tilt), np.sin(angle) * np.sin(tilt)], 1)


def sunlight_hours(path: Path, latitude: float) -> NDArray[np.float64]:
    """A row for each z, from north to south, and a column for each x."""
    blob = boxwood_blob.load(path)
    least, greatest = blob.scene["min"] + blob.origin, blob.scene["max"] + blob.origin
    if np.any(least > greatest) or not -90 <= latitude <= 90:
        raise ValueError("the scene is empty, or the latitude is not from -90 to 90")
    across, sun = (np.arange(GRID) + 0.5) / GRID, towards_the_sun(latitude)
    shares = np.stack(np.broadcast_arrays(across[None, :], 0, across[:, None]), -1)
    rays = np.zeros((GRID, GRID, len(sun), 6))
    rays[..., :3] = (least + shares * (greatest - least))[:, :, None]
    # A hair above the bottom, so that a floor there casts no shadow on itself.
    rays[..., 1] += 1e-5 * (greatest - least).max()
    rays[..., 3:] = sun
    with tempfile.TemporaryDirectory() as folder:
        rays_file, hits_file = Path(folder, "rays.npy"), Path(folder, "hits.npy")
        np.save(rays_file, rays)
        flags = ["--any-hit", "--rays", str(rays_file), "-o", str(hits_file)]
        subprocess.run(["boxwood", "trace", str(path), *flags], check=True)
        is_lit = np.isinf(np.load(hits_file)["t"])
    hours: NDArray[np.float64] = is_lit.sum(axis=2) / STEPS_AN_HOUR
    return hours


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    try:
        result = sunlight_hours(Path(sys.argv[1]), float(sys.argv[2]))
        np.save(sys.argv[3], result)
    except (OSError, ValueError, subprocess.CalledProcessError) as error:
        sys.exit(f"error: {error}")
    print(
        f"from {result.min():.1f} to {result.max():.1f} hours, and {result.mean():.1f} on average"
    )
