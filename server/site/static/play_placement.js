// Arranging a fleet by dragging, by choosing squares, or by keyboard. The draft outlives a reload of its tab.

import { byId, oneAtATime, onPress } from "./controls.js";
import { DraftFleet, endsOf } from "./draft_fleet.js";
import { cellsOf, parseCell } from "./game_state.js";
import { Sea } from "./sea.js";
import { SeaZoom } from "./sea_zoom.js";

/** @import { PlaySocket } from "./api.js" */
/** @import { DraftShip } from "./draft_fleet.js" */
/** @import { GameState, PlacedShip } from "./game_state.js" */

export class Placement {
  #socket;
  #matchId;
  #sea;
  #fleet;
  /** @type {DraftShip | undefined} */
  #chosen;
  /** @type {{ship: DraftShip, along: number, cell: string} | undefined} */
  #grip;

  /** @param {PlaySocket} socket @param {GameState} state */
  constructor(socket, { id, rules }) {
    this.#socket = socket;
    this.#matchId = id;
    this.#sea = new Sea(byId("draft"), rules, { label: "Your fleet", onPick: (cell) => this.#pick(cell) });
    this.#fleet = new DraftFleet(rules, JSON.parse(sessionStorage.getItem(`draft ${id}`) ?? "[]"));
    new SeaZoom(this.#sea);
    const { svg } = this.#sea;
    svg.addEventListener("pointerdown", (event) => this.#take(event));
    svg.addEventListener("pointermove", (event) => this.#drag(event));
    svg.addEventListener("keydown", (event) => {
      if (event.key.toLowerCase() === "r" && !event.ctrlKey && !event.metaKey) this.#turn();
    });
    byId("turn").addEventListener("click", () => this.#turn());
    onPress("shuffle", () => this.#shuffle());
    onPress("ready", () => this.#confirm());
    oneAtATime(async () => {
      if (this.#fleet.ships.length) this.#draw();
      else await this.#shuffle();
      if (sessionStorage.getItem("shuffled") === id) await this.#confirm();
    })();
  }

  async #shuffle() {
    /** @type {{fleet: {ships: PlacedShip[]}}} */
    const { fleet } = await this.#socket.send({ drawFleet: { matchId: this.#matchId } });
    this.#fleet = new DraftFleet(this.#fleet.rules, fleet.ships);
    this.#chosen = undefined;
    this.#draw();
  }

  async #confirm() {
    await this.#socket.send({ confirmFleet: { matchId: this.#matchId, fleet: { ships: this.#fleet.placed } } });
  }

  /** The ship on a square, and how far along it that is. Of two, it is the chosen one. @param {string} cell */
  #shipAt(cell) {
    return [...(this.#chosen ? [this.#chosen] : []), ...this.#fleet.ships]
      .map((ship) => ({ ship, along: cellsOf(endsOf(ship)).indexOf(cell) }))
      .find(({ along }) => along >= 0);
  }

  /** @param {string} cell */
  #pick(cell) {
    const found = this.#shipAt(cell);
    const { row, column } = parseCell(cell);
    if (found && found.ship === this.#chosen) this.#fleet.turn(found.ship, found.along);
    else if (found) this.#chosen = found.ship;
    else if (this.#chosen) this.#fleet.move(this.#chosen, row, column);
    this.#draw();
  }

  #turn() {
    this.#chosen ??= this.#fleet.ships[0];
    if (this.#chosen) this.#fleet.turn(this.#chosen);
    this.#draw();
  }

  /** @param {PointerEvent} event */
  #take(event) {
    const cell = this.#sea.cellAt(event) ?? "";
    const found = this.#shipAt(cell);
    this.#grip = found && { ...found, cell };
  }

  /** @param {PointerEvent} event */
  #drag(event) {
    if (!event.buttons) this.#grip = undefined;
    const cell = this.#sea.cellAt(event);
    if (!this.#grip || !cell || cell === this.#grip.cell) return;
    // Once the sea has the pointer, letting go is no click on a square.
    this.#sea.svg.setPointerCapture(event.pointerId);
    const { ship, along } = this.#grip;
    const { row, column } = parseCell(cell);
    this.#fleet.move(ship, ship.upright ? row - along : row, ship.upright ? column : column - along);
    this.#grip.cell = cell;
    this.#chosen = ship;
    this.#draw();
  }

  #draw() {
    const [fleet, chosen] = [this.#fleet, this.#chosen];
    const faulty = [...(chosen ? [chosen] : []), ...fleet.ships].find((ship) => fleet.faultOf(ship));
    const outlined = chosen ?? faulty;
    this.#sea.draw({ ships: fleet.placed.map(({ ship, at }) => ({ name: ship, at })) });
    this.#sea.preview(outlined ? endsOf(outlined) : null, !outlined || !fleet.faultOf(outlined));
    const news = chosen
      ? `The ${chosen.name} lies at ${endsOf(chosen)}.`
      : "The fleet is shuffled. Move what you like.";
    byId("draft-news").textContent = faulty ? fleet.faultOf(faulty) : news;
    byId("draft-news").classList.toggle("fault", Boolean(faulty));
    byId("ready").toggleAttribute("disabled", Boolean(faulty));
    sessionStorage.setItem(`draft ${this.#matchId}`, JSON.stringify(fleet.placed));
  }
}
