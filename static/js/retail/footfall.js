import { chart } from "../chart.js";
import { pageData } from "../dom.js";

const { hours, places, measures } = pageData("data");
const choice = document.getElementById("measure");

async function draw() {
  const minutes = choice.value === "dwell_s";
  const [shop, ...areas] = measures[choice.value].map((row) => row.map((value) => (minutes && value ? value / 60 : value)));
  const name = choice.selectedOptions[0].text + (minutes ? " (min)" : "");
  const ofShop = { footfall: "Trips", dwell_s: "Mean trip (min)" }[choice.value] ?? name;
  const frame = { xaxis: { type: "category", range: [-0.5, hours.length - 0.5], tickvals: hours, ticktext: hours.map(short) }, margin: { l: 150, r: 70, t: 8 } };
  const gaps = hours.filter((_, at) => shop[at] === null).map((x) => ({ x, y: 0, text: "no figure", textangle: -90, yanchor: "bottom", showarrow: false }));
  const bars = { type: "bar", x: hours, y: shop, hovertemplate: "%{x}: %{y:,.4~r}<extra></extra>" };
  await chart(document.getElementById("shop-chart"), [bars], { ...frame, yaxis: { title: { text: ofShop }, rangemode: "nonnegative" }, annotations: gaps });
  const cells = { type: "heatmap", x: hours, y: places.slice(1), z: areas, xgap: 2, ygap: 2, zmin: 0, hoverongaps: false };
  const labels = { hovertemplate: "%{y}, %{x}: %{z:,.4~r}<extra></extra>" };
  const yaxis = { type: "category", autorange: "reversed", showgrid: false };
  await chart(document.getElementById("area-chart"), [{ ...cells, ...labels }], { ...frame, yaxis, height: 60 + 22 * areas.length });
}

const short = (span) => (hours.length > 3 ? span.slice(0, 5) : span);

choice.onchange = draw;
await draw();
