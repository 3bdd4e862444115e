"""Discovery, registration, consent and tokens, over HTTP."""

import base64
import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import timedelta

import pytest

from dayloom.launch import process_app
from dayloom_config.settings import Settings
from dayloom_errors import StartupError
from dayloom_gateway.oauth import apps
from tests.support.http import call_tool, list_tools, request
from tests.support.oauth import CALLBACK, OWNER, PUBLIC, App, client_rows, public_stack, query_of, refusal
from tests.support.stack import ServedApp

READ_TOKEN, FEED_TOKEN = "read-0123456789abcdef", "feed-0123456789abcdef"
BY_PUBLIC_NAME = {"Host": "dayloom.example"}
INVALID_GRANT = (400, "invalid_grant")


@pytest.fixture(scope="module")
def public(tmp_path_factory):
    folder, start = tmp_path_factory.mktemp("data"), ("tasks", "notes", "gateway")
    with public_stack(folder, start, read_token=READ_TOKEN, feed_token=FEED_TOKEN) as stack:
        yield stack


@pytest.fixture
def app(public):
    wait(public, minutes=1)  # Earlier wrong guesses are forgotten.
    return App.registered(public)


def wait(stack, **time):
    stack.clock.source.now += timedelta(**time)


def names(stack):
    return {row["name"] for row in client_rows(stack)}


@pytest.mark.parametrize(
    ("given", "kept"),
    [
        ("HTTPS://Dayloom.Example:443/", PUBLIC),
        ("https://dayloom.example:8443/mcp", f"{PUBLIC}:8443"),
        ("http://localhost:8700", "http://localhost:8700"),
        ("http://[::1]:8700", "http://[::1]:8700"),
    ],
)
def test_the_public_address_has_one_spelling(given, kept):
    assert Settings.load(public_url=given).public_url == kept


@pytest.mark.parametrize(
    "url",
    ["http://dayloom.example", "http://localhost.example", "dayloom.example", "https://me@dayloom.example"]
    + [PUBLIC + end for end in ("/dayloom", "?a", "#a", ":0", ":70000", '"')],
)
def test_the_public_address_is_https_or_loopback(url):
    with pytest.raises(StartupError, match=r"DAYLOOM_PUBLIC_URL is not valid\. It must be an https:// address"):
        Settings.load(public_url=url)


def test_a_refusal_leads_to_what_claude_and_chatgpt_look_for(public):
    challenge = f'resource_metadata="{PUBLIC}/.well-known/oauth-protected-resource/mcp", scope="dayloom"'
    for url in (public.url, public.url + "/"):
        reply = request(url, {}, token=None, headers=BY_PUBLIC_NAME)
        assert (reply.status, reply.headers["WWW-Authenticate"]) == (401, f"Bearer {challenge}")
    reply = request(public.url, {}, token="dlc_revoked", headers=BY_PUBLIC_NAME)
    assert reply.headers["WWW-Authenticate"] == f'Bearer error="invalid_token", {challenge}'

    well_known = f"{public.address('gateway')}/.well-known"
    for path in ("oauth-protected-resource/mcp", "oauth-protected-resource"):
        resource = request(f"{well_known}/{path}", token="dlc_revoked", headers=BY_PUBLIC_NAME).json
        assert (resource["resource"], resource["authorization_servers"]) == (f"{PUBLIC}/mcp", [PUBLIC])
    server = request(f"{well_known}/oauth-authorization-server", headers=BY_PUBLIC_NAME).json
    assert (server["issuer"], server["token_endpoint"]) == (PUBLIC, f"{PUBLIC}/token")
    assert server["code_challenge_methods_supported"] == ["S256"]
    assert server["client_id_metadata_document_supported"] is True
    assert server["authorization_response_iss_parameter_supported"] is True
    assert {"none", "private_key_jwt"} <= set(server["token_endpoint_auth_methods_supported"])


