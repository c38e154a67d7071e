// Keeps a page current: each element with `data-refresh` and an id takes its content from a new copy of the page.
//
// The reader keeps their focus and their scrolling, and an element is left alone while they type or select in it.
import { noticeConnection } from "./api.js";

const PERIOD_MS = 3000;
const TIMEOUT_MS = 10000;
const FOCUSABLE = "a[href], button, summary, [tabindex]";

/** @param {Element} element */
function inUse(element) {
  const selection = getSelection();
  if (selection && !selection.isCollapsed && selection.containsNode(element, true)) return true;
  return element.querySelector(":is(input, select, textarea):focus") !== null;
}

/** @param {Element} element @param {Element} fresh */
function replace(element, fresh) {
  const focusable = () => [.../** @type {NodeListOf<HTMLElement>} */ (element.querySelectorAll(FOCUSABLE))];
  const wraps = () => [...element.querySelectorAll(".table-wrap")];
  const focused = element.querySelector(":focus");
  const place = focusable().indexOf(/** @type {HTMLElement} */ (focused));
  const scrolls = wraps().map((wrap) => wrap.scrollLeft);
  element.replaceChildren(...fresh.childNodes);
  for (const [index, wrap] of wraps().entries()) wrap.scrollLeft = scrolls[index] ?? 0;
  if (!focused) return;
  // A row may have moved, so a link is known by where it leads.
  const link = focused.getAttribute("href");
  const alike = focusable().filter((each) => each.getAttribute("href") === link);
  const there = focusable()[place];
  (alike.includes(there) ? there : (alike[0] ?? there))?.focus({ preventScroll: true });
}

async function refresh() {
  let response, text;
  try {
    response = await fetch(location.href, { signal: AbortSignal.timeout(TIMEOUT_MS) });
    text = await response.text();
  } catch {
    return noticeConnection(false);
  }
  noticeConnection(response.status < 500);
  if (!response.ok) return;
  const copy = new DOMParser().parseFromString(text, "text/html");
  for (const element of document.querySelectorAll("[data-refresh][id]")) {
    const fresh = copy.getElementById(element.id);
    if (fresh && fresh.innerHTML !== element.innerHTML && !inUse(element)) replace(element, fresh);
  }
}

async function keepCurrent() {
  if (!document.hidden) await refresh();
  setTimeout(keepCurrent, PERIOD_MS);
}

setTimeout(keepCurrent, PERIOD_MS);
