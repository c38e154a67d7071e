"""The files that a run will write are tried before it starts, so that its results are not lost."""

from pathlib import Path

from salvo.cli.failure import Failure


def check_writable(records: Path | None, report: Path | None) -> None:
    if records and report and records.resolve() == report.resolve():
        raise Failure("--records and --report need a file each.")
    for path in filter(None, (records, report)):
        existed = path.exists() or path.is_symlink()
        path.open("a").close()
        if not existed:
            path.unlink()
