// Choosing a game. Every way of finding one ends at the reader's seat, /play?match=ID.

import { call, notice, post, url } from "./api.js";
import { byId, oneAtATime, onPress } from "./controls.js";

const QUEUE_POLL_MS = 1500;

const form = /** @type {HTMLFormElement} */ (byId("new-game"));
/** @type {{rules: string, requestId: string} | null} */
let ticket = null;

const newId = () => crypto.getRandomValues(new Uint32Array(2)).join("x");
/** By rules and opponent, so a second click finds the match that the first one made. @type {Map<string, string>} */
const requestIds = new Map();

/** @param {string} name */
function chosen(name) {
  return String(new FormData(form).get(name) ?? "").trim();
}

/** @param {string} matchId */
function sitDown(matchId) {
  location.assign(url(`/play?match=${matchId}`));
}

async function signUpIfNeeded() {
  if (!form.dataset.guest) return;
  await post("/play/guest");
  form.dataset.guest = "";
}

/** @param {string} opponent Empty for an invitation. @param {string} rules */
async function challenge(opponent, rules) {
  await signUpIfNeeded();
  const wish = `${rules} ${opponent}`;
  if (!requestIds.has(wish)) requestIds.set(wish, newId());
  // A person's clock, even for an account whose own player is a bot.
  const { placementMs, shotMs, reserveMs } = form.dataset;
  const timeControl = { placementMs, shotMs, reserveMs, policy: "TIMEOUT_POLICY_AUTO_SHOT" };
  const asked = { opponent, rules, timeControl, requestId: requestIds.get(wish) };
  const { match, invitationCode } = await call("MatchService/Challenge", asked);
  if (invitationCode) localStorage.setItem(`invitation ${match.id}`, invitationCode);
  return match.id;
}

/** @param {string} rules */
async function queue(rules) {
  await signUpIfNeeded();
  const asked = { rules, requestId: newId() };
  ticket = asked;
  byId("leave").hidden = false;
  byId("start").hidden = true;
  byId("leave").focus();
  try {
    while (ticket) {
      const answer = await call("LadderService/JoinQueue", asked).catch((refusal) => {
        if (refusal.code !== "UNAVAILABLE") throw refusal;
        return { ticket: { notice: refusal.message } };
      });
      if (answer.ticket?.matchId) return sitDown(answer.ticket.matchId);
      byId("queue").textContent = answer.ticket?.notice ?? `Waiting for an opponent on the ${rules} ladder…`;
      await new Promise((resolve) => {
        setTimeout(resolve, QUEUE_POLL_MS);
        byId("leave").onclick = resolve;
      });
    }
    const { matchId } = await call("LadderService/LeaveQueue", asked);
    if (matchId) sitDown(matchId);
  } finally {
    byId("leave").hidden = true;
    byId("start").hidden = false;
    byId("start").focus();
    byId("queue").textContent = "";
  }
}

async function listWaitingBots() {
  const response = await fetch(url(`/play/bots?rules=${chosen("rules")}`)).catch(() => null);
  /** @type {string[]} */
  const names = response?.ok ? await response.json() : [];
  const buttons = names.map((name) => {
    const button = Object.assign(document.createElement("button"), { className: "quiet", textContent: name });
    button.onclick = () => Object.assign(byId("named"), { value: name });
    return button;
  });
  const lead = names.length ? "Ready now:" : "Type the name of a bot that is running. None from this ladder is.";
  byId("waiting-bots").replaceChildren(lead, ...buttons);
}

function showChoices() {
  for (const guide of document.querySelectorAll("div[data-rules]")) {
    guide.toggleAttribute("hidden", guide.getAttribute("data-rules") !== chosen("rules"));
  }
  for (const part of form.querySelectorAll("fieldset")) {
    if (part.dataset.against) part.hidden = part.disabled = part.dataset.against !== chosen("against");
  }
  if (chosen("against") === "named") listWaitingBots();
}

function invitationCode() {
  return new URLSearchParams(location.hash.slice(1)).get("join");
}

function showInvitation() {
  byId("invited").hidden = !invitationCode();
  if (invitationCode()) byId("at-once").hidden = true;
}

const start = oneAtATime(async () => {
  notice("");
  const against = chosen("against");
  if (against === "rated") await queue(chosen("rules"));
  else sitDown(await challenge(against === "friend" ? "" : chosen(against), chosen("rules")));
});

// A visitor who has to sign in first gets no form.
if (form) {
  form.addEventListener("change", ({ target }) => target !== byId("named") && showChoices());
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    start();
  });
  byId("leave").addEventListener("click", () => {
    ticket = null;
  });
  onPress("quick", async () => {
    const matchId = await challenge("house:hunter", "classic");
    sessionStorage.setItem("shuffled", matchId);
    sitDown(matchId);
  });
  onPress("join", async () => {
    await signUpIfNeeded();
    sitDown((await call("MatchService/Accept", { invitationCode: invitationCode() })).match.id);
  });
  addEventListener("hashchange", showInvitation);
  // The Back button can bring this page back as it was left, and the next game must be a new one.
  addEventListener("pageshow", () => {
    requestIds.clear();
    showChoices();
  });
  showInvitation();
  for (const id of ["quick", "join", "start"]) byId(id).removeAttribute("disabled");
}
