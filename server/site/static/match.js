// The Match page: one viewer for a live game and a replay. A live game is a replay that is still growing.
// It shows only the events that the server gave this reader, so it has nothing to hide.

import { PlaySocket } from "./api.js";
import { Coach } from "./coach.js";
import { callOf, outcomeOf, stateOf, turnAround } from "./game_state.js";
import { Playhead } from "./playhead.js";
import { svg } from "./sea.js";
import { Seas } from "./seas.js";
import { ShotLog } from "./shot_log.js";

/** @import { GameState, MatchEvent } from "./game_state.js" */

/** Null for a part that this form of the page lacks. @param {string} id @returns {any} */
const part = (id) => document.getElementById(id);

/** @type {{events: MatchEvent[], at: number, live: boolean}} */
const given = JSON.parse(part("match-data").textContent);
let events = given.events;
let whole = stateOf(events);
/** When the running clock runs out, by performance.now(); 0 if none runs. */
let deadline = 0;
/** @type {Coach | undefined} */
let coach;

const seas = new Seas(part("seas"), whole.rules, whole.players);
const playhead = new Playhead(draw);
const log = part("log") && new ShotLog(part("log"), part("sinkings"), (at) => playhead.seek(at));

/** The match just before shot `at` + 1, with the fleets that are known by now. @param {number} at */
function positionAt(at) {
  let shots = 0;
  const next = events.findIndex((event) => event.shot && ++shots > at);
  if (next < 0) return whole;
  return { ...stateOf(events.slice(0, next), whole.fleets), turn: whole.shots[at]?.seat ?? null };
}

/** @param {GameState} state */
function commentaryOn(state) {
  const shot = state.shots.at(-1);
  if (outcomeOf(state)) return outcomeOf(state);
  if (shot) {
    const size = turnAround(whole.shots, state.shots.length - 1).length;
    const place = size > 1 ? ` (${turnAround(state.shots).length} of ${size})` : "";
    return `${state.players[shot.seat]} fires at ${shot.at}${place} — ${callOf(shot, state.rules)}`;
  }
  if (state.turn !== null) return `${state.players[state.turn]} fires first.`;
  return state.phase === "challenge" ? "The challenge waits for an answer." : "The fleets are being placed.";
}

function draw() {
  const { at, end, playing } = playhead;
  const state = positionAt(at);
  seas.draw(state);
  log?.point(at);
  coach?.draw();
  part("commentary").ariaLive = playing ? "off" : "polite";
  part("commentary").textContent = commentaryOn(state);
  part("position").textContent = `${at} / ${end}`;
  Object.assign(part("scrubber"), { max: end, value: at, ariaValueText: `${at} of ${end} shots` });
  part("play").ariaLabel = part("play").title = playing ? "Pause" : "Play";
  if (part("link")) part("link").value = part("link").value.replace(/\d+$/, at);
  drawClock();
  remember();
}

function drawClock() {
  const seconds = Math.max(0, Math.ceil((deadline - performance.now()) / 1000));
  const left = `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")} left`;
  const whose = whole.turn === null ? "" : `${whole.players[whole.turn]} has `;
  part("clock").textContent = deadline && playhead.at === playhead.end ? `${whose}${left}` : "";
}

function drawSinkings() {
  const ticks = whole.shots.flatMap((shot, index) => {
    const x = `${(100 * (index + 1)) / whole.shots.length}%`;
    return shot.sunkAt ? svg("line", { x1: x, x2: x, y1: 0, y2: 8 }) : [];
  });
  part("ticks").replaceChildren(...ticks);
}

/** @type {ReturnType<typeof setTimeout> | undefined} */
let remembering;

/** Keeps the position in the address, once it rests: browsers limit how often an address may change. */
function remember() {
  clearTimeout(remembering);
  remembering = setTimeout(() => {
    const address = new URL(location.href);
    if (playhead.at === playhead.end) address.searchParams.delete("at");
    else address.searchParams.set("at", String(playhead.at));
    if (coach?.subject) address.searchParams.set("coach", coach.subject);
    else if (coach) address.searchParams.delete("coach");
    history.replaceState(null, "", address);
  }, 350);
}

/** @param {KeyboardEvent} event */
function press(event) {
  const target = /** @type {Element} */ (event.target);
  if (event.altKey || event.ctrlKey || event.metaKey || target.matches("#speed, input:not([type=range])")) return;
  const way = event.key === "ArrowRight" ? 1 : event.key === "ArrowLeft" ? -1 : 0;
  if (way && event.shiftKey) playhead.seekSinking(way);
  else if (way) playhead.seek(playhead.at + way);
  else if (event.key === "Home") playhead.seek(0);
  else if (event.key === "End") playhead.seek(playhead.end);
  else if (event.key === " " && !target.matches("button, select, summary")) playhead.toggle();
  else if (event.key === "c") coach?.toggle();
  else if (event.key === "n" || event.key === "p") coach?.seekMistake(event.key === "n" ? 1 : -1);
  else return;
  event.preventDefault();
}

function offerCoach() {
  if (part("coach") && whole.ended && whole.shots.length) coach ??= new Coach(whole.players, seas, playhead);
}

function watch() {
  const ticking = setInterval(drawClock, 250);
  const spectator = document.body.classList.contains("embed");
  new PlaySocket({ spectator }).follow(whole.id, (all, { clock, receivedAt }) => {
    events = all;
    whole = stateOf(events);
    deadline = clock && whole.clock ? receivedAt + (clock.leftMs ?? 0) : 0;
    log?.list(whole);
    drawSinkings();
    playhead.load(whole.shots);
    part("download")?.toggleAttribute("hidden", whole.phase === "challenge" || whole.phase === "withdrawn");
    if (!outcomeOf(whole)) return;
    clearInterval(ticking);
    part("live")?.remove();
    part("outcome")?.replaceChildren(outcomeOf(whole));
    offerCoach();
  });
}

part("start").onclick = () => playhead.seek(0);
part("back").onclick = () => playhead.seek(playhead.at - 1);
part("play").onclick = () => playhead.toggle();
part("next").onclick = () => playhead.seek(playhead.at + 1);
part("end").onclick = () => playhead.seek(playhead.end);
part("scrubber").oninput = () => playhead.seek(part("scrubber").valueAsNumber);
part("speed").onchange = () => {
  playhead.speed = Number(part("speed").value);
};
for (const id of ["link", "embedding"]) part(id)?.addEventListener("focus", () => part(id).select());
document.addEventListener("keydown", press);

part("steps").hidden = true;
part("controls").hidden = false;
part("keys")?.removeAttribute("hidden");
drawSinkings();
playhead.load(whole.shots, given.at);
offerCoach();
if (given.live) watch();
