// Finding a page's elements, and buttons that ask the server for something.

import { notice, Refusal } from "./api.js";

/** @param {string} id Of an element that the page's template always has. */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * Makes an action that is not begun again while it runs, and whose refusal is shown as the page's notice.
 * @template {unknown[]} Given
 * @param {(...given: Given) => Promise<unknown>} action
 */
export function oneAtATime(action) {
  let running = false;
  return async (/** @type {Given} */ ...given) => {
    if (running) return;
    running = true;
    try {
      await action(...given);
    } catch (refusal) {
      if (!(refusal instanceof Refusal)) throw refusal;
      notice(refusal.message);
    } finally {
      running = false;
    }
  };
}

/** @param {string} id @param {() => Promise<unknown>} action */
export function onPress(id, action) {
  byId(id).addEventListener("click", oneAtATime(action));
}
