// The Account page. A link carries its secret after the #, which no server or proxy sees.
import { notice } from "./api.js";

function readLink() {
  const fields = new URLSearchParams(location.hash.slice(1));
  const token = fields.get("token");
  const invitation = fields.get("invitation");
  if (!token && !invitation) return;
  history.replaceState(null, "", location.pathname);
  if (token) {
    const form = /** @type {HTMLFormElement} */ (document.getElementById("by-link"));
    form.token.value = token;
    form.hidden = false;
    form.querySelector("button")?.focus();
    return;
  }
  const field = document.getElementById("invitation");
  if (field instanceof HTMLInputElement) field.value = invitation ?? "";
  document.getElementById("name")?.focus();
}

readLink();
addEventListener("hashchange", readLink);

for (const button of document.querySelectorAll("button[data-copy]")) {
  const text = document.getElementById(button.getAttribute("data-copy") ?? "")?.textContent ?? "";
  // A page that came over plain HTTP from another machine has no clipboard.
  button.toggleAttribute("hidden", !navigator.clipboard);
  button.addEventListener("click", () =>
    navigator.clipboard.writeText(text).then(
      () => notice("Copied."),
      () => notice("The browser did not allow copying. Select the text and copy it yourself."),
    ),
  );
}
