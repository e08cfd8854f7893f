// A facility's sockets. Each message is a whole state, so nothing needs replaying after a break.
import { setText } from "./dom.js";

const DEAD_AFTER_MS = 8_000; // the server pings every two seconds
const LONGEST_WAIT_MS = 8_000;

/**
 * Calls `onMessage` with each state of `topic`, reconnecting for as long as the page is open.
 *
 * `onStatus(status, lastMessageMs)` is told of each change among "connecting", "live", "offline" and, if
 * `staleAfterS` is given, "stale": connected, but with no message other than pings for that long.
 */
export function subscribe(topic, onMessage, { onStatus = () => {}, staleAfterS = Infinity } = {}) {
  const url = `${location.origin.replace("http", "ws")}/ws/${encodeURIComponent(document.body.dataset.facility)}/${topic}`;
  const started = Date.now();
  let socket, retry, status, heard, lastMessage = null, failures = 0;

  function report(next) {
    if (next !== status) onStatus((status = next), lastMessage);
  }

  function receive({ data }) {
    const message = JSON.parse(data);
    heard = Date.now();
    failures = 0;
    if (!message.ping) lastMessage = heard;
    if (heard - (lastMessage ?? started) > staleAfterS * 1000) report("stale");
    else report("live");
    if (!message.ping) onMessage(message);
  }

  function hangUp() {
    clearTimeout(retry);
    if (!socket) return;
    socket.onmessage = socket.onclose = null;
    socket.close();
    socket = null;
  }

  function connect() {
    hangUp();
    heard = Date.now();
    socket = Object.assign(new WebSocket(url), { onmessage: receive, onclose: reconnect });
  }

  function reconnect() {
    hangUp();
    report("offline");
    // Jitter keeps a building's screens from all calling at once after a restart.
    retry = setTimeout(connect, Math.min(500 * 2 ** failures++, LONGEST_WAIT_MS) * (0.5 + Math.random() / 2));
  }

  const watchdog = setInterval(() => socket && Date.now() - heard > DEAD_AFTER_MS && reconnect(), 1000);
  report("connecting");
  connect();
  return {
    close() {
      clearInterval(watchdog);
      hangUp();
    },
  };
}

const BADGES = {
  connecting: ["", "Connecting…"],
  live: ["status-good", "Live"],
  stale: ["status-warn", "Stale"],
  offline: ["status-bad", "Reconnecting…"],
};

/** An `onStatus` that keeps a `.status` element up to date. */
export const statusBadge = (element) => (status) => {
  element.className = `status ${BADGES[status][0]}`;
  setText(element, BADGES[status][1]);
};
