from shelfgate.cli import main

main(prog_name="shelfgate")
