// Draws the `timelines` of a report: lanes of bars along time.
import { el, pageData } from "./dom.js";
import { formatDate, formatDuration, formatSeconds, formatTime, wallClock } from "./time.js";

const HOUR_S = 3600;
const MOST_TICKS = 10;

/** Whole hours on the facility's clock, or midnights for a span of days. */
function ticks(start, end) {
  const hours = (end - start) / HOUR_S;
  const every = [1, 2, 3, 6, 12].find((step) => hours / step <= MOST_TICKS) ?? 24;
  const found = [];
  for (let time = Math.ceil(start / 900) * 900; time < end; time += 900) {
    const [hour, minute] = wallClock(time).slice(11).split(":").map(Number);
    if (!minute && hour % every === 0) found.push([time, hour ? formatTime(time) : formatDate(time).replace(/ \d+$/, "")]);
    if (!minute) time += HOUR_S - 900;
  }
  return found.filter((_, i) => i % Math.ceil(found.length / MOST_TICKS) === 0);
}

function draw({ title, start_s, end_s, lanes, legend }) {
  const along = (time) => (100 * (Math.min(Math.max(time, start_s), end_s) - start_s)) / (end_s - start_s);
  const bar = ([start, end, style, text, url]) =>
    start < end_s && end > start_s &&
    el(url ? "a" : "span", {
      class: `bar ${style}`,
      href: url || null,
      tabindex: url ? -1 : null, // the tables hold the same links, without hundreds of stops
      title: `${text}\n${formatDate(start)}, ${formatSeconds(start)} to ${formatSeconds(end)} (${formatDuration(end - start)})`,
      style: `left: ${along(start)}%; width: ${along(end) - along(start)}%`,
    });
  const axis = ticks(start_s, end_s).filter(([time]) => along(time) < 96).map(([time, text]) => el("span", { style: `left: ${along(time)}%` }, text));
  const rows = lanes.flatMap(([label, bars]) => [el("div", { class: "timeline-label" }, label), el("div", { class: "lane" }, bars.map(bar))]);
  const keys = Object.entries(legend).map(([style, text]) => el("span", {}, el("span", { class: `bar ${style}` }), text));
  return el("section", { class: "card mb-3" },
    el("div", { class: "card-header" }, el("h2", {}, title)),
    el("div", { class: "card-body" },
      el("div", { class: "timeline" }, el("div"), el("div", { class: "timeline-axis" }, axis), rows),
      el("div", { class: "timeline-legend" }, keys)));
}

document.getElementById("timelines").append(...pageData("data").timelines.filter(({ lanes }) => lanes.length).map(draw));
