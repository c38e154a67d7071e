"""Carrying the calls over HTTP: Connect for plain calls, and a WebSocket for the Play stream."""
