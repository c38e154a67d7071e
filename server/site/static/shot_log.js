// The Match page's lists of shots and sinkings, as match.html makes them on the server.

/** @import { GameState, Shot } from "./game_state.js" */

/** @param {string} tag @param {Record<string, string>} properties @param {(Node | string)[]} children */
export function html(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

/** @param {number} ms */
function durationOf(ms) {
  return ms < 1000 ? `${ms} ms` : `${(Math.round(ms / 100) / 10).toFixed(1)} s`;
}

/** @param {Shot} shot */
function resultOf(shot) {
  return shot.result.replace("RESULT_", "").toLowerCase();
}

/** A click on an item picks the position that its link leads to. @param {HTMLElement} list @param {(at: number) => void} onPick */
export function pickByLinks(list, onPick) {
  list.addEventListener("click", (event) => {
    const link = /** @type {Element} */ (event.target).closest("tr, li")?.querySelector("a");
    if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    onPick(Number(new URL(link.href).searchParams.get("at")));
  });
}

export class ShotLog {
  #scroller;
  #rows;
  #sinkings;

  /** @param {HTMLElement} scroller @param {HTMLElement} sinkings @param {(at: number) => void} onPick */
  constructor(scroller, sinkings, onPick) {
    this.#scroller = scroller;
    this.#rows = /** @type {HTMLElement} */ (scroller.querySelector("tbody"));
    this.#sinkings = sinkings;
    for (const list of [this.#rows, sinkings]) pickByLinks(list, onPick);
  }

  /** Rows that are right already stay, so that a new shot does not take the focus. @param {GameState} state */
  list({ shots, players }) {
    const rows = shots.map((shot, index) => {
      const words = `${shot.at} ${resultOf(shot)}${shot.ship ? `: ${shot.ship}` : ""}${shot.automatic ? " (automatic)" : ""}`;
      const credited = shot.creditedMs ? ` (+${durationOf(shot.creditedMs)} not charged)` : "";
      return html(
        "tr",
        { className: `${resultOf(shot)}${shot.more ? " more" : ""}` },
        html("td", { className: "num" }, html("a", { href: `?at=${index + 1}` }, String(index + 1))),
        html("td", {}, players[shot.seat] ?? ""),
        html("td", {}, words),
        html("td", { className: "num" }, shots[index - 1]?.more ? "" : durationOf(shot.chargedMs) + credited),
      );
    });
    const sinkings = shots.flatMap((shot, index) => {
      if (!shot.sunkAt) return [];
      const link = html("a", { href: `?at=${index + 1}` }, `Shot ${index + 1}`);
      return html("li", {}, link, ` ${players[shot.seat]} sinks the ${shot.ship}`);
    });
    fill(this.#rows, rows);
    fill(this.#sinkings, sinkings);
  }

  /** @param {number} at */
  point(at) {
    this.#rows.querySelector("[aria-current]")?.removeAttribute("aria-current");
    const row = /** @type {HTMLElement | undefined} */ (this.#rows.children[at - 1]);
    row?.setAttribute("aria-current", "step");
    this.#scroller.scrollTop = row ? row.offsetTop - this.#scroller.clientHeight / 2 : 0;
  }
}

/** @param {HTMLElement} list @param {HTMLElement[]} items */
function fill(list, items) {
  const differs = items.findIndex((item, index) => item.textContent !== list.children[index]?.textContent);
  const kept = differs < 0 ? items.length : differs;
  while (list.children.length > kept) list.lastElementChild?.remove();
  list.append(...items.slice(kept));
}
