// How a page talks to its server: plain calls, and the Play stream over a WebSocket.
//
// A listener of a match sees every event once and in order, across reconnects. A command is sent again until it is
// answered, so give a shot its `shotNumber` and a challenge its `requestId`.

/** @typedef {any} Message A message of proto/salvo/v1 as JSON, which leaves out each field that has its zero value. */

/**
 * @typedef {object} Moment
 * @property {number | undefined} seat The reader's seat; undefined for a spectator.
 * @property {Message} clock Undefined once the match is over.
 * @property {number} receivedAt When the clock was true, by `performance.now()`.
 */

/**
 * @typedef {object} Feed
 * @property {Message[]} events
 * @property {(events: Message[], moment: Moment) => void} listener
 * @property {(refusal: Refusal) => void} onRefused
 * @property {boolean} current Whether this connection has brought the events up to date.
 * @property {number} [seat]
 */

// The server speaks at least every 2 s.
const SILENCE_MS = 6000;
const FIRST_RETRY_MS = 200;
const LONGEST_RETRY_MS = 5000;
// Which rule sets these scripts can follow: 2 is any sea and fleet, and several shots to a turn.
const PLAYS = "2";
const LOST = "The connection to the server is lost. This page keeps trying, and will go on by itself.";

/** @param {string} path From the site's root, which a proxy may have put under a prefix. */
export function url(path) {
  return (document.documentElement.dataset.root ?? "") + path;
}

/** @param {string} text What the reader should know; "" takes the notice away. */
export function notice(text) {
  const element = document.getElementById("notice");
  if (element && element.textContent !== text) element.textContent = text;
}

/** @param {boolean} connected Shows that the server is out of reach, or takes back that notice and no other. */
export function noticeConnection(connected) {
  if (!connected) notice(LOST);
  else if (document.getElementById("notice")?.textContent === LOST) notice("");
}

export class Refusal extends Error {
  /** @param {Message} error A salvo.v1.Error. */
  constructor({ code = "INTERNAL", message = "", faults = [], retryAfterMs = 0 }) {
    super(message);
    /** @type {string} Such as "ALREADY_FIRED". */
    this.code = String(code).replace("ERROR_CODE_", "");
    /** @type {Message[]} */
    this.faults = faults;
    /** @type {number} */
    this.retryAfterMs = retryAfterMs;
  }
}

/**
 * @param {string} method Such as "MatchService/Fire".
 * @param {Message} body
 * @returns {Promise<Message>} The response. It rejects only with a Refusal.
 */
export function call(method, body = {}) {
  return post(`/salvo.v1.${method}`, body);
}

/**
 * Like `call`, for one of the site's own routes.
 * @param {string} path
 * @param {Message | Blob} body
 * @returns {Promise<Message>}
 */
export async function post(path, body = {}) {
  let response, answer;
  try {
    response = await fetch(url(path), {
      method: "POST",
      headers: { "salvo-plays": PLAYS, ...(body instanceof Blob ? {} : { "Content-Type": "application/json" }) },
      body: body instanceof Blob ? body : JSON.stringify(body),
    });
    answer = await response.json();
  } catch {
    throw new Refusal({ code: "UNAVAILABLE", message: "The server did not answer. Try again in a moment." });
  }
  if (response.ok) return answer;
  throw new Refusal(answer.details?.[0]?.debug ?? { message: answer.message });
}

export class PlaySocket {
  /** @type {WebSocket | undefined} */
  #socket;
  /** @type {Map<string, Feed>} */
  #feeds = new Map();
  /** @type {Map<string, {command: Message, answer: (reply: Message) => void}>} By the command's id. */
  #unanswered = new Map();
  #clientId = crypto.getRandomValues(new Uint32Array(4)).join("x");
  #lastId = 0;
  #retryMs = FIRST_RETRY_MS;
  #timer = 0;
  #options;

  /**
   * @param {object} options
   * @param {boolean} [options.attend] Whether to be told of the reader's own matches and challenges.
   * @param {boolean} [options.spectator] Whether to see only what anyone may, even of the reader's own matches.
   * @param {(matchId: string) => void} [options.onAssigned] An id can come more than once.
   * @param {(connected: boolean) => void} [options.onStatus]
   */
  constructor(options = {}) {
    this.#options = options;
    this.#connect();
  }

  /**
   * @param {string} matchId
   * @param {Feed["listener"]} listener Is given all the events so far, whenever there are more or the clock is reset.
   * @param {Feed["onRefused"]} onRefused
   */
  follow(matchId, listener, onRefused = (refusal) => notice(refusal.message)) {
    this.#feeds.set(matchId, { events: [], listener, onRefused, current: false });
    this.#resume(matchId);
  }

