"""A bot's files, given as a dictionary, as a zip or a folder."""

from io import BytesIO
from zipfile import ZIP_DEFLATED, ZipFile

PYTHON_BOT = b"""from salvo.sdk import Bot

class Pilot(Bot):
    def fire(self, view):
        return view.open_cells[0]
"""


def zipped(files, method=ZIP_DEFLATED):
    output = BytesIO()
    with ZipFile(output, "w", method) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return output.getvalue()


def written(folder, files):
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
    return folder


def files_in(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}
