"""The private store: a Valkey or Redis process that a replica starts for itself."""
