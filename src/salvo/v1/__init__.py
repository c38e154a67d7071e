"""The API, generated from proto/salvo/v1 by `make stubs`."""
