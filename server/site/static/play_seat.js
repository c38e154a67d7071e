// The reader's seat at a match. All that is shown follows from the match's events, so any tab can take over.

import { call, notice, PlaySocket, url } from "./api.js";
import { byId, onPress } from "./controls.js";
import { outcomeOf, stateOf } from "./game_state.js";
import { Battle } from "./play_battle.js";
import { Placement } from "./play_placement.js";

/** @import { Message, Moment } from "./api.js" */
/** @import { GameState } from "./game_state.js" */

const SHORT_MS = 15_000;
const OFFER_POLL_MS = 3000;
const OFFER_POLLS = 100;
/** @type {Record<string, string>} */
const WITHDRAWALS = {
  WITHDRAWAL_DECLINED: "The challenge was declined",
  WITHDRAWAL_CANCELLED: "The challenge was cancelled",
  WITHDRAWAL_EXPIRED: "No one answered in time",
};

const matchId = byId("seat").dataset.match ?? "";
const socket = new PlaySocket();
/** @type {Placement | undefined} */
let placement;
/** @type {Battle | undefined} */
let battle;
let deadline = 0;
let shownPart = "";

/** @param {string} id @param {string} text Written only if it is new, since a screen reader says it each time. */
function write(id, text) {
  if (byId(id).textContent !== text) byId(id).textContent = text;
}

/** @param {GameState} state @param {number} seat */
function ordersOf({ phase, players, terms, confirmed, turn, ended, withdrawn }, seat) {
  const opponent = players[1 - seat];
  if (phase === "withdrawn") return WITHDRAWALS[withdrawn ?? ""] ?? "The challenge is closed";
  if (ended) return ended.winner === undefined ? "No result" : ended.winner === seat ? "You won" : "You lost";
  if (phase === "placement") return confirmed[seat] ? "They are still placing" : "Place your fleet";
  if (phase === "battle") return turn === seat ? "Your turn" : "Their turn";
  if ((terms.challenger ?? 0) !== seat) return `${opponent} challenges you`;
  return opponent ? `Waiting for ${opponent}` : "Send your friend the link";
}

/** @param {GameState} state @param {number} seat */
function drawChallenge({ phase, terms }, seat) {
  const own = (terms.challenger ?? 0) === seat;
  byId("accept").hidden = byId("decline").hidden = own;
  byId("cancel").hidden = !own;
  if (phase !== "challenge") localStorage.removeItem(`invitation ${matchId}`);
  const code = localStorage.getItem(`invitation ${matchId}`) ?? "";
  byId("invitation").hidden = !code;
  byId("link").setAttribute("value", `${location.origin}${url("/play")}#join=${encodeURIComponent(code)}`);
  write("code", code);
}

function drawClock() {
  const left = Math.max(0, deadline - performance.now());
  const seconds = Math.ceil(left / 1000);
  write("clock-left", `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`);
  byId("clock").classList.toggle("short", left < SHORT_MS);
}

/** @param {GameState} state @param {number} seat @param {Moment} moment */
function setClock({ phase, turn, confirmed }, seat, { clock, receivedAt }) {
  const own = turn === seat || (phase === "placement" && !confirmed[seat]);
  byId("clock").hidden = !clock;
  byId("clock").classList.toggle("own", own);
  write("clock-name", phase === "challenge" ? "Open for" : own ? "Your time" : "Their time");
  deadline = receivedAt + (clock?.leftMs ?? 0);
  drawClock();
}

/** Asks, because attending would take the player's matches from its other clients. @param {string} player */
async function watchForRematch(player) {
  for (let polls = 0; polls < OFFER_POLLS; polls++) {
    await new Promise((resolve) => setTimeout(resolve, OFFER_POLL_MS));
    const { matches = [] } = await call("MatchService/ListMatches", { player }).catch(() => ({}));
    if (matches.some((/** @type {Message} */ match) => match.terms.rematchOf === matchId)) {
      return write("rematch", "Accept the rematch");
    }
  }
}

/** @param {Message[]} events @param {Moment} moment */
function draw(events, moment) {
  const state = stateOf(events);
  const { phase, players } = state;
  const seat = moment.seat;
  // Another tab has signed out, or in as someone else.
  if (seat === undefined) return location.replace(url(`/matches/${matchId}`));
  const placing = phase === "placement" && !state.confirmed[seat];
  const over = phase === "ended" || phase === "withdrawn";
  const part = over ? "result" : placing ? "placement" : phase === "challenge" ? "challenge" : "battle";
  for (const id of ["challenge", "placement", "result"]) byId(id).hidden = id !== part;
  byId("battle").hidden = part !== "battle" && phase !== "ended";
  byId("resign").hidden = over || phase === "challenge";
  byId("rematch").hidden = byId("replay").hidden = phase !== "ended";
  byId("coach").hidden = phase !== "ended" || !state.shots.length;
  /** @type {HTMLAnchorElement} */ (byId("coach")).search = `coach=${seat}`;
  write("orders", ordersOf(state, seat));
  write("opponent", players[1 - seat] ? ` · against ${players[1 - seat]}` : "");
  write("outcome", outcomeOf(state));
  document.title = `${ordersOf(state, seat)} · Salvo`;
  drawChallenge(state, seat);
  setClock(state, seat, moment);
  if (placing && !placement) placement = new Placement(socket, state);
  if (!byId("battle").hidden) {
    battle ??= new Battle(socket, state, seat);
    battle.draw(state);
  }
  if (part === shownPart) return;
  shownPart = part;
  scrollTo(0, 0);
  if (part === "battle") battle?.focus();
  else byId("orders").focus({ preventScroll: true });
  if (phase === "ended" && !players[1 - seat].startsWith("house:")) watchForRematch(players[seat]);
}

for (const command of ["accept", "decline", "cancel"]) onPress(command, () => socket.send({ [command]: { matchId } }));
byId("resign").addEventListener("click", () => /** @type {HTMLDialogElement} */ (byId("resigning")).showModal());
onPress("resign-now", () => socket.send({ resign: { matchId } }));
onPress("rematch", async () => {
  const { match } = await socket.send({ rematch: { matchId } });
  location.assign(url(`/play?match=${match.id}`));
});
onPress("copy", async () => {
  const link = /** @type {HTMLInputElement} */ (byId("link"));
  link.select();
  try {
    await navigator.clipboard.writeText(link.value);
    write("copy", "Copied");
  } catch {
    notice("The browser does not let this page copy. The link is selected, so copy it yourself.");
  }
});
setInterval(drawClock, 250);
socket.follow(matchId, draw);
