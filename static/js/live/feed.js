// Who is present, by the `live` topic, and how far that can still be trusted.
import { EXPIRES_AFTER_S, subjectsOf } from "../map/subjects.js";
import { subscribe } from "../socket.js";

const STALE_AFTER_S = 12; // an empty building sends a frame every five seconds
const clock = () => Date.now() / 1000;

export class LiveFeed {
  /** Of the latest frame, by the server's clock. */
  time_s = null;
  #subjects = [];
  #made_s = clock(); // by this computer's clock, which may be wrong
  #offline = false;
  #resumed = true;

  /** `now_s` is the server's time. */
  constructor(now_s) {
    this.ahead_s = clock() - now_s;
  }

  /** `onChange(isNews)` hears of each frame, and of each second without one. */
  start(onChange) {
    const onMessage = (frame) => this.#take(frame) && onChange(this.age_s < STALE_AFTER_S);
    const onStatus = (status) => {
      this.#offline = status === "offline";
      this.#resumed ||= this.#offline;
      onChange(false);
    };
    subscribe("live", onMessage, { onStatus });
    setInterval(() => this.age_s > 2 && onChange(false), 1000);
  }

  get age_s() {
    return clock() - this.#made_s;
  }

  get status() {
    if (this.#offline) return "offline";
    return this.age_s > STALE_AFTER_S ? "stale" : this.time_s ? "live" : "connecting";
  }

  /** With no news, everyone goes on fading and then expires, as they would if the server were counting. */
  get present() {
    const extra_s = Math.max(0, Math.floor(this.age_s));
    const aged = this.#subjects.map((subject) => ({ ...subject, silent_s: subject.silent_s + extra_s }));
    return aged.filter(({ silent_s }) => silent_s <= EXPIRES_AFTER_S);
  }

  #take(frame) {
    // A new socket first gets the last frame that the tracker ever made, which may be from long ago.
    if (!this.#resumed || frame.time_s + this.ahead_s > clock()) this.ahead_s = clock() - frame.time_s;
    this.#resumed = false;
    if (frame.time_s === this.time_s) return false;
    [this.time_s, this.#made_s, this.#subjects] = [frame.time_s, frame.time_s + this.ahead_s, subjectsOf(frame)];
    return true;
  }
}
