"""Translation between the engine's values and protobuf, shared by the server and the SDK."""
