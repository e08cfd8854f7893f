import { chart } from "../chart.js";
import { pageData } from "../dom.js";

const MOST_AREAS = 25;

const shares = pageData("data").shares.slice(0, MOST_AREAS);
const x = shares.map(([name, , , gap]) => (gap ? `${name}\n(selling gap)` : name));
const bars = (name, at) => ({ type: "bar", name, x, y: shares.map((row) => row[at]), hovertemplate: "%{x}: %{y:.1%}" });

await chart(document.getElementById("chart"), [bars("Dwell", 1), bars("Sales", 2)], { xaxis: { type: "category" }, yaxis: { tickformat: ".0%" } });
