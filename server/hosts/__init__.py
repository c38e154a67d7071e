"""The hosts that run hosted bots, and which of them has which bot."""
