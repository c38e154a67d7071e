"""The `salvo` command: parsing and drawing, with no rules of its own. Nothing here is a Python API."""

import sys

# This comes before any command is imported, since their modules need what Windows lacks.
if sys.platform == "win32":
    print("Salvo runs on Linux and macOS. On Windows, install it inside WSL: wsl --install", file=sys.stderr)
    sys.exit(2)
