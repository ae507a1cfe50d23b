"""Hours of direct sun on a building at an equinox. Writes sun_hours.png.

python sun_hours.py [MESH_OR_BLOB] [--latitude DEGREES] [--up y]
"""

import argparse

import numpy as np

import boxwood
import picture
import shapes
from shapes import Floats

STEPS_AN_HOUR = 6
# The rows are east, north and up, in a scene's own axes.
COMPASS = {"z": np.eye(3), "y": np.array([[1.0, 0, 0], [0, 0, -1], [0, 1, 0]])}


def towards_the_sun(latitude: float) -> Floats:
    """Its direction at each step from sunrise to sunset, as east, north and up."""
    steps = 12 * STEPS_AN_HOUR
    angle, tilt = np.pi * (np.arange(steps) + 0.5) / steps, np.radians(latitude)
    return np.stack([np.cos(angle), -np.sin(angle) * np.sin(tilt), np.sin(angle) * np.cos(tilt)], 1)


def sun_hours(scene: boxwood.Scene, points: Floats, suns: Floats) -> Floats:
    """Tests every point against every sun."""
    is_shaded = scene.occluded(points[..., None, :], suns)
    hours: Floats = np.count_nonzero(~is_shaded, axis=-1) / STEPS_AN_HOUR
    return hours


def main() -> None:
    parser = argparse.ArgumentParser(description="Hours of direct sun at an equinox.")
    parser.add_argument("scene", nargs="?", help="a mesh or a blob; with none, a street")
    parser.add_argument("--latitude", type=float, default=48)
    parser.add_argument("--up", choices="zy", default="z", help="east is +x")
    given = parser.parse_args()
    compass = COMPASS[given.up]
    if given.scene:
        scene = boxwood.Scene.load(given.scene)
        target = scene.bounds.mean(axis=0)
        offset = np.array([-0.5, -1.1, 0.7]) * np.linalg.norm(np.ptp(scene.bounds, axis=0))
    else:
        scene = boxwood.Scene.from_objects(shapes.street())
        target, offset = np.array([0.0, 0, 6]), np.array([-14.0, -70, 42])

    # Measure at the point that each pixel sees, lifted towards the camera.
    directions = picture.camera(offset, (0, 0, 0)) @ compass
    seen = scene.cast(target + offset @ compass, directions)
    suns = towards_the_sun(given.latitude) @ compass
    hours = sun_hours(scene, seen.spawn_origins(-directions), suns)
    print(f"from {hours[seen.hit].min():.1f} to {hours[seen.hit].max():.1f} hours of sun")
    shade = 0.8 + 0.2 * np.abs(seen.normal @ compass[2])
    picture.save("sun_hours.png", np.where(seen.hit, hours, np.nan), (0, 12), picture.WARM, shade)


if __name__ == "__main__":
    main()
