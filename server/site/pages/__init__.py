"""Each module here has `routes`, which the site serves."""
