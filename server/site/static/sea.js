// One sea, of any size, as SVG made of the shapes in _shapes.html. _sea.html makes the same markup on the server.
// Drawing changes only what differs, so focus stays where it is and only a new shot is animated.

import { cellName, cellsOf, extentOf, parseCell } from "./game_state.js";

/** @import { ShotGrade } from "./coach.js" */
/** @import { Mark, Rules, Ship } from "./game_state.js" */

export const SQUARE = 40;
const LARGE_SIDE = 14;

/** @param {string} tag @param {Record<string, string | number>} [attributes] @param {(Node | string)[]} children */
export function svg(tag, attributes = {}, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  element.append(...children);
  return element;
}

/** A ship longer than any shape is the longest, stretched. @param {Ship} ship */
export function shipShape({ name, at, sunk }) {
  const { row, column, rows, columns } = extentOf(at);
  const length = rows * columns;
  const drawn = Math.min(length, 5);
  const href = `#${name === "submarine" && length <= 3 ? "submarine" : "ship"}-${drawn}`;
  const turned = rows > 1 ? "rotate(90 20 20)" : "";
  const transform = `translate(${SQUARE * column} ${SQUARE * row})${turned}scale(${length / drawn} 1)`;
  return svg("g", { class: sunk ? "ship sunk" : "ship", "data-at": at }, svg("use", { href, transform }));
}

/** @param {string} at A square, or a ship's ends. */
function boxOf(at) {
  const { row, column, rows, columns } = extentOf(at);
  return { x: SQUARE * column, y: SQUARE * row, width: SQUARE * columns, height: SQUARE * rows };
}

/** @param {string} shape @param {string} cell @param {string} className */
function shapeAt(shape, cell, className) {
  const { x, y } = boxOf(cell);
  return svg("g", { class: className }, svg("use", { href: `#${shape}`, x, y }));
}

/** The water, its grid and its frame. @param {Rules} rules */
function chartOf({ width, height }) {
  const [across, down] = [SQUARE * width, SQUARE * height];
  let lines = "";
  for (let column = 1; column < width; column++) lines += `M${SQUARE * column} 0v${down}`;
  for (let row = 1; row < height; row++) lines += `M0 ${SQUARE * row}h${across}`;
  const edges = `M0-2h${across}M0 ${down + 2}h${across}M-2 0v${down}M${across + 2} 0v${down}`;
  return [
    svg("path", { class: "graticule", d: lines }),
    svg("rect", { class: "frame", x: -2, y: -2, width: across + 4, height: down + 4 }),
    svg("path", { class: "scale", d: edges }),
  ];
}

/** The letters and the numbers, each on a strip that hides what scrolls under it. @param {Rules} rules */
function bearingsOf({ width, height }) {
  const letters = Array.from({ length: width }, (_, column) =>
    svg("text", { x: SQUARE * column + 20, y: -11 }, cellName(0, column).charAt(0)),
  );
  const numbers = Array.from({ length: height }, (_, row) =>
    svg("text", { x: -16, y: SQUARE * row + 25 }, String(row + 1)),
  );
  return [
    svg("g", {}, svg("rect", { x: -27, y: -27, width: SQUARE * width + 33, height: 22 }), ...letters),
    svg("g", {}, svg("rect", { x: -27, y: -27, width: 22, height: SQUARE * height + 33 }), ...numbers),
  ];
}

export class Sea {
  #rules;
  #label;
  #deep;
  #bearings;
  #odds = svg("g", { class: "odds" });
  #ships = svg("g");
  #marks = svg("g");
  #last = svg("g");
  #aimed = svg("g");
  #preview = svg("g");
  /** What is drawn, by a key that says all about it. @type {Map<string, SVGElement> | null} */
  #drawn = null;
  /** @type {Map<string, SVGElement>} */
  #cells = new Map();