def test_a_host_on_this_machine_is_told_of_the_loopback_address_and_registers(public):
    local = public.address("gateway")
    server = request(f"{local}/.well-known/oauth-authorization-server").json
    assert (server["issuer"], server["client_id_metadata_document_supported"]) == (local, False)
    proxied = request(f"{local}/.well-known/oauth-authorization-server", headers={"X-Forwarded-For": "192.0.2.1"})
    assert proxied.json["issuer"] == PUBLIC


def test_only_the_gateway_answers_to_the_public_name(public):
    def status(process, host):
        return request(f"{public.address(process)}/healthz", headers={"Host": host}).status

    assert status("gateway", "dayloom.example") == 200
    assert status("gateway", "other.example") == status("tasks", "dayloom.example") == 403


def test_another_origin_may_use_the_routes_for_apps_and_no_others(public, app):
    foreign = {"Origin": "https://app.example"}
    asking = foreign | {"Access-Control-Request-Method": "POST", "Access-Control-Request-Headers": "content-type"}
    assert request(f"{app.gateway}/register", method="OPTIONS", headers=asking).status == 200
    reply = app.redeem(app.code(), headers=foreign)
    assert (reply.status, reply.headers["Access-Control-Allow-Origin"]) == (200, "*")
    assert app.answer(headers=foreign).status == 403
    assert request(public.url, {}, token=reply.json["access_token"], headers=foreign).status == 403
    assert app.answer(headers={"Host": "dayloom.example", "Origin": PUBLIC}).status == 303


def test_a_grant_is_a_client_with_the_limits_that_the_person_chose(public):
    app = App.registered(public, client_name="My Assistant")
    back = app.answer(app.consent_path(scope="admin write")).headers["Location"]
    assert back.startswith(CALLBACK + "?")
    assert (query_of(back)["state"], query_of(back)["iss"]) == ("s &1", PUBLIC)
    assert "my-assistant" not in names(public)

    reply = app.redeem(query_of(back)["code"])
    assert (reply.headers["Cache-Control"], reply.json["scope"]) == ("no-store", "dayloom offline_access")
    (row,) = (each for each in client_rows(public) if each["name"] == "my-assistant")
    assert (row["access"], row["services"]) == ("ask", ["tasks"])
    token = reply.json["access_token"]
    assert all("task" in tool["name"] for tool in list_tools(public.url, token=token))
    assert call_tool(public.url, "create_task", {"title": "Its"}, token=token)["data"]["created_by"] == "my-assistant"
    mine = call_tool(public.url, "create_task", {"title": "Mine"}, token=OWNER)["data"]
    assert call_tool(public.url, "delete_task", {"task_id": mine["id"]}, token=token)["code"] == "approval_required"
    assert request(f"{app.gateway}/admin/gateway/list_clients", {}, token=token).status == 403
    assert not app.is_let_in({"access_token": reply.json["refresh_token"]})

    assert request(f"{app.gateway}/admin/gateway/remove_client", {"name": "my-assistant"}).status == 200
    assert not app.is_let_in(reply.json)
    assert refusal(app.refresh(reply.json)) == INVALID_GRANT


def test_a_name_is_never_one_of_dayloom_or_of_another_client(public):
    made = request(
        f"{public.address('gateway')}/admin/gateway/add_client", {"name": "Cursor", "access": "read"}, token=OWNER
    )
    for given, name in [
        ("cursor", "cursor-2"),
        ("CURSOR", "cursor-3"),
        ("Page", "page-app"),
        ("Meeting prep", "meeting-prep-app"),
        ("sync:home", "sync-home"),
        ("--Café\x1b\x00\n<b>", "cafe-b"),
        ("助手", "app"),
        (None, "app-2"),
        ("x" * 500, "x" * 40),
    ]:
        before = names(public)
        App.registered(public, client_name=given).connect(access="write")
        assert names(public) - before == {name}
    assert call_tool(public.url, "create_task", {"title": "a"}, token=made.json["data"]["token"])["code"] == "forbidden"


