// Both seas from one seat, and its shots. A turn carries its number, so no retry or second tab can fire it twice.
// Where the rules give one shot, picking a square fires it. Elsewhere squares are aimed, and a button fires them all.

import { notice } from "./api.js";
import { byId, oneAtATime } from "./controls.js";
import { callOf, tollOf, turnAround } from "./game_state.js";
import { SeaZoom } from "./sea_zoom.js";
import { Side } from "./seas.js";

/** @import { PlaySocket } from "./api.js" */
/** @import { GameState } from "./game_state.js" */

const SERVER_FIRED = "Time ran out, and the server fired";

export class Battle {
  #socket;
  #state;
  #seat;
  #own;
  #enemy;
  #volleys;
  /** @type {string[]} */
  #aimed = [];
  #firing = false;

  /** @param {PlaySocket} socket @param {GameState} state @param {number} seat */
  constructor(socket, state, seat) {
    this.#socket = socket;
    this.#state = state;
    this.#seat = seat;
    this.#volleys = Boolean(state.rules.shotsPerShipAfloat) || (state.rules.shots ?? 1) > 1;
    this.#own = new Side(state.rules, state.players[seat], seat);
    this.#enemy = new Side(state.rules, state.players[1 - seat], 1 - seat, (cell) => this.#pick(cell));
    new SeaZoom(this.#enemy.sea);
    byId("own-sea").append(this.#own.element);
    byId("enemy-sea").append(this.#enemy.element);
    byId("fire").onclick = () => this.#fire();
    byId("clear").onclick = () => this.#aim([]);
    byId("battle").addEventListener("keydown", ({ key, ctrlKey, metaKey, altKey }) => {
      if (key.toLowerCase() === "f" && !ctrlKey && !metaKey && !altKey) this.#fire();
      if (key === "Escape") this.#aim([]);
    });
  }

  /** @param {GameState} state */
  draw(state) {
    if (state.shots.length !== this.#state.shots.length || state.turn !== this.#seat) this.#aimed = [];
    this.#state = state;
    this.#drawAim();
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
    const volley = turnAround(shots, last);
    if (volley.length > 1) {
      const toll = Object.assign(document.createElement("strong"), { textContent: tollOf(volley) });
      line.dataset.result = volley.find(({ result }) => result !== "RESULT_MISS")?.result ?? shot.result;
      return line.replaceChildren(`${shot.automatic ? SERVER_FIRED : `${who} fired`} ${volley.length} shots: `, toll);
    }
    const first = shots.findLastIndex((each, n) => n < last && each.seat !== seat) + 1;
    const earlier = seat === this.#seat || this.#volleys ? [] : shots.slice(first, last);
    const hits = earlier.length ? `hit ${earlier.map(({ at }) => at).join(", ")}, then ` : "";
    const call = Object.assign(document.createElement("strong"), { textContent: callOf(shot, rules) });
    const fired = shot.automatic ? SERVER_FIRED : `${who} ${hits}fired`;
    line.replaceChildren(`${fired} at ${shot.at}: `, call);
  }

  get #due() {
    return this.#state.turn === this.#seat ? this.#state.shotsDue : 0;
  }

  /** @param {string} cell */
  #pick(cell) {
    const aimed = this.#aimed;
    if (this.#state.seas[1 - this.#seat].marks[cell]) return;
    if (aimed.includes(cell)) this.#aim(aimed.filter((each) => each !== cell));
    else if (aimed.length < this.#due) this.#aim([...aimed, cell]);
    if (!this.#volleys) this.#fire();
  }

  /** @param {string[]} cells */
  #aim(cells) {
    if (!this.#firing) this.#aimed = cells;
    this.#drawAim();
  }

  #drawAim() {
    const [aimed, due] = [this.#aimed, this.#due];
    this.#enemy.sea.setAimed(aimed, this.#volleys);
    byId("volley").hidden = !this.#volleys || this.#state.phase === "ended";
    byId("aim").textContent = due ? `${aimed.length} of ${due} aimed` : "";
    byId("fire").toggleAttribute("disabled", !due || aimed.length < due || this.#firing);
    byId("clear").toggleAttribute("disabled", !aimed.length || this.#firing);
  }

  #fire = oneAtATime(async () => {
    const [{ id, shotNumber }, volley] = [this.#state, this.#aimed];
    if (!volley.length || volley.length < this.#due) return;
    notice("");
    // The button is about to be disabled, which would lose the keyboard's place.
    if (this.#volleys) this.focus();
    this.#firing = true;
    this.#drawAim();
    try {
      await this.#socket.send({
        fire: { matchId: id, shotNumber, ...(this.#volleys ? { volley } : { at: volley[0] }) },
      });
    } finally {
      this.#firing = false;
      this.#aim(this.#volleys ? this.#aimed : []);
    }
  });
}
