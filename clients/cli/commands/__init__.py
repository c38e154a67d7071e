"""The commands, by who uses them. Each reads its options, and calls on the folders beside this one."""
