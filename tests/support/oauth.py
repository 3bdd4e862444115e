"""An app's side of OAuth, one plain request at a time."""

import base64
import hashlib
from contextlib import contextmanager
from urllib.parse import parse_qsl, urlencode, urlsplit

from dayloom_contract.operations import ListClients
from tests.support.http import TOKEN, request, rpc
from tests.support.stack import running_stack

OWNER = TOKEN
PUBLIC = "https://dayloom.example"
CALLBACK = "https://app.example/callback"
VERIFIER = "v" * 50
CHALLENGE = base64.urlsafe_b64encode(hashlib.sha256(VERIFIER.encode()).digest()).decode().rstrip("=")


@contextmanager
def public_stack(folder, start=("tasks", "gateway"), **settings):
    with running_stack(folder, start=start, **{"public_url": PUBLIC, **settings}) as stack:
        yield stack


def client_rows(stack):
    return stack.client.run(ListClients())


def query_of(url):
    return dict(parse_qsl(urlsplit(url).query))


def encoded(fields):
    return urlencode({name: value for name, value in fields.items() if value is not None}, doseq=True)


class App:
    """It sends to `gateway` what a proxy would pass on from the public address. No redirect is followed."""

    def __init__(self, stack, client_id=None, callback=CALLBACK):
        self.gateway = stack.address("gateway")
        self.url = (hasattr(stack, "settings") and stack.settings.public_url) or self.gateway
        self.client_id = client_id
        self.callback = callback
        self.credentials = dict

    @classmethod
    def registered(cls, stack, callback=CALLBACK, **metadata):
        app = cls(stack, callback=callback)
        reply = app.register(**metadata)
        assert reply.status == 201, reply.text
        app.registration, app.client_id = reply.json, reply.json["client_id"]
        app.credentials = lambda: {"client_secret": reply.json.get("client_secret")}
        return app

    def request(self, path, body=None, headers=None):
        return request(
            self.gateway + path, body, token=None, headers={"Host": urlsplit(self.url).netloc, **(headers or {})}
        )

    def register(self, **metadata):
        usual = {"client_name": "Test App", "redirect_uris": [self.callback], "token_endpoint_auth_method": "none"}
        return self.request("/register", usual | metadata)

    def post(self, path, fields, headers=None):
        form = {"Content-Type": "application/x-www-form-urlencoded"}
        return self.request(path, encoded(fields).encode(), form | (headers or {}))

    def authorize_path(self, **changes):
        usual = {"client_id": self.client_id, "redirect_uri": self.callback, "response_type": "code", "state": "s &1"}
        usual |= {"code_challenge": CHALLENGE, "code_challenge_method": "S256", "resource": f"{self.url}/mcp"}
        return f"/authorize?{encoded(usual | changes)}"

    def authorize(self, **changes):
        return self.request(self.authorize_path(**changes))

    def consent_path(self, **changes):
        reply = self.authorize(**changes)
        assert reply.status == 302, reply.text
        return "/consent?" + urlsplit(reply.headers["Location"]).query

    def answer(self, path=None, headers=None, **changes):
        usual = {"answer": "allow", "token": OWNER, "access": "ask", "services": ["tasks"]}
        return self.post(path or self.consent_path(), usual | changes, headers)

    def code(self, **choices):
        return query_of(self.answer(**choices).headers["Location"])["code"]

    def send(self, path, headers=None, **fields):
        return self.post(path, {"client_id": self.client_id, **self.credentials(), **fields}, headers)

    def redeem(self, code, **changes):
        usual = {"code_verifier": VERIFIER, "redirect_uri": self.callback, "resource": f"{self.url}/mcp"}
        return self.send("/token", grant_type="authorization_code", code=code, **usual | changes)

    def connect(self, **choices):
        reply = self.redeem(self.code(**choices))
        assert reply.status == 200, reply.text
        return reply.json

    def refresh(self, tokens, **changes):
        return self.send("/token", grant_type="refresh_token", refresh_token=tokens["refresh_token"], **changes)

    def is_let_in(self, tokens):
        return {200: True, 401: False}[rpc(f"{self.gateway}/mcp", "prompts/list", token=tokens["access_token"]).status]


def refusal(reply):
    return reply.status, reply.json["error"]
