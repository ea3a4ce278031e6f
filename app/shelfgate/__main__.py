"""Where the `shelfgate` command starts."""

import gc


def run() -> None:
    gc.disable()  # loading makes no garbage, and looking for it would take a fifth of the time
    from shelfgate.cli import main

    gc.freeze()
    gc.enable()
    main(prog_name="shelfgate")


if __name__ == "__main__":
    run()
