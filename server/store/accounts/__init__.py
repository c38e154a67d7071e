"""Accounts in the store: players, tokens and invitations."""
