"""Runs the five processes, and for each name that it reads, kills that one and starts it again.

`dayloom up` would wait ever longer before each restart. This starts them as it does, with no pause.
"""

import os
import sys

from dayloom.children import prepare_for_children, start_child
from dayloom_config.settings import PORT_OFFSETS


def start(name):
    return start_child(["serve", name, "--supervised", "--port", str(int(sys.argv[1]) + PORT_OFFSETS[name])])


if __name__ == "__main__":
    prepare_for_children(os.environ)
    children = {name: start(name) for name in PORT_OFFSETS}
    for line in sys.stdin.buffer.raw:  # Unbuffered, so that no child inherits a line.
        name = line.decode().strip()
        assert children[name].poll() is None, f"The {name} process ended by itself."
        children[name].kill()
        children[name].wait()
        children[name] = start(name)
        print("killed", flush=True)
    for child in children.values():
        child.stdin.close()
    for child in children.values():
        child.wait()
