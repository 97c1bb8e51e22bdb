"""The page's server answers its own page alone."""

import pytest
import viser
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from expexp_ros.viewer.server import PageServer, is_own_page


@pytest.fixture(scope="module")
def server():
    made = PageServer("127.0.0.1", 0)
    yield made
    made.stop()


def first_message(server, origin):
    address = server.address.replace("http", "ws")
    protocol = f"viser-v{viser.__version__}"
    with connect(address, origin=origin, subprotocols=[protocol], proxy=None) as connection:
        return connection.recv(30)


def test_only_its_own_page_is_told_anything(server):
    assert first_message(server, server.address)
    with pytest.raises(ConnectionClosed):
        first_message(server, "http://site.example")


def test_it_opens_no_tunnel(server, monkeypatch):
    monkeypatch.delattr("viser._viser.ViserTunnel")
    assert server.request_share_url() is None


@pytest.mark.parametrize(
    ("origin", "asked_for", "own"),
    [
        ("http://localhost:9000", "localhost:9000", True),
        ("http://192.168.1.7:8080", "192.168.1.7:8080", True),
        ("http://robot.lan:8080", "robot.lan:8080", True),
        ("http://site.example:8080", "site.example:8080", False),
        ("http://localhost:3000", "localhost:8080", False),
        ("", "localhost:8080", False),
    ],
)
def test_a_name_that_a_site_could_point_here_is_not_its_own(origin, asked_for, own):
    assert is_own_page(origin, asked_for, "robot.lan") == own
