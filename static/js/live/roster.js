// The panel beside the live map: search, kinds, the selected subject and the list of all.
import { el, setText } from "../dom.js";
import { SILENT_AFTER_S, markerIcon } from "../map/subjects.js";
import { formatDuration } from "../time.js";

const MOST_ROWS = 60;
const KINDS = { staff: "Staff", asset: "Assets", trolley: "Trolleys", visitor: "Shoppers", reference: "Reference tags" };
const RANK = Object.keys(KINDS);
const collator = new Intl.Collator(undefined, { numeric: true });
const $ = (id) => document.getElementById(id);
const folded = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();

export function placeOf(map, { floor_id, area_id, confidence }) {
  const name = map.areas.get(area_id)?.name;
  const area = name ? `${confidence < 0.5 ? "Perhaps " : ""}${name}` : "In no named area";
  const floor = map.layout.floors.length > 1 && map.layout.floors.find(({ id }) => id === floor_id)?.name;
  return floor ? `${area} · ${floor}` : area;
}

export class Roster {
  #rows = new Map();
  #chips = new Map();
  #hidden = new Set();
  #search = "";
  #first = null;

  constructor(map, { onSelect, onFilter }) {
    Object.assign(this, { map, onSelect, onFilter });
    $("search").addEventListener("input", ({ target }) => {
      this.#search = folded(target.value.trim());
      onFilter();
    });
    $("search").addEventListener("keydown", ({ key }) => key === "Enter" && this.#first && onSelect(this.#first.id));
    $("chosen").querySelector("button").addEventListener("click", () => onSelect(null));
  }

  shows(kind) {
    return !this.#hidden.has(kind);
  }

  matches({ name, area_id }) {
    return !this.#search || folded(`${name}\n${this.map.areas.get(area_id)?.name ?? ""}`).includes(this.#search);
  }

  /** `fresh` says that an empty list really means that nobody is being heard. */
  show(everyone, selectedId, fresh) {
    const found = everyone.filter((subject) => this.shows(subject.kind) && this.matches(subject));
    found.sort((a, b) => RANK.indexOf(a.kind) - RANK.indexOf(b.kind) || collator.compare(a.name, b.name));
    this.#first = found[0];
    this.#showKinds(everyone);
    this.#showRows(found.slice(0, MOST_ROWS), selectedId);
    this.#showChosen(selectedId, everyone.find(({ id }) => id === selectedId));
    let note = found.length > MOST_ROWS ? `and ${found.length - MOST_ROWS} more. Search to find one.` : "";
    if (!found.length) note = "Nobody who is being heard matches.";
    if (!everyone.length) note = fresh ? "Nobody is being heard. A phone or tag appears here as soon as its readings arrive." : "No positions.";
    setText($("roster-note"), note);
  }

  #showKinds(everyone) {
    for (const [kind, label] of Object.entries(KINDS)) {
      const count = everyone.filter((subject) => subject.kind === kind).length;
      if (count && !this.#chips.has(kind)) this.#addChip(kind);
      if (this.#chips.has(kind)) setText(this.#chips.get(kind).lastChild, `${label} ${count}`);
    }
  }

  #addChip(kind) {
    const toggle = () => {
      if (!this.#hidden.delete(kind)) this.#hidden.add(kind);
      chip.ariaPressed = this.shows(kind);
      this.onFilter();
    };
    const attributes = { class: "btn btn-sm btn-outline-secondary", type: "button", "aria-pressed": "true", onclick: toggle };
    const chip = el("button", attributes, markerIcon(kind), el("span"));
    this.#chips.set(kind, chip);
    $("kinds").append(chip);
  }

  /** Rows are kept and changed in place, so that focus and a click survive the next frame. */
  #showRows(subjects, selectedId) {
    const rows = new Map(subjects.map((subject) => [subject.id, this.#rows.get(subject.id) ?? this.#newRow(subject)]));
    this.#rows.forEach((row, id) => rows.has(id) || row.remove());
    this.#rows = rows;
    subjects.forEach((subject, i) => {
      const row = rows.get(subject.id);
      const silent = subject.silent_s >= SILENT_AFTER_S;
      const [name, place] = row.querySelector(".pick-text").children;
      if ($("roster").children[i] !== row) $("roster").insertBefore(row, $("roster").children[i] ?? null);
      row.firstChild.ariaPressed = subject.id === selectedId;
      row.firstChild.classList.toggle("silent", silent);
      setText(name, subject.name);
      setText(place, placeOf(this.map, subject) + (silent ? ` · silent ${formatDuration(subject.silent_s)}` : ""));
    });
  }

  #newRow({ id, kind }) {
    const text = el("span", { class: "pick-text" }, el("span"), el("small"));
    return el("li", {}, el("button", { class: "pick", type: "button", onclick: () => this.onSelect(id) }, markerIcon(kind), text));
  }

  #showChosen(selectedId, subject) {
    const [box, title] = [$("chosen"), $("chosen").querySelector("h2")];
    box.hidden = !selectedId;
    box.querySelector("a").search = `subject=${selectedId}`;
    if (subject || selectedId !== this.named) setText(title, subject?.name ?? "Not here");
    this.named = selectedId;
    const facts = subject
      ? {
          Where: placeOf(this.map, subject),
          "How sure": subject.confidence != null && `${Math.min(99, Math.round(subject.confidence * 100))}%`,
          Within: subject.radius_m != null && `${subject.radius_m.toFixed(1)} m of the marker`,
          Heard: subject.silent_s < 3 ? "just now" : `${formatDuration(subject.silent_s)} ago`,
        }
      : { Where: "Unknown: not heard in the last two minutes" };
    const known = Object.entries(facts).filter(([, value]) => value);
    box.querySelector("dl").replaceChildren(...known.flatMap(([term, value]) => [el("dt", {}, term), el("dd", {}, value)]));
  }
}
