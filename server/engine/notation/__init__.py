"""Reading fleets as people write them: lists, pictures, tables and JSON."""
