// The front page's game. Bots can finish in a second, so shots are shown at a pace that a person can follow.
// When a game is over, the next is taken from the page's list of games, which refresh.js keeps current.

import { PlaySocket, url } from "./api.js";
import { stateOf } from "./game_state.js";
import { Seas } from "./seas.js";

/** @import { MatchEvent } from "./game_state.js" */

const SHOT_MS = 600;
const STEPS_BETWEEN_GAMES = 8;
const MOST_IDLE_STEPS = 100;

/** @param {string} id */
const part = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @type {PlaySocket | undefined} */
let socket;
let paused = matchMedia("(prefers-reduced-motion: reduce)").matches;
/** @type {{id: string, events: MatchEvent[], shown: number, idle: number, seas?: Seas}} */
let game = { id: "", events: [], shown: 0, idle: 0 };
const seen = new Set();

/** @param {string} id */
function watch(id) {
  socket ??= new PlaySocket({ spectator: true });
  if (game.id) socket.unfollow(game.id);
  /** @type {typeof game} */
  const next = { id, events: [], shown: 0, idle: 0 };
  game = next;
  seen.add(id);
  socket.follow(id, (events) => {
    // A live game is joined where it stands, and an ended one at its first shot.
    const ended = events.some((event) => event.ended);
    next.shown ||= ended
      ? Math.max(
          0,
          events.findIndex((event) => event.shot),
        ) || events.length
      : events.length;
    next.events = events;
  });
}

function draw() {
  const { ended, fleets } = stateOf(game.events);
  const state = stateOf(game.events.slice(0, game.shown), fleets);
  game.seas ??= new Seas(part("featured"), state.rules, state.players);
  game.seas.draw(state);
  part("featured-state").textContent = ended ? "Replay" : "Live";
  part("featured-state").classList.toggle("live", !ended);
  part("featured-link").setAttribute("href", url(`/matches/${game.id}`));
  part("showing").hidden = false;
}

function watchAnother() {
  const links = [...part("games").querySelectorAll(".match-row a")];
  const ids = links.map((link) => link.getAttribute("href")?.split("/").at(-1));
  const id = ids.find((each) => !seen.has(each));
  if (id) watch(id);
}

function step() {
  if (paused || document.hidden) return;
  const first = game.id ? "" : part("featured").dataset.match;
  if (first) return watch(first);
  if (game.shown < game.events.length || (game.shown && !game.seas)) {
    game.shown = Math.min(game.shown + 1, game.events.length);
    game.idle = 0;
    return draw();
  }
  const over = !game.id || game.events.some((event) => event.ended);
  if (++game.idle >= (over ? STEPS_BETWEEN_GAMES : MOST_IDLE_STEPS)) watchAnother();
}

function labelPause() {
  part("featured-pause").textContent = paused ? "Resume" : "Pause";
}

part("featured-pause").onclick = () => {
  paused = !paused;
  labelPause();
};
part("featured-pause").hidden = false;
labelPause();
step();
setInterval(step, SHOT_MS);
