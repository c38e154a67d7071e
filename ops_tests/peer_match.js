// node peer_match.js SEATS_MODULE PORT: play one match with illegal moves among the legal ones, and print
// what each seat was told. Both seats lay the same ships, seat 0 in rows 1 to 5 and seat 1 in rows 6 to 10.

const { once } = require("node:events");

const [seatsModule, port] = process.argv.slice(2);
const fleetAt = (corner) => [0, 10, 20, 30, 40].map((row) => [corner + row, true]);
const squaresAt = (corner) =>
  [5, 4, 3, 3, 2].flatMap((length, row) => Array.from({ length }, (_, step) => corner + row * 10 + step));
const CORNERS = [0, 50];

async function main() {
  const seats = await require(seatsModule)(port);
  const told = seats.map((seat) => {
    const record = { shots: [], heard: [] };
    seat.on("shot", (shot) => record.shots.push(shot));
    seat.on("heard", (message) => record.heard.push(message));
    return record;
  });
  const both = (kind) => Promise.all(seats.map((seat) => once(seat, kind)));

  const fleet = fleetAt(5);
  const overlapping = fleet.with(1, [5, false]);
  const offTheSea = [fleet.with(0, [6, true]), fleet.with(4, [99, false])];
  for (const illegal of [overlapping, ...offTheSea, fleet.slice(0, 4), "fleet"]) {
    await seats[0].attempt("place", illegal);
  }
  await seats[0].attempt("fire", 99);
  seats[0].send("place", fleetAt(CORNERS[0]));
  await seats[0].attempt("place", fleet);
  seats[1].send("place", fleetAt(CORNERS[1]));
  const [[first]] = await both("battle");

  for (let number = 0; number < 33; number++) {
    const seat = (first + number) % 2;
    const targets = squaresAt(CORNERS[1 - seat]);
    await seats[1 - seat].attempt("fire", 99);
    for (const illegal of [100, -1, 0.5, ...(number > 1 ? [targets[0]] : [])]) {
      await seats[seat].attempt("fire", illegal);
    }
    seats[seat].send("fire", targets[Math.floor(number / 2)]);
    await both("shot");
  }
  await seats[1 - first].attempt("fire", 99);
  await Promise.all(seats.map((seat) => seat.leave()));
  console.log(JSON.stringify({ first, told }));
}

main();
