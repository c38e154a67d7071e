"""Where the store holds names, and how they are replaced."""
