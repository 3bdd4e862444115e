"""The `dayloom` program."""

import gc
import os


def run() -> None:
    """Most of a command's time goes on imports, and the collector would find next to no garbage in what they make."""
    gc.set_threshold(100_000)
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")  # Else Pydantic searches every installed package for one.
    from dayloom.main import main

    try:
        main(prog_name="dayloom")
    finally:
        gc.freeze()  # Else Python walks through it all several times on its way out.


if __name__ == "__main__":
    run()
