"""The load generator behind `salvo load`, and the benchmark. Nothing here is a public Python API."""