def test_nothing_is_granted_without_the_owners_token_and_a_choice(public, app):
    client_token = app.connect(access="write")["access_token"]
    for token in ("", "wrong-é", READ_TOKEN, FEED_TOKEN, client_token):
        reply = app.answer(token=token)
        assert (reply.status, reply.headers["Location"]) == (403, None)
        assert ("That is not the owner" if token else "not signed in") in reply.text
    for choice in ({"access": "all"}, {"access": None}, {"services": []}, {"services": ["gateway"]}):
        assert app.answer(**choice).status == 422
    denied = query_of(app.answer(answer="deny", token=None).headers["Location"])
    assert denied == {"error": "access_denied", "state": "s &1", "iss": PUBLIC}


@pytest.mark.parametrize("address", ["cursor://anysphere.cursor-mcp/oauth/callback", "com.example.app:/back"])
def test_an_app_on_this_device_may_have_a_scheme_of_its_own(public, address):
    app = App.registered(public, address)
    assert "a program on this device" in app.request(app.consent_path()).text
    assert app.answer().headers["Location"].startswith(f"{address}?")
    assert app.is_let_in(app.connect())
    assert app.authorize(redirect_uri=f"{address}2").status == app.authorize(code_challenge=None).status == 400


def test_no_other_addresses_than_those_and_https_and_loopback_are_registered(app):
    bad = ["http://app.example/", "javascript:alert(1)", "app://back", CALLBACK + "#a", "https://me@app.example/"]
    bad += ["x-safari-https://app.example/", "microsoft-edge:https://app.example/", "cursor://back#a"]
    for address in bad:
        assert refusal(app.register(redirect_uris=[address])) == (400, "invalid_redirect_uri")
    assert app.register(redirect_uris=[*bad, CALLBACK]).json["redirect_uris"] == [CALLBACK]
    assert app.register(client_name="x" * 20_000).status == 413


def test_the_redirect_address_must_match_but_for_a_loopback_port(public, app):
    for address in (CALLBACK + "/", CALLBACK + "?a=1", "https://app.example:444/callback", "https://other.example/"):
        reply = app.authorize(redirect_uri=address)
        assert (reply.status, reply.headers["Location"]) == (400, None)
        assert "not registered" in reply.text
    assert app.answer(app.consent_path().replace("app.example", "other.example")).status == 400
    assert app.redeem(app.code(), redirect_uri=CALLBACK + "2").status == 400
    assert app.redeem(app.code(path=app.consent_path(redirect_uri=None)), redirect_uri=None).status == 200
    assert App.registered(public, "https://app.example").connect()

    native = App.registered(public, "http://127.0.0.1:1111/back")
    for address in ("http://127.0.0.1:2222/other", "http://localhost:1111/back"):
        assert native.authorize(redirect_uri=address).status == 400
    native.callback = "http://127.0.0.1:2222/back"
    assert native.is_let_in(native.connect())


@pytest.mark.parametrize(
    ("change", "error"),
    [
        ({"code_challenge": None}, "invalid_request"),
        ({"code_challenge": ""}, "invalid_request"),
        ({"code_challenge_method": "plain"}, "invalid_request"),
        ({"response_type": "token"}, "unsupported_response_type"),
        ({"resource": "https://other.example/mcp"}, "invalid_target"),
    ],
)
def test_a_bad_request_goes_back_unasked_only_to_this_device(public, app, change, error):
    back = query_of(App.registered(public, "http://localhost:1111/back").authorize(**change).headers["Location"])
    assert (back["error"], back["state"], back["iss"]) == (error, "s &1", PUBLIC)
    reply = app.authorize(**change)
    assert (reply.status, reply.headers["Location"]) == (400, None)
    assert f'href="{CALLBACK}?error={error}' in reply.text


