"""A lidar drives along a street while a van comes the other way. Writes lidar.png.

The picture has the last frame's points from above, and its range image, in metres.
"""

import numpy as np

import boxwood
import picture
import shapes
from shapes import Floats

BEAMS, STEPS, FRAMES = 64, 1600, 20
REACH = 60


def beams() -> Floats:
    """A unit direction for each beam at each step of a turn."""
    rise = np.radians(np.linspace(15, -25, BEAMS))[:, None]
    turn = np.linspace(np.pi, -np.pi, STEPS, endpoint=False)
    parts = np.cos(rise) * np.cos(turn), np.cos(rise) * np.sin(turn), np.sin(rise)
    return np.stack(np.broadcast_arrays(*parts), -1)


def main() -> None:
    scene = boxwood.Scene.from_objects({**shapes.street(), "van": shapes.box(0, 0, 5, 2, 2.4)})
    directions, van = beams(), np.eye(4)
    for frame in range(FRAMES):
        van[:2, 3] = 25 - frame, 0
        scene.set_transform("van", van)
        scan = scene.cast((-10 + frame / 2, -4, 1.9), directions, t_max=REACH)
    on_the_van = np.count_nonzero(scan.instance == scene.names.index("van"))
    print(f"the last of {FRAMES} frames has {scan.hit.sum()} points, {on_the_van} on the van")

    plan = np.full((picture.HEIGHT, picture.WIDTH), np.nan)
    x, y, _ = scan.point[scan.hit].T
    row, column = (
        (picture.HEIGHT / 2 - 10 * y).astype(int),
        (picture.WIDTH / 2 + 10 * x).astype(int),
    )
    shown = (row >= 0) & (row < picture.HEIGHT) & (column >= 0) & (column < picture.WIDTH)
    plan[row[shown], column[shown]] = scan.t[scan.hit][shown]
    ranges = np.where(scan.hit, scan.t, np.nan)[:, ::2].repeat(2, axis=0)
    picture.save("lidar.png", np.vstack([plan, ranges]), (0, REACH), picture.WARM)


if __name__ == "__main__":
    main()
