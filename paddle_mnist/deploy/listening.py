"""Putting the app on a port."""

import ipaddress
import logging
import socket
import sys
from typing import Any

from waitress.buffers import OverflowableBuffer
from waitress.channel import HTTPChannel
from waitress.parser import HTTPRequestParser
from waitress.server import create_server

from paddle_mnist.checkpoint import Predictor
from paddle_mnist.deploy.server import LARGEST_UPLOAD, make_app
from paddle_mnist.errors import UserError

THREADS = 4  # A long PDF keeps one busy; drawings are still answered.


def make_server(host: str, port: int, name: str, default: Predictor) -> tuple[Any, str]:
    """A server that is listening, and its address."""
    try:
        family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        listener = socket.create_server(address[:2], family=family)
    except OSError as error:
        raise UserError(f"Cannot listen on {host}:{port} ({error}). Try another --port.") from None
    bound, port = listener.getsockname()[:2]
    app = make_app(name, default, loopback_only=bound in ("127.0.0.1", "::1"))
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # A queue is no fault.
    server: Any = create_server(
        app, sockets=[listener], threads=THREADS, max_request_body_size=sys.maxsize
    )
    server.channel_class = _Channel
    shown = bound
    if ipaddress.ip_address(bound).is_unspecified:
        shown = "::1" if family == socket.AF_INET6 else "127.0.0.1"
    return server, f"http://[{shown}]:{port}/" if ":" in shown else f"http://{shown}:{port}/"


class _CappedBuffer(OverflowableBuffer):
    """Waitress would hang up on too large an upload, before the sender has read why.

    This lets it arrive, and keeps only enough of it for the app to refuse it in its own words.
    """

    def append(self, s: bytes) -> None:
        if len(self) <= LARGEST_UPLOAD:
            super().append(s)


class _Parser(HTTPRequestParser):
    def parse_header(self, header_plus: bytes) -> None:
        super().parse_header(header_plus)
        if self.body_rcv is not None:
            self.body_rcv.buf = _CappedBuffer(self.adj.inbuf_overflow)


class _Channel(HTTPChannel):
    parser_class = _Parser
