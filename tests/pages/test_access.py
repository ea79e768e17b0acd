"""The guard, on a real server on loopback."""

import http.client
import sys
from pathlib import Path

import psutil
import pytest

UPGRADE = {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Key": "AAAAAAAAAAAAAAAAAAAAAA==",
}


def request(server, path, method="GET", **headers):
    connection = http.client.HTTPConnection("127.0.0.1", server.port, timeout=30)
    connection.request(method, path, headers=headers)
    return connection.getresponse()


def cookie(server):
    return request(server, f"/?token={server.token}").headers["Set-Cookie"].split(";")[0]


@pytest.mark.parametrize(
    ("method", "path"),
    [
        ("GET", "/build"),
        ("GET", "/"),
        ("GET", "/?token=wrong-%C3%A9"),
        ("GET", "/media/anything.png"),
        ("GET", "/_stcore/health"),
        ("GET", "/layerlab/plotly.min.js"),
        ("PUT", "/_stcore/upload_file/session/file"),
    ],
)
def test_nothing_is_served_without_the_token(server, method, path):
    assert request(server, path, method).status == 401
    assert request(server, path, method, Cookie=f"layerlab-{server.port}=wrong").status == 401


def test_the_token_becomes_a_cookie_and_leaves_the_url(server):
    response = request(server, f"/runs?run=run-1&token={server.token}")
    assert (response.status, response.headers["Location"]) == (303, f"{server.root}/runs?run=run-1")
    assert "HttpOnly" in response.headers["Set-Cookie"]
    page = request(server, "/runs", Cookie=cookie(server))
    assert page.status == 200
    assert page.headers["Content-Security-Policy"].startswith("default-src 'self'")


def test_a_websocket_needs_the_cookie(server):
    headers = {**UPGRADE, "Origin": server.root}
    assert request(server, "/_stcore/stream", **headers).status == 403
    assert request(server, "/_stcore/stream", Cookie=cookie(server), **headers).status == 101


def test_another_origin_or_host_is_refused_even_with_the_cookie(server):
    # Streamlit itself would let any page on loopback in.
    elsewhere = {"Origin": "http://127.0.0.1:1", "Cookie": cookie(server)}
    assert request(server, "/_stcore/stream", **UPGRADE, **elsewhere).status == 403
    assert request(server, "/", Host="example.invalid", Cookie=cookie(server)).status == 403


def test_it_listens_on_loopback_alone(server):
    request(server, "/")
    connections = psutil.Process(server.process.pid).net_connections()
    assert {each.laddr.ip for each in connections} == {"127.0.0.1"}


def test_a_taken_port_is_refused(terminal, server):
    assert "already in use" in terminal.refusal("ui", "--port", server.port)


def test_streamlit_run_is_guarded_too(serving, server):
    script = Path(__file__).parents[2] / "streamlit_app.py"
    with serving([sys.executable, "-m", "streamlit", "run", script, "--server.port=0"]) as direct:
        assert request(direct, "/build").status == 401
        assert request(direct, "/build", Cookie=cookie(direct)).status == 200
        assert direct.token != server.token
