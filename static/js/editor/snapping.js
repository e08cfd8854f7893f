// Draws points to corners, walls, lines through other corners, and a grid, in that order.
import { distance, nearestOnSide, overlap, sidesOf } from "../map/geometry.js";
import { tidy } from "./shapes.js";

const REACH_PX = 10;

/** A round spacing that is at least `pixels` wide on screen. */
export const gridStep = (view, pixels) => [0.01, 0.05, 0.1, 0.5, 1, 5, 10, 50, 100].find((step) => step * view.scale >= pixels) ?? 500;

function nearest(candidates, gap, reach) {
  let best = null;
  for (const candidate of candidates) if (gap(candidate) < reach) [best, reach] = [candidate, gap(candidate)];
  return best;
}

/**
 * Returns `{point, caught, guides}`: `caught` if it is on a corner or a wall, and `guides` the corners that it
 * lines up with. `own` are further corners to line up with, and `skip` the keys of areas to ignore.
 */
export function snap(map, point, { own = [], skip = new Set(), wallsOnly = false } = {}) {
  const { view } = map;
  const reach = (REACH_PX * (wallsOnly ? 2 : 1)) / view.scale;
  const around = (margin) => [point[0] - margin, point[1] - margin, point[0] + margin, point[1] + margin];
  const ringsWithin = (margin) =>
    map.scene.shapes.filter(({ area, box }) => !skip.has(area.key) && overlap(box, around(margin))).flatMap(({ rings }) => rings);
  const gap = (other) => distance(other, point);
  const corner = !wallsOnly && nearest(ringsWithin(reach).flat(), gap, reach);
  if (corner) return { point: corner, caught: true, guides: [] };

  const step = gridStep(view, 3);
  const corners = wallsOnly ? [] : [...own, ...ringsWithin(20 * reach).flat()];
  const guides = [0, 1].map((axis) => nearest(corners, (other) => Math.abs(other[axis] - point[axis]), reach * 0.7));
  const lined = point.map((along, axis) => guides[axis]?.[axis] ?? Math.round(along / step) * step);
  const wall = nearest(ringsWithin(reach).flatMap(sidesOf), (side) => gap(nearestOnSide(side, point)), reach);
  if (wall) return { point: tidy(nearestOnSide(wall, lined)), caught: true, guides: [] };
  return { point: tidy(lined), caught: false, guides: guides.filter(Boolean) };
}
