"""The live hosts and their leases."""
