// The plan editor's page.
import { api } from "./api.js";
import { startBeacons } from "./editor/beacons.js";
import { startCoverage } from "./editor/coverage.js";
import { DrawingOutline, DrawingRectangle, MarkingDoors, addArea } from "./editor/drawing.js";
import { $, Editor } from "./editor/editor.js";
import { startFloors } from "./editor/floors.js";
import { listenToKeys, listenToPointer } from "./editor/input.js";
import { startInspector } from "./editor/inspector.js";
import { startLists } from "./editor/lists.js";
import { SettingScale } from "./editor/measuring.js";
import { Saver } from "./editor/saving.js";

const query = new URLSearchParams(location.search);
const editor = new Editor(await api.get("layout"), query.get("floor"));
const saver = new Saver(editor);
const tools = {
  select: () => undefined,
  rectangle: () => new DrawingRectangle(editor),
  outline: () => new DrawingOutline(editor),
  door: () => new MarkingDoors(editor, false),
  entrance: () => new MarkingDoors(editor, true),
  scale: () => new SettingScale(editor),
};

for (const button of document.querySelectorAll("button[data-tool]")) {
  button.addEventListener("click", (event) => {
    editor.use(tools[button.dataset.tool]());
    if (!event.detail) editor.map.element.focus(); // chosen by keyboard
  });
  editor.watch(() => button.classList.toggle("active", (button.ariaPressed = editor.tool.name === button.dataset.tool)));
}
for (const step of ["undo", "redo"]) {
  $(step).addEventListener("click", () => {
    editor.draft[step]();
    editor.refresh();
  });
}
$("save").addEventListener("click", () => saver.save());
$("add-name").addEventListener("click", () => addArea(editor, null));

for (const start of [listenToPointer, listenToKeys, startInspector, startLists, startBeacons, startFloors, startCoverage]) start(editor);
editor.refresh();
await saver.start();
$("editing").inert = false;

// The checklist links straight to a step.
const step = query.get("step");
if (step === "beacons") bootstrap.Tab.getOrCreateInstance($("beacons-tab")).show();
else if (step in tools && editor.floor.id) editor.use(tools[step]());