def test_odd_requests_are_refused_plainly(app):
    for client_id in ("unknown", "\x00", "<script>", None):
        reply = app.authorize(client_id=client_id)
        assert reply.status == 400
        assert "This app cannot connect" in reply.text and "<script>" not in reply.text
        assert refusal(app.redeem("code", client_id=client_id)) == (401, "invalid_client")
    assert request(f"{app.gateway}/consent").status == 400
    for path in ("/token", "/revoke", "/register", "/authorize", app.consent_path()):
        for kind in ("application/json", "multipart/form-data; boundary=a", "application/x-www-form-urlencoded"):
            assert request(app.gateway + path, b"\xff=\xfe", headers={"Content-Type": kind}).status in (400, 401, 422)


def test_a_code_needs_its_app_verifier_and_audience_and_lasts_five_minutes(public, app):
    code, late = app.code(), app.code()
    assert refusal(app.redeem(code, code_verifier="w" * 50)) == INVALID_GRANT
    assert refusal(App.registered(public).redeem(code)) == INVALID_GRANT
    assert refusal(app.redeem(code, resource="https://other.example/mcp")) == (400, "invalid_target")
    wait(public, seconds=299)
    assert app.redeem(code, resource="HTTPS://DAYLOOM.example/").status == 200
    wait(public, seconds=1)
    assert refusal(app.redeem(late)) == INVALID_GRANT


def test_a_replayed_code_revokes_the_grant(app):
    tokens = app.redeem(code := app.code()).json
    assert refusal(app.redeem(code, code_verifier="w" * 50)) == INVALID_GRANT
    assert app.is_let_in(tokens)  # Merely seeing a code in an address gives no power.
    assert refusal(app.redeem(code)) == INVALID_GRANT
    assert not app.is_let_in(tokens)


def test_the_processes_of_one_host_may_each_use_a_refresh_token_and_all_get_the_newest(public, app):
    """openai/codex issue 46028, and anthropics/claude-code issue 85236."""
    first = app.connect()
    assert refusal(App.registered(public).refresh(first)) == INVALID_GRANT
    held = [app.refresh(first, scope="dayloom openid").json for _ in range(3)]
    assert len({each["refresh_token"] for each in held}) == 1
    wait(public, minutes=59)
    newest, late = app.refresh(held[0]).json, app.refresh(first).json
    assert late["refresh_token"] == newest["refresh_token"] != held[0]["refresh_token"]
    assert all(map(app.is_let_in, [*held, newest, late]))
    wait(public, days=40)
    assert app.is_let_in(app.refresh(late).json)


def test_a_thief_is_shut_out_once_the_host_comes_with_a_token_that_was_used_an_hour_before(public, app):
    hosts = app.connect()
    thiefs = app.refresh(hosts).json
    hosts = app.refresh(hosts).json
    thiefs = app.refresh(thiefs).json
    wait(public, minutes=30)
    thiefs = app.refresh(thiefs).json
    wait(public, minutes=30)
    assert refusal(app.refresh(hosts)) == INVALID_GRANT
    assert (app.is_let_in(thiefs), refusal(app.refresh(thiefs))) == (False, INVALID_GRANT)


def test_with_no_public_address_a_used_refresh_token_works_for_a_day(tmp_path):
    with public_stack(tmp_path, public_url=None) as local:
        app = App.registered(local)
        first = app.connect()
        for hours in (23, 1):
            assert app.is_let_in(app.refresh(first).json)
            wait(local, hours=hours)
        assert refusal(app.refresh(first)) == INVALID_GRANT


def ticked(app):
    """The choice of client that the consent page has ticked, for a browser that is not signed in."""
    return re.findall(r'name="client" value="([^"]+)" checked', app.request(app.consent_path()).text)


def test_the_consent_page_tells_a_stranger_nothing_of_the_clients(public):
    def pages():
        return [re.sub("nonce=.*", "", each.text) for each in (spy.request(spy.consent_path()), spy.answer(token="no"))]

    spy = App.registered(public, client_name="Diary Reader")
    before = pages()
    App.registered(public, client_name="Diary Reader").connect()
    assert pages() == before


