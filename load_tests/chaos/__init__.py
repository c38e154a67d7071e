"""`make chaos`: matches played through a schedule of faults, and a check of the promises afterwards."""
