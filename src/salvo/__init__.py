"""Salvo, a Battleship match service. Importing this package loads none of its parts."""
