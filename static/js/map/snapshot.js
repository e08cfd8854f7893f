// The map as it stands, saved as a PNG with its caption and legend.
import { INK, MUTED } from "../colours.js";
import { download } from "../dom.js";
import { setFont } from "./canvas.js";
import { planBox } from "./scene.js";

const FOOTER = 72;
const RAMP_WIDTH = 220;

function write(context, text, x, y, align, colour, width) {
  Object.assign(context, { textAlign: align, fillStyle: colour });
  context.fillText(text, x, y, width);
}

function paintLegend(context, { title, ramp, ticks }, left, top) {
  const gradient = context.createLinearGradient(left, 0, left + RAMP_WIDTH, 0);
  ramp.forEach((colour, i) => gradient.addColorStop(i / (ramp.length - 1), colour));
  context.fillStyle = gradient;
  context.fillRect(left, top + 30, RAMP_WIDTH, 10);
  setFont(context, 12);
  write(context, title, left, top + 18, "left", INK, RAMP_WIDTH);
  ticks.forEach((tick, i) => {
    const share = i / (ticks.length - 1);
    write(context, tick, left + share * RAMP_WIDTH, top + 53, { 0: "left", 1: "right" }[share] ?? "center", MUTED);
  });
}

export function saveAsPng(map, filename, caption = "") {
  const { view, floor, legend } = map;
  const sharpness = devicePixelRatio;
  const canvas = Object.assign(document.createElement("canvas"), { width: view.width * sharpness, height: (view.height + FOOTER) * sharpness });
  const context = canvas.getContext("2d");
  const blank = (top) => Object.assign(context, { fillStyle: "#fff" }).fillRect(0, top, view.width, view.height + FOOTER);
  context.scale(sharpness, sharpness);
  blank(0);
  if (floor.plan) {
    const [left, , , top] = planBox(floor.plan);
    context.globalAlpha = 0.5;
    context.drawImage(map.plan.getElement(), view.x(left), view.y(top), floor.plan.width_m * view.scale, floor.plan.height_m * view.scale);
    context.globalAlpha = 1;
  }
  for (const layer of [...map.layers].sort((a, b) => a.order - b.order)) {
    layer.paintNow();
    context.drawImage(layer.canvas, 0, 0, view.width, view.height);
  }
  blank(view.height);
  setFont(context, 14, 600);
  write(context, caption, 16, view.height + FOOTER / 2, "left", INK, view.width - RAMP_WIDTH - 48);
  if (legend.content) paintLegend(context, legend.content, view.width - RAMP_WIDTH - 16, view.height);
  canvas.toBlob((blob) => download(blob, filename));
}
