// A camera that circles a target, with y up.

export class Orbit {
  /**
   * @param {{min: number[], max: number[]}} bounds
   * @param {URLSearchParams} given May have `eye=X,Y,Z`, `target=X,Y,Z` and `fov=DEGREES`.
   */
  constructor({ min, max }, given) {
    const point = (/** @type {string} */ name) => given.get(name)?.split(",").map(Number);
    const radius = min[0] <= max[0] ? Math.hypot(...max.map((value, k) => value - min[k])) / 2 : 1;
    this.halfHeight = Math.tan((Number(given.get("fov") ?? 40) * Math.PI) / 360);
    this.target = point("target") ?? min.map((value, k) => (value + max[k]) / 2 || 0);
    const back = point("eye")?.map((value, k) => value - this.target[k]);
    const [x, y, z] = back ?? [0.55, 0.5, 1].map((share) => (0.65 * share * radius) / this.halfHeight);
    this.distance = Math.hypot(x, y, z);
    this.yaw = Math.atan2(x, z);
    this.pitch = Math.atan2(y, Math.hypot(x, z));
  }

  /**
   * Follows a drag, which is measured in picture heights.
   * @param {number} x
   * @param {number} y
   */
  turn(x, y) {
    this.yaw -= Math.PI * x;
    this.pitch = Math.max(-1.56, Math.min(1.56, this.pitch + Math.PI * y));
  }

  /**
   * The eye, the direction through the top left corner, and its change for a pixel right and one down.
   * @param {number} width
   * @param {number} height
   */
  frame(width, height) {
    const sin = Math.sin(this.yaw);
    const cos = Math.cos(this.yaw);
    const rise = Math.sin(this.pitch);
    const run = Math.cos(this.pitch);
    const back = [sin * run, rise, cos * run];
    const pixel = (2 * this.halfHeight) / height;
    const [right, down] = [[cos, 0, -sin], [sin * rise, -run, cos * rise]].map((axis) => axis.map((value) => value * pixel));
    const eye = this.target.map((value, k) => value + back[k] * this.distance);
    const corner = back.map((value, k) => -value - (right[k] * width + down[k] * height) / 2);
    return { eye, corner, right, down };
  }
}
