// The classic game on boardgame.io with its in-memory store, on a free loopback port, which it prints.
// playerView hides the enemy's ships, and `redact` keeps a placement out of the enemy's log.

const { ActivePlayers, INVALID_MOVE } = require("boardgame.io/core");
const { Server } = require("boardgame.io/server");
const { layOut, shoot } = require("../classic");

function place({ G, playerID }, fleet) {
  const sea = !G.seas[playerID] && layOut(fleet);
  if (!sea) return INVALID_MOVE;
  G.seas[playerID] = sea;
}

function fire({ G, playerID }, square) {
  const shot = shoot(G.seas[1 - playerID], Number(playerID), square);
  if (!shot) return INVALID_MOVE;
  G.shot = shot;
}

const classic = {
  name: "classic",
  minPlayers: 2,
  maxPlayers: 2,
  disableUndo: true,
  // Otherwise a client could end a turn or a phase by itself.
  events: { endGame: false, endPhase: false, endTurn: false, setPhase: false, pass: false },
  setup: ({ random }) => ({ seas: [null, null], first: random.Die(2) - 1, shot: null }),
  phases: {
    placement: {
      start: true,
      next: "battle",
      turn: { activePlayers: ActivePlayers.ALL },
      moves: { place: { move: place, client: false, redact: true, ignoreStaleStateID: true } },
      endIf: ({ G }) => G.seas.every(Boolean),
    },
    battle: {
      turn: { maxMoves: 1, order: { first: ({ G }) => G.first, next: ({ ctx }) => 1 - ctx.playOrderPos } },
      moves: { fire: { move: fire, client: false } },
    },
  },
  endIf: ({ G }) => (G.shot?.won ? { winner: G.shot.seat } : undefined),
  playerView: ({ G, playerID }) => ({
    ...G,
    seas: G.seas.map((sea, seat) => (sea && String(seat) !== playerID ? { marks: sea.marks } : sea)),
  }),
};

// `port` goes to Node's listen() as it is, which is the only way to name a host.
Server({ games: [classic], origins: [] })
  .run({ port: { host: "127.0.0.1", port: 0 } })
  .then(({ appServer }) => console.log(appServer.address().port));
