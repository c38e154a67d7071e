// The projector: one game after another, a turn at a time, however fast they were played.
// It picks from the list in #games, which refresh.js keeps current along with the standings.

import { PlaySocket, url } from "./api.js";
import { callOf, nextStep, outcomeOf, stateOf, tollOf, turnAround } from "./game_state.js";
import "./refresh.js";
import { Seas } from "./seas.js";

/** @import { GameState, MatchEvent } from "./game_state.js" */
/** @typedef {{id: string, events: MatchEvent[], shown: number, idleMs: number, seas?: Seas}} Showing */

/** @type {Record<string, number>} */
const SHOT_MS = { RESULT_MISS: 600, RESULT_HIT: 900, RESULT_SUNK: 1800 };
const LONGEST_TURN_MS = 3000;
const OPENING_MS = 2000;
const OUTCOME_MS = 5000;
const LOOK_MS = 250;
/** A live game in which no one fires for this long gives way to another. */
const LONGEST_IDLE_MS = 20000;
const MOST_REMEMBERED = 200;

const part = (/** @type {string} */ id) => /** @type {HTMLElement} */ (document.getElementById(id));
const socket = new PlaySocket({ spectator: true });
/** @type {string[]} The games shown so far, the latest last. */
let seen = [];
/** @type {Showing | undefined} */
let showing;
let paused = false;
let timer = 0;

/** The first listed game that has not been shown, or else the one shown longest ago. */
function nextId() {
  const listed = part("games").textContent?.match(/\S+/g) ?? [];
  return [...listed].sort((one, other) => seen.indexOf(one) - seen.indexOf(other))[0];
}

/** @param {number} ms @param {() => void} action Takes the place of the action that was waiting. */
function after(ms, action) {
  clearTimeout(timer);
  timer = setTimeout(() => (paused ? after(LOOK_MS, action) : action()), ms);
}

function nextGame() {
  if (showing) socket.unfollow(showing.id);
  showing = undefined;
  const id = nextId();
  if (!id) return after(LOOK_MS, nextGame);
  seen = [...seen.filter((other) => other !== id), id].slice(-MOST_REMEMBERED);
  /** @type {Showing} */
  const game = { id, events: [], shown: 0, idleMs: 0 };
  showing = game;
  const keep = (/** @type {MatchEvent[]} */ events) => Object.assign(game, { events });
  // It may have expired since it was listed.
  socket.follow(id, keep, () => after(OPENING_MS, nextGame));
  after(LOOK_MS, () => step(game));
}

/** @param {Showing} game */
function step(game) {
  const { events, shown } = game;
  if (shown >= events.length) {
    game.idleMs += LOOK_MS;
    const stalled = game.idleMs > LONGEST_IDLE_MS && nextId() !== game.id;
    return after(LOOK_MS, stalled ? nextGame : () => step(game));
  }
  // The events before the first shot are one step.
  const firstShot = events.findIndex((event) => event.shot);
  game.shown = shown ? nextStep(events, shown) : firstShot < 0 ? events.length : firstShot;
  game.idleMs = 0;
  const state = stateOf(events.slice(0, game.shown));
  draw(game, state);
  if (outcomeOf(state)) return after(OUTCOME_MS, nextGame);
  const turnMs = turnAround(state.shots).reduce((ms, { result }) => ms + SHOT_MS[result], 0);
  after(Math.min(turnMs, LONGEST_TURN_MS) || OPENING_MS, () => step(game));
}

/** @param {Showing} game @param {GameState} state */
function draw(game, state) {
  const { players, rules, shots, terms } = state;
  game.seas ??= new Seas(part("seas"), rules, players);
  game.seas.draw(state);
  const live = Boolean(game.events.at(-1)?.clock);
  Object.assign(part("timing"), { textContent: live ? "Live" : "Replay", className: live ? "badge live" : "badge" });
  part("game").textContent = `${rules.name}${terms.rated ? " · rated" : ""} · shot ${shots.length}`;
  part("game").setAttribute("href", url(`/matches/${game.id}`));
  part("commentary").textContent = outcomeOf(state) || commentaryOn(state);
  part("outcome").textContent = outcomeOf(state);
  part("stage").hidden = false;
  part("waiting").hidden = true;
  markPlayers();
}

/** @param {GameState} state */
function commentaryOn({ players, rules, shots }) {
  const turn = turnAround(shots);
  const [shot] = turn;
  if (!shot) return players.join(" against ");
  const fired = turn.length > 1 ? `${turn.length} shots: ${tollOf(turn)}` : `at ${shot.at}: ${callOf(shot, rules)}`;
  return `${players[shot.seat]} fires ${fired}`;
}

function markPlayers() {
  const names = [...part("seas").querySelectorAll(".name")].map((name) => name.textContent);
  for (const row of part("standings").querySelectorAll("[data-player]")) {
    row.classList.toggle("playing", names.includes(row.getAttribute("data-player") ?? ""));
  }
}

/** @param {boolean} value */
function pause(value) {
  paused = value;
  part("pause").textContent = paused ? "Resume" : "Pause";
}

part("pause").onclick = () => pause(!paused);
part("next").onclick = () => {
  pause(false);
  nextGame();
};
part("full-screen").hidden = !document.fullscreenEnabled;
part("full-screen").onclick = () =>
  document.fullscreenElement ? document.exitFullscreen() : document.documentElement.requestFullscreen();
new MutationObserver(markPlayers).observe(part("standings"), { childList: true });
nextGame();
