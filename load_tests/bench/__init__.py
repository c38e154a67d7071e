"""`make bench`: Salvo's cost beside a bare gRPC echo, on servers that it starts on loopback."""
