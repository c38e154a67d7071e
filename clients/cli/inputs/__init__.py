"""Reading the files that people give to commands."""
