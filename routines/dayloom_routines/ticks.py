"""The beat of the routines' threads."""

import threading
import time


def next_tick(stopping: threading.Event) -> bool:
    """Wait for the next whole second, and say whether to go on. Waking together costs far less than one by one."""
    return not stopping.wait(1 - time.time() % 1)
