// Both seas from one seat, and its shots. A shot carries its number, so no retry or second tab can fire it twice.

import { notice } from "./api.js";
import { byId, oneAtATime } from "./controls.js";
import { callOf } from "./game_state.js";
import { Side } from "./seas.js";

/** @import { PlaySocket } from "./api.js" */
/** @import { GameState } from "./game_state.js" */

export class Battle {
  #socket;
  #state;
  #seat;
  #own;
  #enemy;

  /** @param {PlaySocket} socket @param {GameState} state @param {number} seat */
  constructor(socket, state, seat) {
    this.#socket = socket;
    this.#state = state;
    this.#seat = seat;
    const fire = oneAtATime((/** @type {string} */ cell) => this.#fire(cell));
    this.#own = new Side(state.rules, state.players[seat], seat);
    this.#enemy = new Side(state.rules, state.players[1 - seat], 1 - seat, fire);
    byId("own-sea").append(this.#own.element);
    byId("enemy-sea").append(this.#enemy.element);
  }

  /** @param {GameState} state */
  draw(state) {
    this.#state = state;
    this.#own.draw(state);
    this.#enemy.draw(state);
    this.#call(byId("own-call"), this.#seat, "You", "The enemy's sea, where you fire.");
    this.#call(byId("enemy-call"), 1 - this.#seat, "They", "Your own fleet.");
  }

  focus() {
    this.#enemy.sea.focus();
  }

  /**
   * Tells of a seat's latest turn, all of whose shots can arrive at once.
   * @param {HTMLElement} line @param {number} seat @param {string} who @param {string} before
   */
  #call(line, seat, who, before) {
    const { shots, rules } = this.#state;
    const last = shots.findLastIndex((shot) => shot.seat === seat);
    if (line.dataset.shot === String(last)) return;
    line.dataset.shot = String(last);
    const shot = shots[last];
    line.dataset.result = shot?.result ?? "";
    if (!shot) return line.replaceChildren(before);
    const first = shots.findLastIndex((each, n) => n < last && each.seat !== seat) + 1;
    const earlier = seat === this.#seat ? [] : shots.slice(first, last);
    const hits = earlier.length ? `hit ${earlier.map(({ at }) => at).join(", ")}, then ` : "";
    const call = Object.assign(document.createElement("strong"), { textContent: callOf(shot, rules) });
    const fired = shot.automatic ? "Time ran out, and the server fired" : `${who} ${hits}fired`;
    line.replaceChildren(`${fired} at ${shot.at}: `, call);
  }

  /** @param {string} at */
  async #fire(at) {
    const { id, turn, shotNumber, seas } = this.#state;
    if (turn !== this.#seat || seas[1 - this.#seat].marks[at]) return;
    notice("");
    this.#enemy.sea.setAimed([at]);
    try {
      await this.#socket.send({ fire: { matchId: id, at, shotNumber } });
    } finally {
      this.#enemy.sea.setAimed([]);
    }
  }
}
