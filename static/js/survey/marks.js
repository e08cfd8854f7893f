// Spots and walks drawn over the plan.
import { PRIMARY } from "../colours.js";

export function paintDot(context, view, { x_m, y_m }, radius, colour = PRIMARY) {
  context.beginPath();
  context.arc(view.x(x_m), view.y(y_m), radius, 0, 2 * Math.PI);
  Object.assign(context, { fillStyle: colour, strokeStyle: "#fff", lineWidth: radius / 4 });
  context.fill();
  context.stroke();
}

/** The last point is where the surveyor is. */
export function paintWalk(context, view, points) {
  context.beginPath();
  for (const { x_m, y_m } of points) context.lineTo(view.x(x_m), view.y(y_m));
  Object.assign(context, { strokeStyle: PRIMARY, lineWidth: 3 });
  context.stroke();
  points.forEach((point, index) => paintDot(context, view, point, index === points.length - 1 ? 9 : 5));
}

export const toCentimetres = (metres) => Math.round(metres * 100) / 100;
