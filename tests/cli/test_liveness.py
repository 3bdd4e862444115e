"""The supervisor's checks, against real ports. Each `check` stands for half a minute."""

import socket
from contextlib import ExitStack, closing

import pytest

from dayloom.liveness import MOST_REFUSALS, MOST_SILENCES, Probe, check
from tests.support.processes import free_port


class Process:
    """A port that answers only when it is told to."""

    def __init__(self, exits):
        self.listener = exits.enter_context(socket.create_server(("127.0.0.1", 0)))
        self.probe = exits.enter_context(closing(Probe(self.listener.getsockname()[1])))

    def answer(self):
        with self.listener.accept()[0] as connection:
            assert connection.recv(4096).startswith(b"GET /healthz ")
            connection.sendall(b"HTTP/1.1 200 OK\r\n\r\n")


@pytest.fixture
def pair():
    with ExitStack() as exits:
        pair = Process(exits), Process(exits)
        check([each.probe for each in pair])
        yield pair


def run_checks(count, pair, *answering):
    for _ in range(count):
        for each in answering:
            each.answer()
        check([each.probe for each in pair])


def test_an_answer_counts_however_late_and_only_a_long_silence_is_stuck(pair):
    sound, slow = pair
    run_checks(MOST_SILENCES - 1, pair, sound)
    run_checks(1, pair, sound, slow)
    run_checks(MOST_SILENCES - 1, pair, sound)
    assert not slow.probe.is_stuck
    run_checks(3, pair, sound)
    assert (sound.probe.is_stuck, slow.probe.is_stuck) == (False, True)


def test_no_process_is_blamed_while_the_whole_machine_stands_still(pair):
    run_checks(10 * MOST_SILENCES, pair)
    run_checks(1, pair, pair[0])
    assert not any(each.probe.is_stuck for each in pair)


def test_a_port_that_has_closed_is_soon_found_but_one_that_is_yet_to_open_is_waited_for(pair):
    sound, deaf = pair
    deaf.answer()
    deaf.listener.close()
    starting = Probe(free_port())
    for _ in range(MOST_REFUSALS + 1):
        check([sound.probe, deaf.probe, starting])
    assert (deaf.probe.is_stuck, starting.is_stuck) == (True, False)
