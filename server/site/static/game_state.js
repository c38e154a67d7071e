// What a match's events say, folded into one value. Nothing here judges a move: the server is the only referee.
// Events are protobuf JSON, which leaves out a field that is zero, false or empty.

/**
 * @typedef {{name: string, length: number}} ShipClass
 * @typedef {{name: string, width: number, height: number, fleet: ShipClass[], shipsMayTouch?: boolean,
 *   fireAgainOnHit?: boolean, hitNamesShip?: boolean, markWater?: boolean, shots?: number,
 *   shotsPerShipAfloat?: boolean}} Rules
 * @typedef {{ship: string, at: string}} PlacedShip
 * @typedef {{name: string, at: string, sunk?: boolean}} Ship
 * @typedef {"miss" | "hit" | "sunk" | "water"} Mark
 * @typedef {{ships: Ship[], marks: Record<string, Mark>, last: string[], afloat: ShipClass[]}} SeaState
 * @typedef {{seat: number, at: string, result: string, ship?: string, sunkAt?: string, automatic?: boolean,
 *   more?: boolean, chargedMs: number, creditedMs: number}} Shot
 * @typedef {{turn?: number, shotNumber?: number, shots?: number, leftMs?: number, reserveMs?: number[]}} Clock
 * @typedef {{winner?: number, reason: string, shipsSunk: number[], fleets: {ships?: PlacedShip[]}[]}} Ended
 * @typedef {Record<string, any>} MatchEvent
 * @typedef {object} GameState
 * @property {string} id
 * @property {Rules} rules
 * @property {Record<string, any>} terms The first event's fact.
 * @property {string[]} players
 * @property {"challenge" | "placement" | "battle" | "ended" | "withdrawn"} phase
 * @property {number | null} turn
 * @property {number} shotNumber
 * @property {number} shotsDue How many squares the seat on turn must name; 0 while its shots are landing.
 * @property {Clock | null} clock
 * @property {Shot[]} shots
 * @property {Ended | null} ended
 * @property {string | null} withdrawn The reason.
 * @property {boolean[]} confirmed Whether each seat has placed.
 * @property {PlacedShip[][]} fleets Empty where hidden.
 * @property {SeaState[]} seas Each seat's own.
 */

/** Rows and columns count from 0. @param {number} row @param {number} column */
export function cellName(row, column) {
  return `${String.fromCharCode(65 + column)}${row + 1}`;
}

/** @param {string} text A square as the server writes it, such as "E5". */
export function parseCell(text) {
  return { row: Number(text.slice(1)) - 1, column: text.charCodeAt(0) - 65 };
}

/** The top left square of a ship, and its size in squares. @param {string} at Its ends, such as "A1-A5". */
export function extentOf(at) {
  const [first = "", last = first] = at.split("-");
  const [from, to] = [parseCell(first), parseCell(last)];
  return {
    row: Math.min(from.row, to.row),
    column: Math.min(from.column, to.column),
    rows: Math.abs(to.row - from.row) + 1,
    columns: Math.abs(to.column - from.column) + 1,
  };
}

/** The names of a ship's squares. @param {string} at */
export function cellsOf(at) {
  const { row, column, rows, columns } = extentOf(at);
  return Array.from({ length: rows * columns }, (_, n) => cellName(row + (n % rows), column + Math.floor(n / rows)));
}

/** The squares of a ship and all that touch it. @param {string} at @param {Rules} rules */
export function haloOf(at, rules) {
  const { row, column, rows, columns } = extentOf(at);
  const first = cellName(Math.max(row - 1, 0), Math.max(column - 1, 0));
  const last = cellName(Math.min(row + rows, rules.height - 1), Math.min(column + columns, rules.width - 1));
  return cellsOf(`${first}-${last}`);
}

/** What the seat under fire calls out. @param {{result: string, ship?: string}} shot @param {Rules} rules */
export function callOf({ result, ship }, rules) {
  const russian = rules.name === "russian";
  if (result === "RESULT_MISS") return russian ? "мимо (miss)" : "Miss";
  if (result === "RESULT_HIT") return russian ? "ранил (hit)" : ship ? `Hit: ${ship}` : "Hit";
  const title = (ship ?? "ship").replace(/(^| )./g, (letter) => letter.toUpperCase());
  return russian ? `убил (sunk: ${ship})` : `“You sank my ${title}!”`;
}

/** The shots of the turn that holds one of them, in order. @param {Shot[]} shots @param {number} index */
export function turnAround(shots, index = shots.length - 1) {
  let [first, last] = [index, index];
  while (shots[first - 1]?.more) first--;
  while (shots[last]?.more) last++;
  return index < 0 ? [] : shots.slice(first, last + 1);
}

/** How many events to show next, so that a volley lands all at once. @param {MatchEvent[]} events @param {number} shown */
export function nextStep(events, shown) {
  let next = shown;
  while (events[next]?.shot?.more) next++;
  return Math.min(next + 1, events.length);
}

