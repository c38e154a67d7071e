"""`python -m salvo.cli`, which is how one Salvo process starts another."""

from salvo.cli.main import main

main()
