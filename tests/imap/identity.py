"""A stand-in for Google's and Microsoft's sign-in services, and for the user's browser."""

import base64
import hashlib
import json
import socket
import threading
from http.server import BaseHTTPRequestHandler
from urllib.parse import parse_qsl, urlencode, urlsplit

from tests.imap.dovecot import HOST, PASSWORD
from tests.imap.wire import LoopbackServer


class Identity(LoopbackServer):
    """Its access token is Dovecot's password. Refresh tokens work once each."""

    def __init__(self, certificate):
        super().__init__(certificate)
        self.url = f"https://{HOST}:{self.port}"
        self.pages, self.grants = [], []
        self.refresh_token = None
        self.user_agrees = True
        self.trouble = {}  # Each HTTP method here gets this status and answer instead.

    def open(self, url, *_, **__):
        """As a browser in which the user signs in."""
        page = dict(parse_qsl(urlsplit(url).query))
        self.pages.append(page)
        answer = {"code": "the-code"} if self.user_agrees else {"error": "access_denied"}
        threading.Thread(target=_redirect, args=(page, urlencode(answer | {"state": page["state"]}))).start()
        return True

    def talk(self, connection):
        _Handler(connection, (HOST, 0), self)

    def grant(self, form):
        self.grants.append(form["grant_type"])
        if form["grant_type"] == "authorization_code":
            proof = base64.urlsafe_b64encode(hashlib.sha256(form["code_verifier"].encode()).digest())
            is_valid = (form["code"], proof.decode().rstrip("=")) == (
                "the-code",
                self.pages[-1]["code_challenge"],
            )
        else:
            is_valid = form["refresh_token"] == self.refresh_token
        if not is_valid:
            return 400, {"error": "invalid_grant", "error_description": "Token has been expired or revoked."}
        self.refresh_token = f"refresh-{len(self.grants)}-{'x' * 1500}"
        tokens = {"access_token": PASSWORD, "refresh_token": self.refresh_token}
        return 200, tokens | {"token_type": "Bearer", "expires_in": 3599}


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        url = f"{self.server.url}/common"
        places = {"authorization_endpoint": f"{url}/auth", "token_endpoint": f"{url}/token", "issuer": url}
        self._send(*self.server.trouble.get("GET", (200, places)))

    def do_POST(self):
        form = self.rfile.read(int(self.headers["Content-Length"])).decode()
        self._send(*self.server.trouble.get("POST") or self.server.grant(dict(parse_qsl(form))))

    def _send(self, status, answer):
        body = answer if isinstance(answer, bytes) else json.dumps(answer).encode()
        self.send_response(status)
        self.send_header("Retry-After", "7")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


def _redirect(page, query):
    request = f"GET /?{query} HTTP/1.0\r\n\r\n"
    if page.get("response_mode") == "form_post":
        request = f"POST / HTTP/1.0\r\nContent-Length: {len(query)}\r\n\r\n{query}"
    with socket.create_connection((HOST, urlsplit(page["redirect_uri"]).port)) as connection:
        connection.sendall(request.encode())
        connection.makefile("rb").read()
