"""The program's entry."""

import gc
import sys


def run() -> int:
    gc.set_threshold(100_000)  # Start-up makes many objects and no garbage.
    try:
        from tiling_tui.cli.main import main

        return main()
    except KeyboardInterrupt:  # Before `main` is there to word it.
        return 130
    finally:
        gc.freeze()  # Or the exit would search them all.


if __name__ == "__main__":
    sys.exit(run())
