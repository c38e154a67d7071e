// Handing in a bot: the file goes up in chunks, and the browser then moves to the bot's page, which shows its trial.
import { call, post, Refusal, url } from "./api.js";

const CHUNK_BYTES = 256 * 1024;
const MOST_TRIES = 4;

const form = /** @type {HTMLFormElement} */ (document.getElementById("hand-in"));
/** @param {string} selector @returns {any} */
const part = (selector) => form.querySelector(selector);

/** A chunk is safe to send again. @param {string} path @param {Blob} chunk */
async function put(path, chunk) {
  for (let tries = 1; ; tries++) {
    try {
      return await post(path, chunk);
    } catch (error) {
      const passing = error instanceof Refusal && (error.code === "UNAVAILABLE" || error.retryAfterMs);
      if (!passing || tries === MOST_TRIES || error.retryAfterMs > 10000) throw error;
      await new Promise((resolve) => setTimeout(resolve, error.retryAfterMs || 1000));
    }
  }
}

/** @param {FormData} fields */
async function handIn(fields) {
  const file = /** @type {File} */ (fields.get("bundle"));
  const text = (/** @type {string} */ name) => String(fields.get(name)).trim();
  if (!file.size) throw new Error(`${file.name} is empty.`);
  const uploadId = crypto.getRandomValues(new Uint32Array(5)).join("x");
  const chunkCount = Math.ceil(file.size / CHUNK_BYTES);
  for (let index = 0; index < chunkCount; index++) {
    part("progress").value = index / chunkCount;
    await put(`/account/uploads/${uploadId}/${index}`, file.slice(index * CHUNK_BYTES, (index + 1) * CHUNK_BYTES));
  }
  part("progress").removeAttribute("value");
  const { bot } = await call("BotService/Submit", {
    name: text("player"),
    uploadId,
    chunkCount,
    fileName: /\.zip$/i.test(file.name) ? "" : file.name,
    run: text("run"),
    params: text("params").match(/\S.*/g) ?? [],
    rules: fields.getAll("rules"),
    ladder: fields.has("ladder"),
  });
  location.assign(url(`/account/bots/${encodeURIComponent(bot.name)}`));
}

/** @param {string} text "" takes the problem away. */
function complain(text) {
  Object.assign(part(".problem"), { textContent: text, hidden: !text });
}

/** @param {boolean} sending */
function showSending(sending) {
  part("button").disabled = sending;
  part("progress").hidden = !sending;
}

form.onsubmit = (event) => {
  event.preventDefault();
  complain("");
  showSending(true);
  handIn(new FormData(form))
    .catch((error) => complain(error.message))
    .finally(() => showSending(false));
};

// The whole page takes a drop, or a near miss would have the browser open the file.
document.ondragover = (event) => {
  if (!event.dataTransfer?.types.includes("Files")) return;
  event.preventDefault();
  part(".drop").classList.add("over");
};
document.ondragleave = () => part(".drop").classList.remove("over");
document.ondrop = (event) => {
  const dropped = event.dataTransfer;
  if (!dropped?.files.length) return;
  event.preventDefault();
  part(".drop").classList.remove("over");
  if (dropped.files.length > 1 || dropped.items[0].webkitGetAsEntry()?.isDirectory) {
    return complain("Drop one file. To hand in a folder or several files, make a zip of them first.");
  }
  complain("");
  form.bundle.files = dropped.files;
  part("#bot-name, button").focus();
};
showSending(false);
