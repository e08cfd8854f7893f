// Times as the facility's own clocks show them. A time is a Date, an ISO string, or epoch seconds.

export const timeZone = document.body.dataset.timezone;

const toDate = (time) => new Date(typeof time === "number" ? time * 1000 : time);

function formatter(options, locale = "en-GB") {
  const format = new Intl.DateTimeFormat(locale, { timeZone, hourCycle: "h23", ...options });
  return (time) => (time == null ? "–" : format.format(toDate(time)));
}

const CLOCK = { hour: "2-digit", minute: "2-digit" };
const DAY = { day: "numeric", month: "short", year: "numeric" };

export const formatTime = formatter(CLOCK);
export const formatSeconds = formatter({ ...CLOCK, second: "2-digit" });
export const formatDate = formatter(DAY);
export const formatDateTime = formatter({ ...DAY, ...CLOCK });

// Swedish writes dates as ISO 8601 does.
const isoLike = formatter({ dateStyle: "short", timeStyle: "medium" }, "sv-SE");

/** "2026-03-01T14:05:00" in the facility's zone: for datetime-local fields and Plotly's axes. */
export const wallClock = (time) => isoLike(time).replace(" ", "T");

/** The Date at which the facility's clocks show `text`, the value of a date or datetime-local field. */
export function fromWallClock(text) {
  const shown = Date.parse(`${text.includes("T") ? text : `${text}T00:00`}Z`);
  const offsetAt = (ms) => Date.parse(`${wallClock(new Date(ms))}Z`) - ms;
  return new Date(shown - offsetAt(shown - offsetAt(shown)));
}

export function formatDuration(seconds) {
  if (seconds == null) return "–";
  if (Math.round(seconds) < 60) return `${Math.round(seconds)} s`;
  const minutes = Math.round(seconds / 60);
  if (minutes < 60) return `${minutes} min`;
  if (minutes >= 48 * 60) return `${Math.round(minutes / 1440)} days`;
  return `${Math.floor(minutes / 60)} h${minutes % 60 ? ` ${minutes % 60} min` : ""}`;
}

export function formatAgo(time) {
  if (time == null) return "never";
  const seconds = (Date.now() - toDate(time)) / 1000;
  return seconds < 5 ? "just now" : `${formatDuration(seconds)} ago`;
}
