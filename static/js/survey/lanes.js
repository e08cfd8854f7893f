// Draws readings and labels along time, and turns drags into spans. Times are milliseconds.
import { el } from "../dom.js";
import { formatSeconds, formatTime, wallClock } from "../time.js";

const TICKS_S = [1, 5, 15, 30, 60, 120, 300, 900, 1800, 3600, 7200, 14_400, 21_600];
const TICK_PX = 90;
const LEAST_DRAG_PX = 4;

export class Lanes {
  /** The handlers are `zoom(start, end)`, `add(start, end)`, `open(label)` and `move(label, "start" | "end", time)`. */
  constructor(element, handlers) {
    this.handlers = handlers;
    this.lanes = Object.fromEntries([...element.querySelectorAll(".lane")].map((lane) => [lane.dataset.lane, lane]));
    for (const name of ["readings", "strongest", "labels"]) {
      this.lanes[name].addEventListener("pointerdown", (event) => this.drag(this.lanes[name], event));
    }
  }

  show([start, end], { bins, bin_s }, labels, nameOf) {
    Object.assign(this, { start, end });
    const most = Math.max(...bins.map((bin) => bin.readings));
    const spans = bins.map((bin) => ({ ...bin, from: Date.parse(bin.start), to: Date.parse(bin.start) + bin_s * 1000 }));
    const bar = ({ from, to, readings }) => el("div", { class: "bar", style: `${this.box(from, to)}height:${15 + (80 * readings) / most}%` });
    const run = ({ from, to, strongest }) => el("div", { class: "run", style: this.box(from, to), title: strongest }, strongest);
    this.lanes.readings.replaceChildren(...spans.map(bar));
    this.lanes.strongest.replaceChildren(...runsOf(spans).map(run));
    // The shorter of two labels counts, so it lies on top.
    const longestFirst = labels.toSorted((a, b) => b.to - b.from - (a.to - a.from));
    this.lanes.labels.replaceChildren(...longestFirst.map((label) => this.stay(label, nameOf(label))));
    this.lanes.axis.replaceChildren(...this.ticks());
  }

  box(from, to) {
    const percent = (time) => (100 * (Math.min(Math.max(time, this.start), this.end) - this.start)) / (this.end - this.start);
    return `left:${percent(from)}%;width:${percent(to) - percent(from)}%;`;
  }

  stay(label, name) {
    const ends = label.end ? ["start", "end"].map((end) => el("span", { "data-end": end })) : [];
    const onclick = (event) => event.detail === 0 && this.handlers.open(label); // by keyboard; `drag` sees the rest
    const button = el("button", { class: "stay", style: this.box(label.from, label.to), title: name, onclick }, name, ends);
    return Object.assign(button, { label });
  }

  ticks() {
    const wantedS = ((this.end - this.start) / 1000) * (TICK_PX / this.lanes.axis.clientWidth);
    const step = 1000 * (TICKS_S.find((seconds) => seconds >= wantedS) ?? TICKS_S.at(-1));
    const offset = Date.parse(`${wallClock(new Date(this.start))}Z`) - Math.floor(this.start / 1000) * 1000;
    const ticks = [];
    for (let time = Math.ceil((this.start + offset) / step) * step - offset; time < this.end; time += step) {
      const text = (step < 60_000 ? formatSeconds : formatTime)(new Date(time));
      ticks.push(el("div", { class: "tick", style: this.box(time, time + step) }, text));
    }
    return ticks;
  }

  timeAt(lane, { clientX }) {
    const { left, width } = lane.getBoundingClientRect();
    const share = Math.min(Math.max((clientX - left) / width, 0), 1);
    return Math.round((this.start + share * (this.end - this.start)) / 1000) * 1000;
  }

  drag(lane, down) {
    if (down.button) return;
    const { label } = down.target.closest(".stay") ?? {};
    const edge = down.target.dataset.end;
    const anchor = edge ? label[edge === "start" ? "to" : "from"] : this.timeAt(lane, down);
    const swept = (event) => [anchor, this.timeAt(lane, event)].sort((a, b) => a - b);
    const sweep = el("div", { class: "sweep" });
    lane.setPointerCapture(down.pointerId);
    lane.onpointermove = (event) => {
      sweep.style = this.box(...swept(event));
      lane.append(sweep);
    };
    lane.onpointerup = lane.onpointercancel = (event) => {
      lane.onpointermove = lane.onpointerup = lane.onpointercancel = null;
      sweep.remove();
      if (event.type === "pointercancel") return;
      if (Math.abs(event.clientX - down.clientX) < LEAST_DRAG_PX) return label && this.handlers.open(label);
      if (edge) this.handlers.move(label, edge, this.timeAt(lane, event));
      else this.handlers[lane === this.lanes.labels ? "add" : "zoom"](...swept(event));
    };
  }
}

/** Joins neighbouring bins that have the same strongest anchor. */
function runsOf(spans) {
  const runs = [];
  for (const span of spans) {
    const last = runs.at(-1);
    if (last?.strongest === span.strongest && span.from - last.to < 10_000) last.to = span.to;
    else runs.push({ ...span });
  }
  return runs;
}
