// The classic game on Colyseus, on a free loopback port, which it prints.
// Fleets stay in private fields. Shots go out as messages, not as schema patches: a patch waits for the
// next tick, and a room with no ticks is the cheapest that Colyseus offers.

const { Room, Server } = require("@colyseus/core");
const { WebSocketTransport } = require("@colyseus/ws-transport");
const { layOut, shoot } = require("../classic");

class Classic extends Room {
  maxClients = 2;
  #seats = [];
  #seas = [null, null];
  #turn = null;

  onCreate() {
    this.patchRate = null;
    this.onMessage("place", (client, fleet) => this.#place(client, fleet));
    this.onMessage("fire", (client, square) => this.#fire(client, square));
  }

  onJoin(client) {
    if (this.#seats.push(client) === 2) this.lock();
  }

  #place(client, fleet) {
    const seat = this.#seats.indexOf(client);
    const sea = !this.#seas[seat] && layOut(fleet);
    if (!sea) return client.send("refused", "That fleet is illegal, or yours is already placed.");
    this.#seas[seat] = sea;
    if (this.#seas.every(Boolean)) {
      this.#turn = Math.random() < 0.5 ? 0 : 1;
      this.broadcast("battle", this.#turn);
    }
  }

  #fire(client, square) {
    const seat = this.#seats.indexOf(client);
    const shot = seat === this.#turn && shoot(this.#seas[1 - seat], seat, square);
    if (!shot) return client.send("refused", "It is not your turn, or that square is not open.");
    this.#turn = shot.won ? null : 1 - seat;
    this.broadcast("shot", shot);
  }
}

const transport = new WebSocketTransport();
const server = new Server({ transport, greet: false });
server.define("classic", Classic);
server.listen(0, "127.0.0.1").then(() => console.log(transport.server.address().port));
