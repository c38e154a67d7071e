// Magnifies a sea whose squares are too small for a finger. There a touch never picks a square: it zooms in on it.

import { SQUARE } from "./sea.js";

/** @import { Sea } from "./sea.js" */

const SMALLEST_PX = 24;
const ZOOMED_PX = 34;

export class SeaZoom {
  #sea;
  #pane = Object.assign(document.createElement("div"), { className: "pane" });
  #button = Object.assign(document.createElement("button"), { className: "quiet zoom", hidden: true });
  #zoomed = false;
  #byTouch = false;

  /** @param {Sea} sea */
  constructor(sea) {
    this.#sea = sea;
    const pane = this.#pane;
    sea.svg.replaceWith(pane, this.#button);
    pane.append(sea.svg);
    this.#button.onclick = () => this.#zoom(!this.#zoomed);
    pane.addEventListener("pointerdown", ({ pointerType }) => {
      this.#byTouch = pointerType === "touch";
    });
    pane.addEventListener("click", (event) => this.#tap(event), { capture: true });
    pane.addEventListener("scroll", () => this.#draw());
    new ResizeObserver(() => requestAnimationFrame(() => this.#draw())).observe(pane);
  }

  get #squarePx() {
    return SQUARE * (this.#sea.svg.getScreenCTM()?.a ?? 1);
  }

  /** @param {MouseEvent} event */
  #tap(event) {
    if (!this.#byTouch || this.#squarePx >= SMALLEST_PX) return;
    event.stopPropagation();
    const square = /** @type {Element} */ (event.target);
    this.#zoom(true);
    const [box, pane] = [square.getBoundingClientRect(), this.#pane.getBoundingClientRect()];
    this.#pane.scrollBy(
      (box.left + box.right - pane.left - pane.right) / 2,
      (box.top + box.bottom - pane.top - pane.bottom) / 2,
    );
  }

  /** @param {boolean} zoomed */
  #zoom(zoomed) {
    const { svg } = this.#sea;
    this.#zoomed = this.#pane.classList.toggle("zoomed", zoomed);
    svg.style.width = zoomed ? `${(svg.viewBox.baseVal.width * ZOOMED_PX) / SQUARE}px` : "";
    this.#draw();
  }

  #draw() {
    const scale = this.#zoomed ? SQUARE / ZOOMED_PX : 0;
    this.#sea.moveBearings(this.#pane.scrollLeft * scale, this.#pane.scrollTop * scale);
    this.#button.hidden = !this.#zoomed && this.#squarePx >= SMALLEST_PX;
    this.#button.textContent = this.#zoomed ? "Whole sea" : "Zoom in";
  }
}
