"""The load generator behind `salvo load`."""
