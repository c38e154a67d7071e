"""What the store keeps of a class."""
