// The Match page's coach. The server grades the game when the reader asks, and nothing is judged here.
// At each position it speaks of the latest shot, with the odds as they stood before that shot.

import { post, Refusal } from "./api.js";
import { byId } from "./controls.js";
import { LeadChart } from "./lead_chart.js";
import { html, pickByLinks } from "./shot_log.js";

/** @import { Playhead } from "./playhead.js" */
/** @import { Seas } from "./seas.js" */

/**
 * @typedef {{seat: number, at: string, automatic: boolean, chance: number, bestAt: string, bestChance: number,
 *   error: number, reason: string, heat: number[][]}} ShotGrade
 * @typedef {{verdict: string, shots: ShotGrade[], seats: {accuracy: number | null, luck: number, mistakes: number}[],
 *   running: {lead: number, play: number, luck: number, openings: number}[]}} Review
 */

const OFFER = "See the odds behind each shot, the mistakes, and how much of the result was luck.";
const TENTHS = new Intl.NumberFormat("en", {
  minimumFractionDigits: 1,
  maximumFractionDigits: 1,
  signDisplay: "exceptZero",
});

/** @param {number} chance */
function percent(chance) {
  return chance > 0 && chance < 0.005 ? "under 1%" : `${Math.round(100 * chance)}%`;
}

/** @param {ShotGrade} shot */
function remarkOn({ at, automatic, chance, bestAt, bestChance, error, reason }) {
  const best = bestChance - chance < 1e-9 ? "and no square had more" : `against ${percent(bestChance)} at ${bestAt}`;
  const words = reason || `${at} had ${percent(chance)}, ${best}`;
  const estimate = error ? ` Estimated to within ${(Math.ceil(1000 * error) / 10).toFixed(1)} points.` : "";
  return `${words}.${automatic ? " The server chose this shot." : ""}${estimate}`;
}

/** On a phone the panel is below the seas. */
function showBoard() {
  document.querySelector(".board")?.scrollIntoView({ block: "nearest" });
}

export class Coach {
  #open = false;
  #asking = false;
  /** @type {Review | undefined} */
  #review;
  /** @type {LeadChart | undefined} */
  #chart;
  #coached = /** @type {HTMLSelectElement} */ (byId("coached"));
  #players;
  #seas;
  #playhead;

  /** @param {string[]} players @param {Seas} seas @param {Playhead} playhead */
  constructor(players, seas, playhead) {
    this.#players = players;
    this.#seas = seas;
    this.#playhead = playhead;
    for (const [seat, player] of players.entries()) this.#coached.add(new Option(player, String(seat)));
    byId("coach").hidden = false;
    byId("coach-news").textContent = OFFER;
    byId("ask").onclick = () => this.toggle();
    byId("last-mistake").onclick = () => this.seekMistake(-1);
    byId("next-mistake").onclick = () => this.seekMistake(1);
    pickByLinks(byId("mistakes"), (at) => {
      playhead.seek(at);
      showBoard();
    });
    this.#coached.onchange = () => this.#show();
    const asked = new URL(location.href).searchParams.get("coach");
    if (asked === "0" || asked === "1") this.#coached.value = asked;
    if (asked !== null) this.toggle();
  }

  /** Whose shots are coached, as the address says it; null while the coach is shut. */
  get subject() {
    return this.#open ? this.#coached.value : null;
  }

