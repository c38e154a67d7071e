"""Salvo beside other game servers, whose code is in the folders here."""
