// Both seas of a match, with the names, whose turn it is and the ships afloat. _sea.html makes the same markup.

import { cellName, turnAround } from "./game_state.js";
import { Sea, SQUARE, shipShape, svg } from "./sea.js";

/** @import { ShotGrade } from "./coach.js" */
/** @import { GameState, Rules, ShipClass } from "./game_state.js" */

/** @param {string} tag @param {string} className @param {(Node | string)[]} children */
function html(tag, className, ...children) {
  const element = document.createElement(tag);
  element.className = className;
  element.append(...children);
  return element;
}

/** @param {GameState} state @param {number} seat */
function standingOf({ phase, turn, confirmed, ended }, seat) {
  if (phase === "placement") return confirmed[seat] ? "Ready" : "Placing";
  if (ended) return ended.winner === seat ? "Winner" : "";
  return turn === seat ? "To fire" : "";
}

/** A small picture of each ship, struck through once sunk. @param {Rules} rules @param {ShipClass[]} afloat */
export function fleetShapes(rules, afloat) {
  const left = afloat.map(({ name, length }) => `${name} ${length}`);
  const shapes = [...rules.fleet].reverse().map(({ name, length }) => {
    const found = left.indexOf(`${name} ${length}`);
    if (found >= 0) left.splice(found, 1);
    const ship = shipShape({ name, at: `A1-${cellName(0, length - 1)}`, sunk: found < 0 });
    const strike = found < 0 ? [svg("path", { class: "struck", d: `M0 20h${SQUARE * length}` })] : [];
    return svg("svg", { viewBox: `0 0 ${SQUARE * length} ${SQUARE}` }, ship, ...strike);
  });
  return shapes.reverse();
}

export class Side {
  #standing = html("span", "badge standing");
  #fleet = html("span", "fleet");
  #afloat = html("span", "afloat");
  #sinking = html("div", "");
  #name = html("span", "name");
  #shown = { afloat: -1, shots: Number.POSITIVE_INFINITY };

  /** @param {Rules} rules @param {string} player @param {number} seat @param {(cell: string) => void} [onPick] */
  constructor(rules, player, seat, onPick) {
    const water = html("div", "");
    this.seat = seat;
    this.sea = new Sea(water, rules, { label: `${player || "An open seat"}'s sea`, onPick });
    this.#name.textContent = player;
    this.#standing.hidden = true;
    this.#fleet.ariaHidden = "true";
    const caption = html("figcaption", "", this.#name, this.#standing);
    this.element = html("figure", "side", caption, water, html("div", "roster", this.#fleet, this.#afloat));
  }

  /** @param {GameState} state */
  draw(state) {
    const sea = state.seas[this.seat];
    if (!sea) return;
    this.sea.draw(sea);
    this.#name.textContent = state.players[this.seat] || "An open seat";
    this.#standing.textContent = standingOf(state, this.seat);
    this.#standing.hidden = !this.#standing.textContent;
    this.element.classList.toggle("under-fire", state.turn === 1 - this.seat);
    if (sea.afloat.length !== this.#shown.afloat) {
      this.#fleet.replaceChildren(...fleetShapes(state.rules, sea.afloat));
      this.#afloat.textContent = `${sea.afloat.length} of ${state.rules.fleet.length} afloat`;
      this.#sinking.remove();
      const sunk = turnAround(state.shots).filter((shot) => shot.sunkAt && shot.seat !== this.seat);
      if (sunk.length && state.shots.length > this.#shown.shots) {
        const lost = Math.min(sunk.length, this.#shown.afloat - sea.afloat.length);
        const words = lost > 1 ? `${lost} ships sunk` : `${sunk.at(-1)?.ship} sunk`;
        this.#sinking = this.element.appendChild(html("div", "sinking", words));
        this.#sinking.ariaHidden = "true";
      }
    }
    this.#shown = { afloat: sea.afloat.length, shots: state.shots.length };
  }
}

export class Seas {
  #sides;

  /** @param {Element} element Its content is replaced. @param {Rules} rules @param {string[]} players */
  constructor(element, rules, players) {
    this.#sides = players.map((player, seat) => new Side(rules, player, seat));
    element.replaceChildren(html("div", "seas", ...this.#sides.map((side) => side.element)));
  }

  /** @param {GameState} state */
  draw(state) {
    for (const side of this.#sides) side.draw(state);
  }

  /** Shows the odds behind a shot on the sea that took it, and none on the other. @param {ShotGrade} [shot] */
  showOdds(shot) {
    for (const { seat, sea, element } of this.#sides) {
      sea.showOdds(element.classList.toggle("with-odds", shot?.seat === 1 - seat) ? shot : undefined);
    }
  }
}