  /** @param {string} matchId */
  unfollow(matchId) {
    if (this.#feeds.delete(matchId)) this.#write({ unfollow: { matchId } });
  }

  /**
   * @param {Message} command Such as `{fire: {matchId, at, shotNumber}}`.
   * @returns {Promise<Message>} The response, such as a FireResponse. It rejects only with a Refusal.
   */
  send(command) {
    return new Promise((resolve, reject) => {
      this.#ask(command, (reply) => {
        if (reply.error) reject(new Refusal(reply.error));
        else resolve(reply[Object.keys(command)[0]]);
      });
    });
  }

  #connect() {
    const path = `/v1/play?plays=${PLAYS}${this.#options.spectator ? "&spectator" : ""}`;
    const socket = new WebSocket(location.origin.replace("http", "ws") + url(path), "salvo.v1.json");
    this.#socket = socket;
    socket.onopen = () => {
      const waiting = [...this.#unanswered.values()];
      if (this.#options.attend) this.#write({ attend: { clientId: this.#clientId } });
      for (const matchId of this.#feeds.keys()) this.#resume(matchId);
      for (const { command } of waiting) this.#write(command);
    };
    socket.onmessage = ({ data }) => {
      this.#after(SILENCE_MS, () => this.#reconnect());
      this.#read(JSON.parse(data));
    };
    socket.addEventListener("message", () => this.#report(true), { once: true });
    socket.onclose = () => this.#reconnect();
    this.#after(SILENCE_MS, () => this.#reconnect());
  }

  #reconnect() {
    if (this.#socket) {
      this.#socket.onopen = this.#socket.onmessage = this.#socket.onclose = null;
      this.#socket.close();
    }
    // A follow names the last event that it has, so the next connection makes its own.
    for (const [id, { command }] of this.#unanswered) if (command.follow) this.#unanswered.delete(id);
    this.#report(false);
    this.#after(this.#retryMs * (0.5 + Math.random()), () => this.#connect());
    this.#retryMs = Math.min(this.#retryMs * 2, LONGEST_RETRY_MS);
  }

  /** @param {number} ms @param {() => void} action Takes the place of the action that was waiting. */
  #after(ms, action) {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(action, ms);
  }

  /** @param {boolean} connected */
  #report(connected) {
    noticeConnection(connected);
    this.#options.onStatus?.(connected);
  }

  /** @param {Message} command */
  #write(command) {
    if (this.#socket?.readyState === WebSocket.OPEN) this.#socket.send(JSON.stringify({ commands: [command] }));
  }

  /** @param {Message} request @param {(reply: Message) => void} answer */
  #ask(request, answer) {
    const command = { ...request, id: String(++this.#lastId) };
    this.#unanswered.set(command.id, { command, answer });
    this.#write(command);
  }

  /** @param {string} matchId */
  #resume(matchId) {
    const feed = this.#feeds.get(matchId);
    if (!feed || this.#socket?.readyState !== WebSocket.OPEN) return;
    const last = feed.events.at(-1);
    if (feed.current && (last?.ended || last?.withdrawn)) return;
    feed.current = false;
    this.#ask({ follow: { matchId, after: last?.number, afterTimeMs: last?.timeMs } }, ({ follow, error }) => {
      if (this.#feeds.get(matchId) !== feed) return;
      if (follow) {
        feed.current = true;
        feed.seat = follow.seat;
        this.#tell(feed, follow.clock);
      } else if (error.retryAfterMs) {
        setTimeout(() => this.#resume(matchId), error.retryAfterMs);
      } else {
        this.#feeds.delete(matchId);
        feed.onRefused(new Refusal(error));
      }
    });
  }

  /** @param {Feed} feed @param {Message} clock */
  #tell(feed, clock) {
    feed.listener([...feed.events], { seat: feed.seat, clock, receivedAt: performance.now() });
  }

  /** @param {Message} frame A PlayResponse. */
  #read({ events = [], replies = [], assigned = [] }) {
    /** @type {Set<Feed>} */
    const grown = new Set();
    for (const event of events) {
      const feed = this.#feeds.get(event.matchId);
      if (feed && event.rewound) feed.events = [];
      if (!feed || event.number !== feed.events.length + 1) continue;
      feed.events.push(event);
      grown.add(feed);
    }
    for (const feed of grown) if (feed.current) this.#tell(feed, feed.events.at(-1).clock);
    if (replies.every((/** @type {Message} */ reply) => !reply.error)) this.#retryMs = FIRST_RETRY_MS;
    for (const reply of replies) {
      // The command may or may not have taken effect, which only sending it again can settle.
      if (reply.error?.code === "ERROR_CODE_UNAVAILABLE") return this.#reconnect();
      const asked = this.#unanswered.get(reply.id);
      this.#unanswered.delete(reply.id);
      asked?.answer(reply);
    }
    for (const matchId of assigned) this.#options.onAssigned?.(matchId);
  }
}
