// The classic rules, shared by both peers so that they differ only in their frameworks.
// A square is 0 to 99. A ship is [bow, across], and a fleet lists its ships in the order of SHIPS.
// A sea is plain JSON, and small, because boardgame.io copies and sends its state on every move.

const SHIPS = [["carrier", 5], ["battleship", 4], ["cruiser", 3], ["submarine", 3], ["destroyer", 2]];
const UNTOUCHED = ".".repeat(100);

const isSquare = (square) => Number.isInteger(square) && square >= 0 && square < 100;

/** The sea that holds this fleet, or null if the fleet is illegal. */
function layOut(fleet) {
  if (!Array.isArray(fleet) || fleet.length !== SHIPS.length) return null;
  const ships = [...UNTOUCHED];
  for (const [index, [, length]] of SHIPS.entries()) {
    if (!Array.isArray(fleet[index])) return null;
    const [bow, across] = fleet[index];
    if (!isSquare(bow) || (across ? bow % 10 : Math.floor(bow / 10)) + length > 10) return null;
    for (let step = 0; step < length; step++) {
      const square = bow + step * (across ? 1 : 10);
      if (ships[square] !== ".") return null;
      ships[square] = index;
    }
  }
  return { ships: ships.join(""), marks: UNTOUCHED, afloat: SHIPS.map(([, length]) => length) };
}

/** Mark a seat's shot on the enemy's sea and say what both seats may know, or null if it is illegal. */
function shoot(sea, seat, square) {
  if (!isSquare(square) || sea.marks[square] !== ".") return null;
  const index = sea.ships[square];
  sea.marks = sea.marks.slice(0, square) + (index === "." ? "o" : "x") + sea.marks.slice(square + 1);
  if (index === ".") return { seat, square, result: "miss" };
  const ship = SHIPS[index][0];
  if (--sea.afloat[index] > 0) return { seat, square, result: "hit", ship };
  return { seat, square, result: "sunk", ship, won: sea.afloat.every((left) => left === 0) };
}

module.exports = { SHIPS, layOut, shoot };
