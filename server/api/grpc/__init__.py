"""Carrying the calls over gRPC."""
