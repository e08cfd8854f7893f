// The layer that shows where location will be weak. It follows beacons as they are placed, before they are saved.
import { api } from "../api.js";
import { RAMPS } from "../colours.js";
import { el, setText } from "../dom.js";
import { HeatLayer } from "../map/heat.js";
import { isPlaced } from "../map/scene.js";
import { $ } from "./editor.js";

const MOST_UNSAVED = 400; // as many places as fit in a URL
const SCALE = { title: "Expected error", ramp: ["#ffffff", ...RAMPS.heat.slice(0, 5)], min: 2, max: 8, fade: false, ticks: ["≤ 2 m", "5 m", "≥ 8 m"] };

export function startCoverage(editor) {
  const heat = new HeatLayer(editor.map);
  let [asked, request] = [null, null];

  async function update() {
    const { floor, draft } = editor;
    const places = floor.anchors.filter(isPlaced).map(({ x_m, y_m }) => `${x_m.toFixed(1)}_${y_m.toFixed(1)}`);
    const question = $("coverage").checked && floor.id ? `${floor.id} ${draft.base.revision} ${places}` : null;
    if (question === asked) return;
    asked = question;
    request?.abort();
    $("advice").hidden = !question;
    if (!question) return heat.clear();
    const { signal } = (request = new AbortController());
    const anchors = places.length <= MOST_UNSAVED ? places.join("~") || "none" : null;
    const answer = await api.get("coverage", { floor: floor.id, anchors }, { signal }).catch(() => null);
    if (signal.aborted) return;
    if (answer?.grid) heat.showGrid(answer.grid, SCALE);
    else heat.clear();
    setText($("coverage-summary"), answer?.summary ?? "The coverage could not be worked out.");
    $("coverage-advice").replaceChildren(...(answer?.advice ?? []).map((line) => el("li", {}, line)));
  }

  editor.map.tooltip((spot) => {
    const error_m = heat.valueAt(spot);
    return error_m != null && !spot.anchor && `${spot.area?.name ?? "Here"}\nExpect an error of about ${error_m.toFixed(1)} m`;
  });
  $("coverage").addEventListener("change", update);
  editor.watch(update);
}
