"""Apps whose id is the address of a metadata document. The documents are on a loopback server of the test's own."""

import ipaddress
import json
import secrets
import socket
import ssl
import threading
import time
from contextlib import ExitStack, suppress
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from fastmcp.server.auth import cimd, ssrf
from joserfc import jwt
from joserfc.jwk import RSAKey

from tests.support.http import request
from tests.support.oauth import CALLBACK, PUBLIC, App, client_rows, public_stack, refusal

KEY = RSAKey.generate_key(2048, {"kid": "1"})
GRANTS = ["authorization_code", "refresh_token"]


class Documents(BaseHTTPRequestHandler):
    def do_GET(self):
        status, headers, body = self.server.pages.get(self.path, (404, {}, b""))
        self.send_response(status)
        for name, value in {"Content-Length": len(body), "Cache-Control": "no-store", **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


class Publisher(ThreadingHTTPServer):
    def __init__(self, folder):
        super().__init__(("127.0.0.1", 0), Documents)
        self.url, self.pages, self.connections = f"https://127.0.0.1:{self.server_port}", {}, 0
        self.certificate = folder / "certificate.pem"
        self.certificate.write_bytes(certificate() + KEY.as_pem(private=True))
        self.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self.tls.load_cert_chain(self.certificate)

    def get_request(self):
        connection, address = super().get_request()
        self.connections += 1
        return self.tls.wrap_socket(connection, server_side=True), address

    def publish(self, path, **changes):
        usual = {"client_id": self.url + path, "client_name": "Claude", "redirect_uris": [CALLBACK]}
        self.pages[path] = 200, {}, json.dumps(usual | {"grant_types": GRANTS} | changes).encode()
        return self.url + path


def certificate():
    name, now = x509.Name.from_rfc4514_string("CN=test"), datetime.now(UTC)
    builder = x509.CertificateBuilder(name, name, KEY.public_key, 1, now - timedelta(1), now + timedelta(1))
    address = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))])
    signed = builder.add_extension(address, critical=False).sign(KEY.private_key, hashes.SHA256())
    return signed.public_bytes(serialization.Encoding.PEM)


@pytest.fixture(scope="module")
def public(tmp_path_factory):
    with public_stack(tmp_path_factory.mktemp("data"), ["gateway"]) as stack:
        yield stack


@pytest.fixture
def private_publisher(tmp_path, monkeypatch):
    with Publisher(tmp_path) as server, ExitStack() as held:
        with suppress(OSError):  # `localhost` may mean this too, so it must be nobody else's.
            held.enter_context(socket.create_server(("::1", server.server_port), family=socket.AF_INET6))
        monkeypatch.setenv("SSL_CERT_FILE", str(server.certificate))
        monkeypatch.setenv("no_proxy", "*")
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


@pytest.fixture
def publisher(private_publisher, monkeypatch):
    """Its address counts as a public one."""
    monkeypatch.setattr(ssrf, "is_ip_allowed", lambda address: address == "127.0.0.1")
    return private_publisher


def test_a_private_address_is_never_reached(public, private_publisher):
    url = private_publisher.publish("/app.json")
    for host in ("127.0.0.1", "localhost", "127.1", "2130706433", "[::ffff:127.0.0.1]"):
        app = App(public, url.replace("127.0.0.1", host))
        assert app.authorize().status == 400
        assert refusal(app.redeem("code")) == (400, "invalid_grant")
    assert private_publisher.connections == 0


def test_an_app_like_claude_connects_and_stays_while_its_document_is_away(public, publisher):
    grant_types = [*GRANTS, "urn:ietf:params:oauth:grant-type:jwt-bearer"]
    app = App(public, publisher.publish("/claude", grant_types=grant_types, token_endpoint_auth_method="none"))
    assert "Its name comes from 127.0.0.1" in request(app.gateway + app.consent_path()).text
    tokens = app.connect()
    assert "claude" in [row["name"] for row in client_rows(public)]
    publisher.pages.clear()
    assert app.is_let_in(app.refresh(tokens).json)
    assert "check too that its machine is online" in app.authorize().text


