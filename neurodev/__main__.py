"""`python -m neurodev`."""

from neurodev.cli import main

main()
