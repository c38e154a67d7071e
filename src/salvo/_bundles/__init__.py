"""A bundle is the files of a bot, as one zip. The command line, the server and the host all read it here."""

from salvo._bundles.archive import clean, pack, unpack, version_of
from salvo._bundles.entry import entry_point
from salvo._bundles.limits import BundleError, BundleLimits

__all__ = ["BundleError", "BundleLimits", "clean", "entry_point", "pack", "unpack", "version_of"]
