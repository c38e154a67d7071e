"""Classes: who is behind each account, and how each has done."""
