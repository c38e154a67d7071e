"""The benchmark of one host with a ladder of submitted bots."""
