"""From a BOT argument to a class: files, modules, house bots and other programs."""
