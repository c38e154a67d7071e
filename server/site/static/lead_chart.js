// The coach's chart: seat 0's lead in hits after each shot, and the parts of it. Each line has its own dashes.

import { svg } from "./sea.js";

/** @import { Review } from "./coach.js" */

const [LEFT, WIDTH, HEIGHT, MARGIN] = [22, 338, 150, 22];
const LINES = /** @type {const} */ (["openings", "luck", "play", "lead"]);

export class LeadChart {
  #cursor = svg("line", { class: "cursor", y2: HEIGHT });
  #step;

  /** @param {Element} element @param {Review} review @param {string[]} players @param {(at: number) => void} onPick */
  constructor(element, { running, shots, verdict }, players, onPick) {
    this.#step = WIDTH / Math.max(shots.length, 1);
    const most = Math.ceil(Math.max(1, ...running.flatMap((split) => LINES.map((line) => Math.abs(split[line])))));
    /** @param {number} hits */
    const y = (hits) => HEIGHT / 2 - (hits / most) * (HEIGHT / 2 - MARGIN);
    const levels = [most, 0, -most].flatMap((hits) => [
      svg("line", { class: hits ? "level" : "level zero", x2: WIDTH, y1: y(hits), y2: y(hits) }),
      svg("text", { x: -5, y: y(hits) + 4, "text-anchor": "end" }, String(Math.abs(hits))),
    ]);
    const lines = LINES.map((line) =>
      svg("polyline", {
        class: line,
        points: running.map((split, at) => `${at * this.#step},${y(split[line])}`).join(" "),
      }),
    );
    const slips = shots.flatMap(({ seat, reason }, index) =>
      reason ? svg("path", { class: "slip", d: `M${(index + 1) * this.#step} ${y(seat ? -most : most) - 4}v8` }) : [],
    );
    const names = players.map((player, seat) => svg("text", { y: seat ? HEIGHT - 3 : 11 }, `${player} ahead`));
    const chart = svg(
      "svg",
      {
        viewBox: `${-LEFT} 0 ${LEFT + WIDTH} ${HEIGHT}`,
        role: "img",
        "aria-label": `The lead, shot by shot. ${verdict}`,
      },
      ...levels,
      this.#cursor,
      ...lines,
      ...slips,
      ...names,
    );
    chart.addEventListener("click", ({ clientX }) => {
      const { left, width } = chart.getBoundingClientRect();
      onPick(Math.round((((clientX - left) / width) * (LEFT + WIDTH) - LEFT) / this.#step));
    });
    element.replaceChildren(chart);
  }

  /** @param {number} at */
  point(at) {
    this.#cursor.setAttribute("transform", `translate(${at * this.#step})`);
  }
}
