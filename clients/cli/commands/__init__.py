"""The commands, by who uses them. Each reads its options, and calls on the folders beside this one.

A new command is a module in its users' folder, and a line in `main.py` or in its group's module.
If it only makes a few calls and prints what they give, `rows/row_command.py` does the rest.
"""
