// Places a reference tag by a click on the plan, which fills in the form.
import { PRIMARY } from "./colours.js";
import { FloorMap } from "./map/floormap.js";

const div = document.querySelector("#map");
const { form } = document.querySelector("#id_x_m");
const { floor, x_m, y_m } = form.elements;
const map = await FloorMap.open(div, { floorId: Number(floor.value) || undefined, scrollWheelZoom: false });

const marker = map.addLayer((ctx, view) => {
  if (Number(floor.value) !== map.floor?.id || !x_m.value || !y_m.value) return;
  ctx.beginPath();
  ctx.arc(view.x(Number(x_m.value)), view.y(Number(y_m.value)), 8, 0, 2 * Math.PI);
  ctx.fillStyle = PRIMARY;
  ctx.fill();
});

map.on("click", (spot) => {
  if (spot.x_m == null) return;
  floor.value = map.floor.id;
  x_m.value = spot.x_m.toFixed(2);
  y_m.value = spot.y_m.toFixed(2);
  form.dispatchEvent(new Event("input", { bubbles: true }));
});
form.addEventListener("input", () => marker.redraw());
div.dataset.ready = "";
