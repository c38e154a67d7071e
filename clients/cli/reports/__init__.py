"""Results as files: HTML pages and CSV."""
