"""The process that cleans one upload. It imports little, since one starts for every hand-in.

It reads a line of JSON and then the upload, and writes a line of JSON and then the bundle.
"""

import json
import sys

from salvo._bundles import BundleError, BundleLimits, clean, entry_point, version_of


def main() -> None:
    order = json.loads(sys.stdin.buffer.readline())
    try:
        bundle = clean(sys.stdin.buffer.read(), order["file_name"], BundleLimits(**order["limits"]))
        run = entry_point(bundle, order["run"])
        answer = {"run": run, "version": version_of(bundle, run, order["params"])}
    except BundleError as error:
        bundle, answer = b"", {"error": str(error)}
    sys.stdout.buffer.writelines([json.dumps(answer).encode(), b"\n", bundle])


if __name__ == "__main__":
    main()
