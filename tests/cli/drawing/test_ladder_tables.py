from salvo.cli.drawing.ladder_tables import rating_chart


def test_the_chart_shows_each_rating_for_as_long_as_it_stood():
    history = [
        {"time_ms": 0, "rating": 1000, "low": 0, "high": 1200},
        {"time_ms": 30 * 60_000, "rating": 1500, "low": 1400, "high": 1600},
        {"time_ms": 59 * 60_000, "rating": 1800, "low": 1700, "high": 1900},
    ]
    lines = rating_chart(history)
    assert [line[:7] + line[35:39] + line[65:] for line in lines[:-1]] == [
        " 1900 ┤     ░",
        " 1800 ┤     ●",
        " 1700 ┤     ░",
        " 1600 ┤  ░░░",
        " 1500 ┤  ●●●",
        " 1400 ┤  ░░░",
        " 1300 ┤",
        " 1200 ┤░░",
        " 1100 ┤░░",
        " 1000 ┤●●",
    ]
    assert lines[-1].split() == ["1970-01-01", "00:00", "UTC", "1970-01-01", "00:59", "UTC"]
    assert sum(line.count("●") for line in rating_chart(history[:1])) == 60