  async toggle() {
    if (this.#asking) return;
    this.#open = !this.#open;
    try {
      if (!this.#review) this.#fill(await this.#ask());
      byId("coach-news").textContent = this.#open ? (this.#review?.verdict ?? "") : OFFER;
    } catch (refusal) {
      if (!(refusal instanceof Refusal)) throw refusal;
      this.#open = false;
      byId("coach-news").textContent = refusal.message;
    } finally {
      this.#asking = false;
    }
    this.#show();
    if (!this.#open) return;
    if (this.#playhead.at === this.#playhead.end) this.seekMistake(1);
    showBoard();
  }

  /** To the next mistake that way, and round from one end to the other. @param {1 | -1} way */
  seekMistake(way) {
    const all = this.#mistakes().map(({ number }) => number);
    if (way < 0) all.reverse();
    const next = all.find((number) => way * (number - this.#playhead.at) > 0) ?? all[0];
    if (next) this.#playhead.seek(next);
  }

  draw() {
    const { at, playing } = this.#playhead;
    const shot = this.#shots().findLast(({ number }) => number <= at);
    this.#seas.showOdds(shot);
    this.#chart?.point(at);
    const mark = shot?.reason ? [html("span", { className: "badge" }, "Mistake"), " "] : [];
    const words = shot
      ? [html("b", {}, `Shot ${shot.number}, ${this.#players[shot.seat]}: `), remarkOn(shot)]
      : ["Step on to see the odds behind a shot."];
    byId("remark").ariaLive = playing ? "off" : "polite";
    byId("remark").replaceChildren(...mark, ...words);
    const list = byId("mistakes");
    for (const link of list.querySelectorAll("a")) {
      link.ariaCurrent = link.search === `?at=${shot?.number}` ? "step" : null;
      if (link.ariaCurrent) list.scrollTop = link.offsetTop - list.clientHeight / 3;
    }
  }

  /** @returns {Promise<Review>} */
  async #ask() {
    this.#asking = true;
    byId("coach-news").textContent = "Grading the game…";
    byId("coach").scrollIntoView({ block: "nearest" });
    for (;;) {
      try {
        const answer = await post(byId("coach").dataset.address ?? "");
        if (!answer.waiting) return answer;
        byId("coach-news").textContent = "Still grading. A large sea or a busy server can take a few minutes.";
      } catch (refusal) {
        if (!(refusal instanceof Refusal && refusal.retryAfterMs)) throw refusal;
        byId("coach-news").textContent = `${refusal.message} This page will ask again.`;
        await new Promise((resolve) => setTimeout(resolve, Math.max(refusal.retryAfterMs, 1000)));
      }
    }
  }

  /** @param {Review} review */
  #fill(review) {
    this.#review = review;
    this.#chart = new LeadChart(byId("lead-chart"), review, this.#players, (at) => this.#playhead.seek(at));
    const rows = review.seats.map(({ accuracy, luck, mistakes }, seat) => {
      const figures = [accuracy?.toFixed(0) ?? "none", TENTHS.format(luck), String(mistakes)];
      const cells = figures.map((figure) => html("td", { className: "num" }, figure));
      return html("tr", {}, html("th", { scope: "row" }, this.#players[seat]), ...cells);
    });
    byId("seat-grades").replaceChildren(...rows);
  }

  #show() {
    const mistakes = this.#mistakes();
    const items = mistakes.map(({ number, seat, reason }) => {
      const link = html("a", { href: `?at=${number}` }, `Shot ${number}`);
      return html("li", {}, link, " ", html("b", {}, `${this.#players[seat]}: `), reason);
    });
    byId("mistakes").replaceChildren(...items);
    byId("review").hidden = byId("coach-remark").hidden = !this.#open;
    for (const id of ["last-mistake", "next-mistake"]) byId(id).toggleAttribute("disabled", !items.length);
    Object.assign(
      byId("ask"),
      this.#open ? { textContent: "Hide", className: "quiet" } : { textContent: "Ask the coach", className: "" },
    );
    document.body.classList.toggle("coached", this.#open);
    const slips = new Set(mistakes.map(({ number }) => number));
    for (const [index, row] of [...byId("shots").children].entries())
      row.classList.toggle("mistake", slips.has(index + 1));
    this.#playhead.seek(this.#playhead.at);
  }

  /** The coached shots, each with its number in the game. */
  #shots() {
    const all = (this.#review?.shots ?? []).map((shot, index) => ({ ...shot, number: index + 1 }));
    return all.filter(({ seat }) => this.subject === "both" || this.subject === String(seat));
  }

  #mistakes() {
    return this.#shots().filter(({ reason }) => reason);
  }
}
