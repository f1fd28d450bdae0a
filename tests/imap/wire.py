"""Stands between mailassist and a test's server: records the commands, and cuts the line on request."""

import select
import socket
import socketserver
import ssl
import threading
from contextlib import suppress

from tests.imap.dovecot import HOST, serving_context

CHANGING = ("CREATE", "SUBSCRIBE", "DELETE", "RENAME", "APPEND", "EXPUNGE", "CLOSE", "SELECT")
CHANGING += ("UID MOVE", "UID COPY", "UID STORE", "UID EXPUNGE")


class LoopbackServer(socketserver.ThreadingTCPServer):
    """Runs `talk` on each TLS connection."""

    daemon_threads = True

    def __init__(self, certificate):
        super().__init__((HOST, 0), None)
        self.port, self.certificate = self.server_address[1], certificate
        self._context = serving_context(certificate)
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def finish_request(self, request, address):
        request.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        with suppress(OSError), self._context.wrap_socket(request, server_side=True) as connection:
            self.talk(connection)

    def talk(self, connection):
        pass

    def close(self):
        self.shutdown()
        self.server_close()


class Wire(LoopbackServer):
    """`before` and `after` get each command. Returning "cut" drops the line, and `before` may answer itself.

    `after` runs once the server has carried the command out, and before the client hears of it.
    """

    def __init__(self, dovecot):
        super().__init__(dovecot.certificate)
        self._dovecot = dovecot
        self.commands = []
        self.bytes_down = 0
        self.before = self.after = lambda command: None
        self.is_down = False

    def changes(self):
        return [each for command in self.commands for each in CHANGING if command.startswith(each)]

    def talk(self, client):
        plain = socket.create_connection((HOST, self._dovecot.port))
        plain.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        with self._dovecot.context.wrap_socket(plain, server_hostname=HOST) as server:
            relay = _Relay(self, client, server)
            while not self.is_down:
                for side in select.select([client, server], [], [], 0.05)[0]:
                    data = receive(side)
                    if data == b"" or (
                        data and (relay.answer if side is server else relay.ask)(data) == "cut"
                    ):
                        return


class _Relay:
    def __init__(self, wire, client, server):
        self._wire, self._client, self._server = wire, client, server
        self._tag, self._command, self._typed, self._held = None, "", b"", b""

    def ask(self, data):
        self._typed += data
        if not self._typed.endswith(b"\n"):
            return None
        line, self._typed, verdict = self._typed, b"", None
        if self._tag is None:
            tag, _, self._command = line.decode("latin-1").strip().partition(" ")
            self._tag = f"{tag} ".encode()
            self._wire.commands.append(self._command)
            verdict = self._wire.before(self._command)
        if not verdict:
            self._server.sendall(line)
        elif verdict != "cut":
            self._client.sendall(self._tag + verdict.encode() + b"\r\n")
            self._tag = None
        return verdict

    def answer(self, data):
        self._wire.bytes_down += len(data)
        self._held += data
        last_line = self._held[self._held.rfind(b"\n", 0, -1) + 1 :]
        if self._tag and last_line.startswith(self._tag) and last_line.endswith(b"\n"):
            self._tag = None
            if self._wire.after(self._command) == "cut":
                return "cut"
        if not self._tag or self._command.startswith(("IDLE", "AUTHENTICATE")):
            self._client.sendall(self._held)
            self._held = b""
        return None


def receive(side):
    """None when TLS had only business of its own."""
    side.setblocking(False)
    try:
        return side.recv(1 << 16)
    except ssl.SSLWantReadError:
        return None
    finally:
        side.setblocking(True)
