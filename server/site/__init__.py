"""The web site: pages that read through the gate, as any client does."""
