import json
import socket

import pytest
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from facilities.broadcast import publish


@pytest.fixture
def listen(web, client_as):
    cookie = {"Cookie": f"sessionid={client_as('manager').cookies['sessionid'].value}"}
    url = f"{web.replace('http', 'ws')}/ws/ward/live"
    return lambda **options: connect(
        url, additional_headers=cookie, max_size=None, compression=None, **options
    )


def next_state(listener):
    states = (json.loads(listener.recv(20)) for _ in range(15))
    return next(state for state in states if "ping" not in state)


def test_a_socket_gets_the_newest_state_at_once_and_then_each_change(facility, listen):
    publish(facility, "live", {"turn": 0})
    with listen() as listener:
        assert next_state(listener) == {"turn": 0}
        publish(facility, "live", {"turn": 1})
        assert next_state(listener) == {"turn": 1}


def test_another_sites_page_cannot_use_the_cookie(listen):
    with pytest.raises(InvalidStatus):
        listen(origin="http://elsewhere.example")


def test_a_listener_that_does_not_read_holds_up_nobody_and_skips_ahead(web, facility, listen):
    narrow = socket.socket()
    narrow.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 65536)
    narrow.connect(("127.0.0.1", int(web.rpartition(":")[2])))
    with listen(sock=narrow, max_queue=1) as slow, listen() as quick:
        for turn in range(20):
            publish(facility, "live", {"turn": turn, "rows": "x" * 2_000_000})
            assert next_state(quick)["turn"] == turn
        turns = [next_state(slow)["turn"]]
        while turns[-1] != 19:
            turns.append(next_state(slow)["turn"])
        assert len(turns) < 15