/** What a volley did, such as "2 hits (A1, B1), sinking the destroyer". @param {Shot[]} volley */
export function tollOf(volley) {
  const hits = volley.filter(({ result }) => result !== "RESULT_MISS");
  if (!hits.length) return "all miss";
  const squares = hits.map(({ at, ship, sunkAt }) => (ship && !sunkAt ? `${at} ${ship}` : at));
  const sunk = hits.filter(({ sunkAt }) => sunkAt).map(({ ship }) => `the ${ship}`);
  const sinking = sunk.length ? `, sinking ${new Intl.ListFormat("en-GB").format(sunk)}` : "";
  return `${hits.length} ${hits.length > 1 ? "hits" : "hit"} (${squares.join(", ")})${sinking}`;
}

/**
 * @param {MatchEvent[]} events From the match's first.
 * @param {PlacedShip[][]} [revealed] Fleets known from later on, to show in a replay.
 * @returns {GameState}
 */
export function stateOf(events, revealed = [[], []]) {
  const { matchId = "", created: terms } = events[0] ?? {};
  /** @type {GameState} */
  const state = {
    id: matchId,
    rules: terms.rules,
    terms,
    players: terms.players,
    phase: "challenge",
    turn: null,
    shotNumber: 0,
    shotsDue: 0,
    clock: null,
    shots: [],
    ended: null,
    withdrawn: null,
    confirmed: [false, false],
    fleets: [...revealed],
    seas: [],
  };
  for (const event of events) {
    state.clock = event.clock ?? null;
    if (event.shot) {
      state.shots.push({
        seat: 0,
        ...event.shot,
        chargedMs: event.chargedMs ?? 0,
        creditedMs: Number(event.creditedMs ?? 0),
      });
    } else if (event.accepted) {
      state.players = event.accepted.players;
      state.phase = "placement";
    } else if (event.fleetConfirmed) {
      const { seat = 0, fleet } = event.fleetConfirmed;
      state.confirmed[seat] = true;
      if (fleet?.ships) state.fleets[seat] = fleet.ships;
    } else if (event.battleStarted) {
      state.phase = "battle";
    } else if (event.withdrawn) {
      state.phase = "withdrawn";
      state.withdrawn = event.withdrawn.reason;
    } else if (event.ended) {
      state.phase = "ended";
      state.ended = event.ended;
      state.fleets = [0, 1].map((seat) => event.ended.fleets?.[seat]?.ships ?? []);
    }
  }
  const latest = state.shots.at(-1);
  state.turn = latest?.more ? latest.seat : (state.clock?.turn ?? null);
  state.shotsDue = latest?.more || state.turn === null ? 0 : state.clock?.shots || 1;
  state.shotNumber = state.clock?.shotNumber ?? 0;
  state.seas = [0, 1].map((seat) => seaOf(state, seat));
  return state;
}

/** @param {GameState} state @param {number} seat @returns {SeaState} */
function seaOf({ rules, shots, fleets }, seat) {
  const ships = (fleets[seat] ?? []).map(({ ship, at }) => ({ name: ship, at, sunk: false }));
  /** @type {SeaState} */
  const sea = { ships, marks: {}, last: [], afloat: [...rules.fleet] };
  for (const { seat: firer, at, result, ship = "", sunkAt } of shots) {
    if (firer === seat) continue;
    sea.marks[at] = result === "RESULT_MISS" ? "miss" : "hit";
    if (!sunkAt) continue;
    const cells = cellsOf(sunkAt);
    for (const cell of cells) sea.marks[cell] = "sunk";
    const known = ships.find((each) => each.at === sunkAt);
    if (known) known.sunk = true;
    else ships.push({ name: ship, at: sunkAt, sunk: true });
    const lost = sea.afloat.findIndex((each) => each.name === ship && each.length === cells.length);
    if (lost >= 0) sea.afloat.splice(lost, 1);
  }
  const taken = shots.filter((shot) => shot.seat !== seat);
  sea.last = turnAround(taken).map(({ at }) => at);
  // Water is marked once a volley is over.
  for (const { sunkAt } of taken.slice(0, taken.findLastIndex((shot) => !shot.more) + 1)) {
    if (sunkAt && rules.markWater) for (const cell of haloOf(sunkAt, rules)) sea.marks[cell] ??= "water";
  }
  return sea;
}

/** How a match closed, in a sentence; empty while it goes on. @param {GameState} state */
export function outcomeOf({ ended, players, phase }) {
  if (!ended) return phase === "withdrawn" ? "The challenge closed without a game." : "";
  if (ended.winner === undefined) return "An operator voided the match. It has no result.";
  const loser = players[1 - ended.winner];
  const how = { REASON_RESIGNED: `${loser} resigned`, REASON_TIMEOUT: `${loser} ran out of time` }[ended.reason];
  return `${players[ended.winner]} wins: ${how ?? "the whole fleet is sunk"}.`;
}
