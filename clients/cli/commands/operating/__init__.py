"""Commands for running, administering and load-testing a service."""