def test_claude_connects_though_its_documents_are_kept_from_this_machine(public, monkeypatch):
    """anthropics/claude-ai-mcp issue 650, and anthropics/claude-code issue 84263."""

    async def blocked(*_, **__):
        raise ssrf.SSRFFetchError("HTTP 403")

    monkeypatch.setattr(cimd, "ssrf_safe_fetch_response", blocked)
    for name, callback, is_proven in [
        ("mcp-oauth-client-metadata", "https://claude.ai/api/mcp/auth_callback", True),
        ("claude-code-client-metadata", "http://localhost:3118/callback", False),
    ]:
        app = App(public, f"https://claude.ai/oauth/{name}", callback)
        assert app.authorize(redirect_uri=CALLBACK).status == 400
        # What is ticked is the same before and after, so it tells a stranger nothing.
        assert ('value="*" checked' in app.request(app.consent_path()).text) == is_proven
        assert app.is_let_in(tokens := app.refresh(app.connect()).json)
        assert ('value="*" checked' in app.request(app.consent_path()).text) == is_proven
        app.connect()  # Any program on this device can give Claude Code's id, so that alone replaces no sign-in.
        assert app.is_let_in(tokens) != is_proven
    assert App(public, "https://claude.ai/oauth/other").authorize().status == 400


def test_an_app_like_chatgpt_must_sign_its_requests(public, publisher):
    def signed(key=KEY, audience=f"{PUBLIC}/token"):
        claims = {"iss": url, "sub": url, "aud": audience, "exp": int(time.time()) + 240, "jti": secrets.token_hex()}
        return {
            "client_assertion_type": "urn:ietf:params:oauth:client-assertion-type:jwt-bearer",
            "client_assertion": jwt.encode({"alg": "RS256", "kid": "1"}, claims, key),
        }

    publisher.pages["/keys"] = 200, {}, json.dumps({"keys": [KEY.as_dict(private=False)]}).encode()
    url = publisher.publish("/chatgpt", token_endpoint_auth_method="private_key_jwt", jwks_uri=f"{publisher.url}/keys")
    app = App(public, url)
    code = app.code()
    for wrong in ({}, signed(RSAKey.generate_key(2048)), signed(audience="https://other.example/token")):
        assert refusal(app.redeem(code, **wrong)) == (401, "invalid_client")
    app.credentials = signed
    tokens = app.refresh(app.redeem(code).json, client_id=None).json
    assert app.is_let_in(tokens)
    assert app.send("/revoke", token=tokens["refresh_token"]).status == 200
    assert not app.is_let_in(tokens)


def test_a_document_allows_any_loopback_port_and_no_wildcard(public, publisher):
    addresses = ["http://localhost/callback", "https://*.example/callback", "https://app.example/*", "app://back"]
    app = App(public, publisher.publish("/native", redirect_uris=addresses), "http://localhost:3118/callback")
    assert "Any program on this device" in request(app.gateway + app.consent_path()).text
    for address in (CALLBACK, "http://localhost:3118/other", "app://back"):
        assert app.authorize(redirect_uri=address).status == 400


def test_a_document_that_is_not_the_apps_own_is_refused(public, publisher):
    good = publisher.publish("/good")
    publisher.publish("/other", client_id=good)
    publisher.publish("/slash", client_id=f"{publisher.url}/slash/")
    publisher.publish("/long", client_name="x" * 6000)
    publisher.publish("/secret", token_endpoint_auth_method="client_secret_post")
    publisher.publish("/target", client_id=f"{publisher.url}/moved")
    publisher.pages["/moved"] = 302, {"Location": f"{publisher.url}/target"}, b""
    publisher.pages |= {"/bytes": (200, {}, b"\xff\xff\xff"), "/deep": (200, {}, b"[" * 5000)}
    for path in ("/other", "/slash", "/long", "/secret", "/moved", "/bytes", "/deep", "/absent"):
        assert App(public, publisher.url + path).authorize().status == 400, path
    assert App(public, good).authorize().status == 302
