"""The base of the values that each shot makes anew, and that the SDK does not export.

A value never changes and lies in no cycle, so the garbage collector does not walk it.
It is built four times as fast as a named tuple, and its fields are read three times as fast.
Copy one with `msgspec.structs.replace`.
"""

from msgspec import Struct


class Value(Struct, frozen=True, gc=False):
    pass