def test_an_app_that_signs_in_again_keeps_its_client_and_a_namesake_gets_none_of_it(public):
    def sees_what_waits(tokens):
        return "waiting" in call_tool(public.url, "get_task", task, token=tokens["access_token"])["data"]

    app = App.registered(public, "http://127.0.0.1:1111/back", client_name="Host")
    assert ticked(app) == ["+"]
    first = app.connect()
    task = {"task_id": call_tool(public.url, "create_task", {"title": "Mine"})["data"]["id"]}
    call_tool(public.url, "delete_task", task, token=first["access_token"])
    app.send("/revoke", token=first["refresh_token"])
    assert ticked(app) == ["*"]
    second = app.connect()
    assert sees_what_waits(second) and "host-2" not in names(public)

    stranger = App.registered(public, client_name="Host")
    assert stranger.answer(client="host").status == 422
    assert not sees_what_waits(stranger.connect(client="*"))

    # Most hosts register anew for each sign-in. Any program on this device could too, so the person must choose.
    again = App.registered(public, "http://localhost:2222/back", client_name="Host")
    assert ticked(again) == ["+"]
    third = App.registered(public, "http://localhost:3333/back", client_name="Host").connect(client="*")
    assert sees_what_waits(third) and not app.is_let_in(second)
    second = app.connect(client="host")
    assert not sees_what_waits(again.connect()) and app.is_let_in(second)
    code = again.code(client="host", services=["tasks", "notes"])
    assert app.is_let_in(second)
    assert sees_what_waits(again.redeem(code).json)
    assert (app.is_let_in(second), refusal(app.refresh(second))) == (False, INVALID_GRANT)
    (row,) = (each for each in client_rows(public) if each["name"] == "host")
    assert (row["waiting"], row["services"]) == (1, ["tasks", "notes"])

    code = again.code(client="host")
    for route, more in (("remove_client", {}), ("add_client", {"access": "read"})):
        assert request(f"{app.gateway}/admin/gateway/{route}", {"name": "host", **more}).status == 200
    assert again.is_let_in(again.redeem(code).json)
    assert [each["access"] for each in client_rows(public) if each["name"] == "host"] == ["read"]


def test_an_access_token_lasts_an_hour_and_an_unused_grant_90_days(public, app):
    idle = App.registered(public, client_name="Idle")
    tokens = idle.connect()
    wait(public, seconds=tokens["expires_in"])
    assert tokens["expires_in"] == 3600 and not idle.is_let_in(tokens)
    for _ in range(2):
        wait(public, days=89)
        tokens = idle.refresh(tokens).json
    assert idle.is_let_in(tokens)
    wait(public, days=90)
    assert refusal(idle.refresh(tokens)) == INVALID_GRANT
    app.connect()
    assert "idle" in names(public)
    wait(public, days=30)
    app.connect()
    assert "idle" not in names(public)


@pytest.mark.parametrize("kind", ["access_token", "refresh_token"])
def test_an_app_revokes_its_own_grant_and_no_other(public, app, kind):
    tokens, other = app.connect(), app.connect(client="+")
    assert App.registered(public).send("/revoke", token=tokens[kind]).status == 200
    assert app.is_let_in(tokens)
    assert app.send("/revoke", token=tokens[kind]).status == 200
    assert not app.is_let_in(tokens) and app.is_let_in(other)
    assert refusal(app.refresh(tokens)) == INVALID_GRANT


def test_an_app_with_a_secret_must_send_it_and_no_secret_is_stored(public):
    app = App.registered(public, token_endpoint_auth_method="client_secret_post")
    code = app.code()
    assert refusal(app.redeem(code, client_secret="wrong")) == (401, "invalid_client")
    tokens = app.redeem(code).json
    stored = b"".join(path.read_bytes() for path in public.settings.data_dir.glob("gateway.db*"))
    assert app.client_id.encode() in stored
    secrets = [OWNER, code, app.registration["client_secret"], tokens["access_token"]]
    assert [each for each in (*secrets, *tokens["refresh_token"].split(".")) if each.encode() in stored] == []

    app = App.registered(public, token_endpoint_auth_method="client_secret_basic")
    basic = base64.b64encode(f"{app.client_id}:{app.registration['client_secret']}".encode()).decode()
    app.credentials = dict
    assert app.redeem(app.code(), client_id=None, headers={"Authorization": f"Basic {basic}"}).status == 200


