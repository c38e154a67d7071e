// node load.js PEER PORT MATCHES SECONDS: keep matches going on loopback, play them out, and print JSON.
// As in `salvo load`, fleets and shots are random, seats answer at once, and a shot counts once.
// A match counts only if both seats were told of every shot.

const assert = require("node:assert");
const { SHIPS, layOut } = require("./classic");

const [peer, port, matches, seconds] = process.argv.slice(2);
const openMatch = require(`./${peer}/seats`);
const below = (limit) => Math.floor(Math.random() * limit);

function randomFleet() {
  for (;;) {
    const fleet = SHIPS.map(() => [below(100), below(2) === 1]);
    if (layOut(fleet)) return fleet;
  }
}

function play(seat, index) {
  const open = [...Array(100).keys()];
  const fire = () => seat.send("fire", open.splice(below(open.length), 1)[0]);
  let told = 0;
  return new Promise((resolve) => {
    seat.on("battle", (first) => first === index && fire());
    seat.on("shot", (shot) => {
      told++;
      if (shot.won) resolve(told);
      else if (shot.seat !== index) fire();
    });
    seat.send("place", randomFleet());
  });
}

async function main() {
  const start = performance.now();
  const elapsed = () => (performance.now() - start) / 1000;
  let shots = 0;
  async function keepOneGoing() {
    do {
      const seats = await openMatch(port);
      const told = await Promise.all(seats.map(play));
      assert.equal(told[0], told[1]);
      shots += told[0];
      await Promise.all(seats.map((seat) => seat.leave()));
    } while (elapsed() < Number(seconds));
  }
  await Promise.all(Array.from({ length: Number(matches) }, keepOneGoing));
  console.log(JSON.stringify({ shots, seconds: elapsed() }));
}

main();
