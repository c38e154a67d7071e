// Both seats of a new Colyseus match, each on its own socket. A seat emits "battle" and "shot".

const { EventEmitter, once } = require("node:events");
const { Client } = require("colyseus.js");

class Seat extends EventEmitter {
  constructor(room) {
    super();
    this.room = room;
    room.onMessage("*", (kind, message) => {
      this.emit("heard", message);
      this.emit(kind, message);
    });
  }

  send(move, argument) {
    this.room.send(move, argument);
  }

  /** Send a move that should be refused, and wait until the server has dealt with it. */
  async attempt(move, argument) {
    this.send(move, argument);
    await once(this, "heard");
  }

  leave() {
    return this.room.leave();
  }
}

module.exports = async function openMatch(port) {
  const client = new Client(`ws://127.0.0.1:${port}`);
  const first = await client.create("classic");
  return [new Seat(first), new Seat(await client.joinById(first.roomId))];
};
