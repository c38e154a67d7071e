"""Real stores on loopback, with the faults that tests and chaos runs inflict on them.

Each is a context manager, syncs every write, and touches only the processes that it started.
"""

from salvo.load.stores.cluster import ClusterStore
from salvo.load.stores.group import SingleStore, StoreGroup
from salvo.load.stores.sentinel import SentinelStore

__all__ = ["ClusterStore", "SentinelStore", "SingleStore", "StoreGroup"]
