"""Fleets written down in the many ways that people and their programs write them."""

import csv
import io

from salvo.server.engine.cell import LATIN_COLUMNS, RUSSIAN_COLUMNS, Cell

TITLES = ["My fleet", "Battleship, plan v2", "Морской бой", "# for Friday; keep it secret"]
NOTES = ["the big one", "hidden, I hope", "не трогать", "2 squares", "<- carrier A1-A5"]
ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1251", "cp866"]


def saved(fleet, rng):
    """A file that holds `fleet`, in a form and an encoding chosen at random."""
    text = rng.choice([typed_list, list_table, typed_picture, picture_table])(fleet, rng)
    text = text.replace("\n", rng.choice(["\n", "\r\n"]))
    try:
        return text.encode(rng.choice(ENCODINGS))
    except UnicodeEncodeError:
        return text.encode("utf-16")


def damaged(data, rng):
    """`data` with a few runs of bytes dropped, repeated or replaced."""
    for _ in range(rng.randint(1, 3)):
        start = rng.randrange(len(data) + 1)
        end = start + rng.choice([0, 1, 1, 2, 30])
        noise = [b"", data[start:end] * 2, rng.randbytes(2), bytes([rng.choice(b'\n\t ,;|"#-.01Ax[{')])]
        data = data[:start] + rng.choice(noise) + data[end:]
    return data


def typed_list(fleet, rng):
    square, dash = _way_to_write_squares(rng), rng.choice(["-", " - ", "\N{EM DASH}", " ", ", ", " to "])
    bullet, lines = rng.choice(["", "", "{}. ", "- "]), rng.sample(TITLES, rng.randrange(2))
    for number, ship in enumerate(fleet, 1):
        name = rng.choice([ship.name, ship.name.upper(), f"{ship.name}:", f"{ship.name} ({len(ship.cells)})"])
        ends = dash.join(
            map(square, rng.sample(sorted({ship.cells[0], ship.cells[-1]}), len(ship.cells[:2])))
        )
        entry = rng.choice([ends, f"{name} {ends}", f"{name} {square(ship.cells[0])} {_direction(ship)}"])
        lines += [bullet.format(number) + entry + rng.choice(["", "", "  # A1, or B2"])]
        lines += [""] * (rng.random() < 0.1)
    return "\n".join(lines).replace(" ", rng.choice("  \xa0"))


def list_table(fleet, rng):
    square = _way_to_write_squares(rng)
    columns = {
        "No": lambda ship: fleet.index(ship) + 1,
        "Ship": lambda ship: ship.name.title(),
        "Length": lambda ship: len(ship.cells),
        "From": lambda ship: square(ship.cells[0]),
        "To": lambda ship: square(ship.cells[-1]),
        "Direction": _direction,
        "Notes": lambda ship: rng.choice(["", *NOTES[:3]]),
    }
    chosen = rng.choice(["From To", "Ship From To", "No Ship Length From To Notes", "From Direction Ship"])
    rows = [[columns[key](ship) for key in chosen.split()] for ship in fleet]
    return _table([chosen.split()] * rng.randrange(2) + rows, rng)


def typed_picture(fleet, rng):
    gap, water = rng.choice(["", " ", " ", "  ", "\xa0"]), rng.choice(".·~-_0oO")
    label = rng.choice(["", "{:2} ", "{:2}| ", "{:2}. ", "{}\t"])
    lines = rng.sample(TITLES, rng.randrange(3)) + [""] * rng.randrange(2)
    lines += ["   " + gap.join(_letters(rng))] * rng.randrange(2)
    for number, row in enumerate(_marks(fleet, water, rng), 1):
        lines += [label.format(number) + gap.join(row) + f"    {rng.choice(NOTES)}" * (rng.random() < 0.2)]
        lines += rng.choice([[]] * 18 + [[""], ["# half way"]])
    return "\n".join(lines + ["", "# = ship, . = water"] * rng.randrange(2))


def picture_table(fleet, rng):
    rows = _marks(fleet, rng.choice(["", "", "", ".", "0", "~"]), rng)
    lettered, numbered = rng.random() < 0.6, rng.random() < 0.6
    for number, row in enumerate(rows, 1):
        row[:] = (
            [number] * numbered + row + ["", rng.choice(NOTES)][rng.randrange(2) :] * (rng.random() < 0.1)
        )
    rows = [[""] * numbered + _letters(rng)] * lettered + rows
    if lettered or numbered:
        margin = [""] * rng.randrange(3)
        rows = [margin + row for row in [[rng.choice(TITLES)], []][: rng.randrange(3)] + rows]
        rows += [[]] * rng.randrange(3)
    return _table(rows, rng)


def _table(rows, rng):
    width = max(map(len, rows))
    rows = [[*map(str, row), *[""] * (width - len(row))] for row in rows]
    style = rng.choice([",", ";", "\t", ",", ";", "\t", "Markdown", "box"])
    if style == "Markdown":
        lines = ["| " + " | ".join(row) + " |" for row in rows]
        return "\n".join([lines[0], "|" + rng.choice(["---|", " :-: |"]) * width, *lines[1:]])
    if style == "box":
        rule = "┼".join(["───"] * width)
        return (
            f"┌{rule}┐\n"
            + f"\n├{rule}┤\n".join("│ " + " │ ".join(row) + " │" for row in rows)
            + f"\n└{rule}┘"
        )
    if rng.random() < 0.4:  # Only the cells up to the last one in use are saved.
        for cells in [*rows, rows]:
            while cells and not cells[-1]:
                cells.pop()
    text = io.StringIO()
    quoting = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    csv.writer(text, delimiter=style, quoting=quoting, lineterminator="\n").writerows(rows)
    return f"sep={style}\n" * (rng.random() < 0.2) + text.getvalue()


def _marks(fleet, water, rng):
    hull = rng.choice("#X■1*x\N{CYRILLIC CAPITAL LETTER HA}")
    # Only a fleet of five may touch, and then each ship needs a letter.
    marks = {c: "KLMNP"[n] if len(fleet) == 5 else hull for n, ship in enumerate(fleet) for c in ship.cells}
    return [[marks.get(Cell(row, column), water) for column in range(10)] for row in range(10)]


def _letters(rng):
    letters = rng.choice([LATIN_COLUMNS[:10], RUSSIAN_COLUMNS])
    return list(rng.choice([letters, letters.lower()]))


def _way_to_write_squares(rng):
    letters, form = _letters(rng), rng.choice(["{0}{1}", "{0}{1}", "{0} {1}", "{0}-{1}", "{1}{0}"])
    return lambda cell: form.format(letters[cell.column], cell.row + 1)


def _direction(ship):
    return "h" if ship.cells[0].row == ship.cells[-1].row else "v"
