// What can be done to the selection.
import { boxAround, distance, measure } from "../map/geometry.js";
import { converse } from "./dialogs.js";
import { newItem } from "./draft.js";
import { withOwnDoors } from "./selecting.js";
import { doorsOf, nextName, pitch, pointOf, shifted } from "./shapes.js";

/** Copies of areas and their doors, one for each shift, numbered onwards. */
function copies(editor, areas, shifts, step = 1) {
  const taken = editor.namesOn();
  const doors = [...new Set(areas.flatMap((area) => doorsOf(area, editor.floor.doors)))];
  const spots = editor.floor.doors.map(pointOf);
  const rename = (area) => {
    const name = nextName(area.name, taken, step);
    taken.add(name);
    return { ...area, name, link: "" };
  };
  const isNew = (door) => spots.every((spot) => distance(spot, pointOf(door)) > 0.1) && spots.push(pointOf(door));
  return shifts.flatMap((shift) => [
    ...areas.map((area) => newItem("areas", rename(shifted(area, shift)))),
    ...doors.map((door) => newItem("doors", shifted(door, shift))).filter(isNew),
  ]);
}

const areasAmong = (items) => items.filter(({ type }) => type === "areas");

export function duplicate(editor) {
  const areas = editor.selection.filter(({ geometry }) => geometry);
  if (!areas.length) return;
  const [, bottom, , top] = boxAround(areas.flatMap(({ geometry }) => measure(geometry).rings.flat()));
  const made = copies(editor, areas, [areas.length > 1 ? [0, bottom - top] : pitch(areas[0].geometry, "right")]);
  editor.change(made, { select: areasAmong(made) });
}

export async function makeRow(editor) {
  const [area] = editor.selection;
  const row = ({ count, direction, gap, step }) => {
    const [dx, dy] = pitch(area.geometry, direction, Number(gap));
    const shifts = Array.from({ length: Math.min(count, 100) - 1 }, (_, i) => [dx * (i + 1), dy * (i + 1)]);
    return copies(editor, [area], shifts, Number(step));
  };
  const given = await converse("row-dialog", {}, undefined, (values) => editor.preview(row(values)));
  editor.refresh();
  if (!given) return;
  const made = row(given);
  editor.use();
  editor.change(made, { select: [area, ...areasAmong(made)] });
}

export function remove(editor) {
  if (editor.selection.length) editor.change([], { removed: withOwnDoors(editor, editor.selection), select: [] });
}

export function nudge(editor, shift) {
  const items = withOwnDoors(editor, editor.selection);
  editor.change(items.map((item) => shifted(item, shift)), { step: `nudge ${items.map(({ key }) => key)}` });
}