def test_a_flood_of_registrations_pushes_out_no_granted_app(public, app, monkeypatch):
    monkeypatch.setattr(apps, "MOST_REGISTRATIONS", 5)
    tokens = app.connect()
    flood = [App.registered(public) for _ in range(8)]
    assert [each.authorize().status for each in flood] == [400] * 3 + [302] * 5
    assert app.is_let_in(app.refresh(tokens).json) and app.connect()


def test_wrong_guesses_on_the_page_are_slowed_for_that_address(public, app):
    path = app.consent_path()

    def guess(token, address):
        return app.answer(path, {"X-Forwarded-For": address}, token=token).status

    with ThreadPoolExecutor(5) as threads:
        statuses = threads.map(lambda n: guess("wrong", f"192.0.2.{n}, 2001:db8::{n}"), range(15))
    assert sorted(statuses) == [403] * 10 + [429] * 5
    assert [guess(OWNER, "2001:db8::99"), guess(OWNER, "192.0.2.1")] == [429, 303]
    wait(public, minutes=1)
    assert guess(OWNER, "2001:db8::99") == 303


def test_guesses_from_many_addresses_are_slowed_but_lock_out_no_client_and_no_local_caller(public, app):
    def status(token, headers=None, path="/api/tools/list_tasks"):
        return request(app.gateway + path, method="GET" if "?" in path else "POST", token=token, headers=headers).status

    client_token, outside = app.connect()["access_token"], {"X-Forwarded-For": "198.51.100.1"}
    assert [status(OWNER, outside), status(READ_TOKEN, outside)] == [200, 200]
    assert {status("wrong", {"X-Forwarded-For": f"192.0.2.{n % 200}"}) for n in range(299)} == {401}
    assert status(None, outside, "/calendar.ics?token=wrong") == 401
    assert status(OWNER, outside) == status(OWNER, {"Host": "dayloom.example"}) == 429
    assert status(None, outside, f"/calendar.ics?token={FEED_TOKEN}") == 429
    assert [status(client_token, outside), status(OWNER), status(None, outside)] == [200, 200, 401]
    wait(public, minutes=1)


def test_a_grant_outlives_a_restart_and_holds_across_gateways_of_one_address(tmp_path, empty_database):
    @contextmanager
    def gateway(**changes):
        served = ServedApp(process_app("gateway", stack.settings.model_copy(update=changes), stack.clock, print))
        try:
            yield served
        finally:
            served.stop()

    with public_stack(tmp_path, ["gateway"], gateway_database_url=empty_database()) as stack:
        app = App.registered(stack)
        path = app.consent_path()
        assert app.authorize(client_id="\x00").status == 400
        stack.stop("gateway")
        stack.start("gateway")
        with gateway() as second, gateway(public_url="https://moved.example") as moved:
            twin, elsewhere = App(stack, app.client_id), App(stack, app.client_id)
            twin.gateway, elsewhere.gateway, elsewhere.url = second.url, moved.url, "https://moved.example"
            tokens = twin.redeem(app.code(path=path)).json
            assert app.is_let_in(tokens) and not elsewhere.is_let_in(tokens)
            assert refusal(elsewhere.refresh(tokens)) == INVALID_GRANT

            with ThreadPoolExecutor(4) as threads:
                replies = list(threads.map(lambda each: each.refresh(tokens), [app, twin] * 2))
            assert [app.is_let_in(reply.json) for reply in replies] == [True] * 4
            twin.send("/revoke", token=tokens["refresh_token"])
            assert not app.is_let_in(tokens)
