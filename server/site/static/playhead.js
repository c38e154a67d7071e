// Where a replay stands: how many shots are shown, and the timer that shows the next one.

/** @import { Shot } from "./game_state.js" */

const SHOT_MS = 650;
const IN_VOLLEY_MS = 250;
const SINKING_MS = 1600;

export class Playhead {
  at = 0;
  speed = 1;
  playing = false;
  /** @type {Shot[]} */
  #shots = [];
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  #timer;
  #onMove;

  /** @param {() => void} onMove */
  constructor(onMove) {
    this.#onMove = onMove;
  }

  get end() {
    return this.#shots.length;
  }

  /** A playhead at the end stays at the end, which is how a live game is watched. @param {Shot[]} shots */
  load(shots, at = this.at === this.end ? shots.length : this.at) {
    this.#shots = shots;
    this.at = Math.min(at, this.end);
    this.#onMove();
  }

  /** @param {number} at */
  seek(at) {
    clearTimeout(this.#timer);
    this.playing = false;
    this.at = Math.max(0, Math.min(at, this.end));
    this.#onMove();
  }

  /** To the next sinking that way, or else as far as it goes. @param {1 | -1} way */
  seekSinking(way) {
    let at = this.at + way;
    while (at > 0 && at < this.end && !this.#shots[at - 1]?.sunkAt) at += way;
    this.seek(at);
  }

  toggle() {
    if (this.playing) this.seek(this.at);
    else this.#play(this.at === this.end ? 0 : this.at + 1);
  }

  /** @param {number} at */
  #play(at) {
    this.at = Math.min(at, this.end);
    this.playing = this.at < this.end;
    const shot = this.#shots[at - 1];
    const pause = shot?.sunkAt ? SINKING_MS : shot?.more ? IN_VOLLEY_MS : SHOT_MS;
    if (this.playing) this.#timer = setTimeout(() => this.#play(this.at + 1), pause / this.speed);
    this.#onMove();
  }
}
