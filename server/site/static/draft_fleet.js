// A fleet that is being arranged. A ship never leaves the sea, but may lie where the rules forbid it.
// What is said here only guides the player: the server judges the fleet when it is confirmed.

import { cellName, cellsOf, parseCell } from "./game_state.js";

/** @typedef {{name: string, length: number, row: number, column: number, upright: boolean}} DraftShip */
/** @typedef {{ship: string, at: string}} PlacedShip */

export class DraftFleet {
  /**
   * @param {{width: number, height: number, shipsMayTouch?: boolean}} rules
   * @param {PlacedShip[]} placed
   */
  constructor(rules, placed) {
    this.rules = rules;
    /** @type {DraftShip[]} */
    this.ships = placed.map(({ ship, at }) => {
      const cells = cellsOf(at).map(parseCell);
      const [bow, stern] = [cells[0], cells[cells.length - 1]];
      return { name: ship, length: cells.length, ...bow, upright: bow.row !== stern.row };
    });
  }

  /** @returns {PlacedShip[]} */
  get placed() {
    return this.ships.map((ship) => ({ ship: ship.name, at: endsOf(ship) }));
  }

  /**
   * Puts a ship's top or left end as near to a square as the sea's edges allow.
   * @param {DraftShip} ship
   * @param {number} row
   * @param {number} column
   */
  move(ship, row, column) {
    const stern = sternOf(ship);
    ship.row = Math.max(0, Math.min(row, this.rules.height - 1 - (stern.row - ship.row)));
    ship.column = Math.max(0, Math.min(column, this.rules.width - 1 - (stern.column - ship.column)));
  }

  /**
   * Turns a ship round the square that lies `along` it, unless the sea is too narrow for that.
   * @param {DraftShip} ship
   */
  turn(ship, along = 0) {
    if (ship.length > (ship.upright ? this.rules.width : this.rules.height)) return;
    ship.upright = !ship.upright;
    const shift = ship.upright ? along : -along;
    this.move(ship, ship.row - shift, ship.column + shift);
  }

  /**
   * Why a ship may not lie where it does, or "".
   * @param {DraftShip} ship
   */
  faultOf(ship) {
    for (const other of this.ships) {
      if (other === ship) continue;
      const gap = gapBetween(ship, other);
      if (gap <= 0) return `The ${ship.name} lies on the ${other.name}.`;
      if (gap === 1 && !this.rules.shipsMayTouch) return `The ${ship.name} touches the ${other.name}.`;
    }
    return "";
  }
}

/** @param {DraftShip} ship */
export function endsOf(ship) {
  const [bow, stern] = [ship, sternOf(ship)].map(({ row, column }) => cellName(row, column));
  return ship.length > 1 ? `${bow}-${stern}` : bow;
}

/** @param {DraftShip} ship */
function sternOf({ row, column, length, upright }) {
  return upright ? { row: row + length - 1, column } : { row, column: column + length - 1 };
}

/**
 * In a king's moves between the nearest squares: 1 for ships that touch, and less for ships that cross.
 * @param {DraftShip} a
 * @param {DraftShip} b
 */
function gapBetween(a, b) {
  const [endA, endB] = [sternOf(a), sternOf(b)];
  return Math.max(a.row - endB.row, b.row - endA.row, a.column - endB.column, b.column - endA.column);
}
