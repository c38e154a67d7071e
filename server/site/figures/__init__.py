"""What the pages draw, as numbers for a template: rating bars, charts and brackets."""
