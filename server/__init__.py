"""The match server. This file imports nothing, because the SDK passes through it to the engine."""
