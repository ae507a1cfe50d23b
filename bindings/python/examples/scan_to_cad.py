"""Compares a scan of a cast gear with its CAD model. Writes scan_to_cad.png.

The colours are signed distances in millimetres: red is extra metal, and blue is missing.
"""

import numpy as np

import boxwood
import picture
import shapes
from shapes import Floats

TOLERANCE = 0.25e-3


def simulate_a_scan(cad: boxwood.Scene) -> tuple[Floats, Floats]:
    """A scanner's grid of points, on a part with a blister, a dent and noise. And a shade for each."""
    eye = (0.05, -0.2, 0.2)
    seen = cad.cast(eye, picture.camera(eye, (0, -0.005, 0.01)))
    flaws = np.random.default_rng(1).normal(0, 0.02e-3, seen.shape)
    for centre, height in ((-0.03, 0.01, 0.025), 0.9e-3), ((0.04, -0.055, 0.02), -0.8e-3):
        flaws += height * np.exp(-np.sum((seen.point - centre) ** 2, axis=-1) / 0.02**2)
    return seen.point + flaws[..., None] * seen.normal, 0.8 + 0.2 * seen.normal @ (0.5, -0.3, 0.8)


def main() -> None:
    cad = boxwood.Scene(*shapes.gear(teeth=18, radius=0.08, thickness=0.025))
    points, shade = simulate_a_scan(cad)

    # Where the scanner saw nothing the point is NaN, and so its distance is infinite.
    distances = cad.signed_distance(points)
    measured = np.isfinite(distances)
    share = np.mean(np.abs(distances[measured]) > TOLERANCE)
    worst = cad.closest(points[measured][np.abs(distances[measured]).argmax()])
    print(f"{share:.1%} of {measured.sum()} points are more than {1000 * TOLERANCE} mm off")
    print(f"the worst is {1000 * worst.distance:.2f} mm from triangle {worst.triangle}")
    shown = np.where(measured, 1000 * distances, np.nan)
    picture.save("scan_to_cad.png", shown, (-1, 1), picture.TWO_SIDED, shade)


if __name__ == "__main__":
    main()