  /**
   * @param {Element} element Its content is replaced.
   * @param {Rules} rules
   * @param {{label?: string, onPick?: (cell: string) => void}} [options] With `onPick` it is a keyboard grid.
   */
  constructor(element, rules, { label = "Sea", onPick } = {}) {
    this.#rules = rules;
    this.#label = label;
    const [width, height] = [SQUARE * rules.width, SQUARE * rules.height];
    this.#deep = svg("rect", { class: "deep", width, height });
    this.#bearings = bearingsOf(rules);
    const layers = [this.#ships, this.#odds, this.#marks, this.#last, this.#aimed, this.#preview];
    this.svg = /** @type {SVGSVGElement} */ (
      svg(
        "svg",
        {
          class: Math.max(rules.width, rules.height) > LARGE_SIDE ? "sea large" : "sea",
          viewBox: `-26 -26 ${width + 32} ${height + 32}`,
          role: onPick ? "grid" : "img",
          "aria-label": label,
        },
        svg("g", { "aria-hidden": "true" }, this.#deep, ...chartOf(rules), ...layers),
      )
    );
    if (onPick) this.#makeGrid(onPick);
    this.svg.append(svg("g", { class: "bearings", "aria-hidden": "true" }, ...this.#bearings));
    element.replaceChildren(this.svg);
  }

  /** @param {{ships?: Ship[], marks?: Record<string, Mark>, last?: string[]}} sea */
  draw({ ships = [], marks = {}, last = [] }) {
    const before = this.#drawn;
    /** @type {Map<string, SVGElement>} */
    const drawn = new Map();
    /** @param {string} key @param {SVGElement} layer @param {boolean} latest @param {() => SVGElement} make */
    const keep = (key, layer, latest, make) => {
      const kept = before?.get(key);
      const shape = kept ?? layer.appendChild(make());
      if (before && !kept && latest) shape.classList.add("fresh");
      drawn.set(key, shape);
    };
    for (const ship of ships) {
      const latest = Boolean(ship.sunk) && cellsOf(ship.at).some((cell) => last.includes(cell));
      keep(`${ship.name} ${ship.at} ${ship.sunk}`, this.#ships, latest, () => shipShape(ship));
    }
    for (const [cell, mark] of Object.entries(marks)) {
      keep(`${cell} ${mark}`, this.#marks, last.includes(cell), () => shapeAt(mark, cell, `mark ${mark}`));
    }
    for (const cell of last) {
      keep(`${cell} last`, this.#last, false, () => {
        const sight = shapeAt("sight", cell, "last");
        const { x, y } = boxOf(cell);
        const r = marks[cell] === "sunk" ? 130 : marks[cell] === "hit" ? 60 : 0;
        if (before && r) sight.append(svg("circle", { class: "shock", cx: x + 20, cy: y + 20, r }));
        return sight;
      });
    }
    for (const [key, shape] of before ?? []) if (!drawn.has(key)) shape.remove();
    this.#drawn = drawn;
    this.#describe(ships, marks);
  }

  /** The square under a pointer, or null off the sea. @param {{clientX: number, clientY: number}} pointer */
  cellAt({ clientX, clientY }) {
    const { left, top, width, height } = this.#deep.getBoundingClientRect();
    const column = Math.floor(((clientX - left) / width) * this.#rules.width);
    const cell = cellName(Math.floor(((clientY - top) / height) * this.#rules.height), column);
    const inside = clientX >= left && clientX < left + width && clientY >= top && clientY < top + height;
    return inside ? cell : null;
  }

  /** Outlines where a ship would go, dashed if it may not; null clears it. @param {string | null} at */
  preview(at, ok = true) {
    const outline = at ? [svg("rect", { class: ok ? "preview" : "preview refused", rx: 8, ...boxOf(at) })] : [];
    this.#preview.replaceChildren(...outline);
  }

  /** Marks squares that are chosen but not yet answered. @param {string[]} cells In the order of firing. */
  setAimed(cells, numbered = false) {
    const sights = cells.map((cell, index) => {
      const sight = shapeAt("sight", cell, "aimed");
      const { x, y } = boxOf(cell);
      if (numbered) sight.append(svg("text", { x: x + 20, y: y + 27 }, String(index + 1)));
      return sight;
    });
    this.#aimed.replaceChildren(...sights);
    for (const [cell, square] of this.#cells) square.ariaSelected = cells.includes(cell) ? "true" : null;
    this.svg.ariaMultiSelectable = numbered ? "true" : null;
  }

  /** Keeps the letters and numbers in sight of a sea that has scrolled this far. @param {number} x @param {number} y */
  moveBearings(x, y) {
    this.#bearings[0].setAttribute("transform", `translate(0 ${y})`);
    this.#bearings[1].setAttribute("transform", `translate(${x} 0)`);
  }

  /** Tints and numbers each square by its chance in 100, or with nothing clears them. @param {ShotGrade} [shot] */
  showOdds(shot) {
    this.#odds.replaceChildren();
    if (!shot) return;
    const most = Math.max(...shot.heat.flat());
    for (const [row, chances] of shot.heat.entries()) {
      for (const [column, chance] of chances.entries()) {
        if (!chance) continue;
        const cell = cellName(row, column);
        const box = boxOf(cell);
        this.#odds.append(svg("rect", { ...box, opacity: 0.6 * (chance / most) ** 1.5 }));
        if (cell !== shot.at) this.#odds.append(svg("text", { x: box.x + 20, y: box.y + 26 }, String(chance)));
      }
    }
    this.#odds.append(svg("rect", { class: "likeliest", ...boxOf(shot.bestAt) }));
  }

  /** Moves the keyboard to a square, or to the one where it last was. @param {string} [cell] */
  focus(cell) {
    const target = cell ? this.#cells.get(cell) : [...this.#cells.values()].find((each) => each.tabIndex === 0);
    target?.focus({ preventScroll: !cell });
  }

  /** @param {Ship[]} ships @param {Record<string, Mark>} marks */
  #describe(ships, marks) {
    if (!this.#cells.size) {
      const hit = Object.keys(marks).filter((cell) => marks[cell] === "hit");
      const sunk = ships.filter((ship) => ship.sunk).map((ship) => `${ship.name} ${ship.at}`);
      const words = `${this.#label}. Hit: ${hit.join(", ") || "none"}. Sunk: ${sunk.join(", ") || "none"}.`;
      this.svg.setAttribute("aria-label", words);
    }
    const names = new Map(ships.flatMap((ship) => cellsOf(ship.at).map((cell) => [cell, ship.name])));
    for (const [cell, square] of this.#cells) {
      square.setAttribute("aria-label", [cell, names.get(cell), marks[cell]].filter(Boolean).join(", "));
      square.dataset.mark = marks[cell] ?? "";
    }
  }

  /** @param {(cell: string) => void} onPick */
  #makeGrid(onPick) {
    for (let row = 0; row < this.#rules.height; row++) {
      const line = this.svg.appendChild(svg("g", { role: "row" }));
      for (let column = 0; column < this.#rules.width; column++) {
        const cell = cellName(row, column);
        const tabindex = row || column ? -1 : 0;
        const square = svg("rect", {
          role: "gridcell",
          "data-cell": cell,
          "aria-label": cell,
          tabindex,
          ...boxOf(cell),
        });
        square.addEventListener("click", () => onPick(cell));
        square.addEventListener("keydown", (event) => this.#press(event, cell, onPick));
        this.#cells.set(cell, line.appendChild(square));
      }
    }
    // Not "focusin": Chromium makes an SVG element with a focus listener a tab stop of its own.
    for (const kind of ["click", "keydown"]) {
      this.svg.addEventListener(kind, () => {
        if (!this.svg.contains(document.activeElement)) return;
        for (const square of this.#cells.values()) square.tabIndex = square === document.activeElement ? 0 : -1;
      });
    }
  }

  /** @param {KeyboardEvent} event @param {string} cell @param {(cell: string) => void} onPick */
  #press(event, cell, onPick) {
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    const { row, column } = parseCell(cell);
    const next = {
      ArrowUp: cellName(row - 1, column),
      ArrowDown: cellName(row + 1, column),
      ArrowLeft: cellName(row, column - 1),
      ArrowRight: cellName(row, column + 1),
      Home: cellName(row, 0),
      End: cellName(row, this.#rules.width - 1),
    }[event.key];
    if (next) this.focus(next);
    else if (event.key !== "Enter" && event.key !== " ") return;
    else if (!event.repeat) onPick(cell);
    event.preventDefault();
  }
}
