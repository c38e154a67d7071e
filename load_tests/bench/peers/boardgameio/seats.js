// Both seats of a new boardgame.io match, each on its own socket. A seat emits "battle" and "shot".
// It sends what the framework's client sends, without that client's copy of the game, and goes straight
// to WebSocket, which spares the server Socket.IO's opening long poll.

const { EventEmitter, once } = require("node:events");
const { LobbyClient } = require("boardgame.io/client");
const { io } = require("socket.io-client");

class Seat extends EventEmitter {
  constructor(server, matchID, playerID, credentials) {
    super();
    Object.assign(this, { matchID, playerID, credentials, stateID: 0 });
    this.socket = io(`${server}/classic`, { transports: ["websocket"], forceNew: true, reconnection: false });
    this.socket.onAny((...message) => this.emit("heard", message));
    this.socket.on("update", (_, { G, ctx, _stateID }) => {
      // A refused move is answered with the unchanged state.
      if (_stateID === this.stateID) return;
      this.stateID = _stateID;
      if (G.shot) this.emit("shot", G.shot);
      else if (ctx.phase === "battle") this.emit("battle", Number(ctx.currentPlayer));
    });
  }

  async sync() {
    this.socket.emit("sync", this.matchID, this.playerID, this.credentials, 2);
    await once(this.socket, "sync");
    return this;
  }

  send(move, argument) {
    const payload = { type: move, args: [argument], playerID: this.playerID, credentials: this.credentials };
    this.socket.emit("update", { type: "MAKE_MOVE", payload }, this.stateID, this.matchID, this.playerID);
  }

  /** Send a move that should be refused, and wait until the server has dealt with it. */
  async attempt(move, argument) {
    this.send(move, argument);
    await this.sync();
  }

  leave() {
    this.socket.close();
  }
}

module.exports = async function openMatch(port) {
  const server = `http://127.0.0.1:${port}`;
  const lobby = new LobbyClient({ server });
  const { matchID } = await lobby.createMatch("classic", { numPlayers: 2 });
  const seats = [];
  for (const playerID of ["0", "1"]) {
    const joined = await lobby.joinMatch("classic", matchID, { playerID, playerName: `seat ${playerID}` });
    seats.push(await new Seat(server, matchID, playerID, joined.playerCredentials).sync());
  }
  return seats;
};
