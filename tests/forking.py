"""Running the command in a fork of this process, which is far quicker than starting Python. It needs Linux."""

import multiprocessing
import os
import sys
from pathlib import Path

from steer.cli import main

#: What the latest command printed.
SAID = Path("said.txt")


def forked(*arguments, prepare=lambda: None):
    """A process, not yet started, that calls `prepare` and then runs `steer` with these arguments."""

    def run():
        prepare()
        sys.stdout = sys.stderr = SAID.open("w", buffering=1)
        os._exit(main(list(arguments)))

    return multiprocessing.get_context("fork").Process(target=run)
