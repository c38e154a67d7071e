"""The `salvo` command: parsing and drawing, with no rules of its own. Nothing here is a Python API."""
