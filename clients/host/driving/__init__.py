"""The parts of a ConfinedBot: its process and clock, the two protocols, its command and its logs."""
