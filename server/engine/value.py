"""The base of the values that each shot makes anew, and that the SDK does not export.

A value never changes. The garbage collector does not walk it, so a cycle through one would never be freed.
It is built four times as fast as a named tuple, and its fields are read three times as fast.
Copy one with `msgspec.structs.replace`.
"""

from msgspec import Struct


class Value(Struct, frozen=True, gc=False):
    pass
