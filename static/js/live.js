// The live map: who is where now, on the plan and in a list.
import { api } from "./api.js";
import { pageData, setText } from "./dom.js";
import { Crowding } from "./live/crowding.js";
import { Roster, placeOf } from "./live/roster.js";
import { FloorMap } from "./map/floormap.js";
import { EXPIRES_AFTER_S, SubjectLayer, subjectsOf } from "./map/subjects.js";
import { statusBadge, subscribe } from "./socket.js";
import { formatDateTime, formatSeconds } from "./time.js";

const STALE_AFTER_S = 12; // an empty building sends a frame every five seconds
const LAYOUT_EVERY_MS = 60_000;

const $ = (id) => document.getElementById(id);
const clock = () => Date.now() / 1000;
const { trained, now_s } = pageData("live");
const opened_s = clock();
const query = new URLSearchParams(location.search);

const map = await FloorMap.open($("map"), { floorId: query.get("floor") });
const markers = new SubjectLayer(map);
const crowding = new Crowding(map);
const roster = new Roster(map, { onSelect: select, onFilter: () => render(0) });

let frame = null; // {time_s, subjects, made_s}, where made_s is by this computer's clock
let connection = "connecting";
let selectedId = Number(query.get("subject")) || null;
let followed = null; // the floor on which the selected subject was last seen

const age = () => clock() - (frame?.made_s ?? opened_s);

function receive(message) {
  if (message.time_s === frame?.time_s) return;
  // The first frame is the last that the tracker ever made, which may have been long ago.
  const made_s = frame ? clock() : Math.min(clock(), opened_s + message.time_s - now_s);
  frame = { time_s: message.time_s, subjects: subjectsOf(message), made_s };
  if (age() < STALE_AFTER_S) crowding.add(message.time_s, frame.subjects);
  render(1000);
  showFreshness();
}

/** With no news, everyone goes on fading and then expires, as they would if the server were counting. */
function present() {
  const extra_s = Math.floor(age());
  const aged = (frame?.subjects ?? []).map((subject) => ({ ...subject, silent_s: subject.silent_s + extra_s }));
  return aged.filter((subject) => subject.silent_s <= EXPIRES_AFTER_S);
}

function render(glideMs) {
  const everyone = present();
  const shown = everyone.filter((subject) => roster.shows(subject.kind));
  for (const subject of shown) subject.dimmed = !roster.matches(subject);
  const selected = everyone.find(({ id }) => id === selectedId);
  if (selected && selected.floor_id !== followed) map.showFloor((followed = selected.floor_id));
  markers.show(shown, { glideMs });
  markers.select(selectedId);
  roster.show(everyone, selectedId, age() < STALE_AFTER_S && frame !== null);
  map.switcher.annotate((floorId) => shown.filter((each) => each.floor_id === floorId && !each.dimmed).length || "");
  crowding.draw($("show-heat").checked, (subject) => roster.shows(subject.kind));
}

function showFreshness() {
  const waiting = !frame && !trained;
  const stale = age() > STALE_AFTER_S && !waiting;
  const offline = connection === "offline";
  const last = frame && (age() > 12 * 3600 ? formatDateTime : formatSeconds)(frame.time_s);
  const cause = offline ? "The connection is lost, and is being tried again." : "The server has stopped sending positions.";
  statusBadge($("connection"))(offline ? "offline" : stale ? "stale" : frame ? "live" : "connecting");
  $("connection").hidden = waiting && !offline;
  $("untrained").hidden = !waiting || offline;
  $("stale").hidden = !stale && !offline;
  setText($("stale"), `${cause} ${last ? `The map was last right at ${last}.` : "Nothing is known of who is here."}`);
}

function remember(name, value) {
  if (value) query.set(name, value);
  else query.delete(name);
  history.replaceState(null, "", `?${query}`);
}

function select(id) {
  [selectedId, followed] = [id, null];
  remember("subject", id);
  render(0);
  const marker = markers.markers.get(id);
  if (marker) map.reveal(marker.at);
}

map.on("click", (spot) => select(markers.at(spot)?.id ?? null));
map.on("floor", (floor) => remember("floor", floor.id));
map.tooltip((spot) => {
  const subject = markers.at(spot);
  return subject && `${subject.name}\n${placeOf(map, subject)}`;
});
$("show-heat").addEventListener("change", () => render(0));
$("show-anchors").addEventListener("change", ({ target }) => {
  map.options.anchors = target.checked;
  map.redraw();
});

subscribe("live", receive, {
  onStatus(status) {
    connection = status;
    showFreshness();
  },
});
setInterval(() => {
  if (age() > 2) render(0);
  showFreshness();
}, 1000);
setInterval(async () => {
  const layout = await api.get("layout", {}, { quiet: true }).catch((error) => {
    // Signed out, or no longer a member: the sign-in page says so better than a frozen map.
    if ([401, 403, 404].includes(error.status)) location.reload();
  });
  if (layout && layout.revision !== map.layout.revision) map.setLayout(layout);
}, LAYOUT_EVERY_MS);
render(0);
