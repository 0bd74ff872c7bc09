import re
import ssl
import stat

import httpx
import pytest
from helpers import eventually, needs, retigrade, run
from serving import TOKEN, Server, jpeg


@pytest.fixture
def stranger(server):
    with httpx.Client(base_url=server.address, trust_env=False) as client:
        yield client


def test_everything_needs_the_token(server, stranger):
    photo = server.upload("healthy", "T1", "left")
    routes = server.http.get("/openapi.json").json()["paths"]
    pages = ("/", "/capture", "/capture/{id}", "/cases/{id}", "/openapi.json", "/static/case.js")
    for route, methods in (routes | dict.fromkeys(pages, ("get",))).items():
        for method in methods:
            address = re.sub("{.*?}", str(photo["id"]), route)
            for headers in ({}, {"Authorization": "Bearer wrong"}):
                response = stranger.request(method, address, headers=headers)
                assert (response.status_code, "T1" in response.text) == (401, False)


def test_a_signed_in_browser_is_no_use_to_another_site(server, stranger):
    assert stranger.post("/sign-in", data={"token": "wrong"}).status_code == 401
    cookie = stranger.post("/sign-in", data={"token": TOKEN}).headers["set-cookie"]
    assert "HttpOnly" in cookie
    assert "SameSite=strict" in cookie
    assert TOKEN not in cookie
    case = f"/api/cases/{server.upload('healthy', 'T2', 'left')['case_id']}"
    for headers in ({}, {"Origin": "http://127.0.0.1:1"}, {"Origin": "null"}):
        assert stranger.delete(case, headers=headers).status_code == 403
    assert stranger.get(case, headers={"Sec-Fetch-Site": "same-site"}).status_code == 403
    assert stranger.delete(case, headers={"Origin": server.address}).status_code == 204


@pytest.mark.parametrize("host", ["rebound.test", "127.0.0.1.rebound.test:80", "localhost@x.test"])
def test_a_foreign_host_header_is_refused(server, host):
    assert server.http.get("/api/cases", headers={"Host": host}).status_code == 400


def test_a_body_past_the_limit_is_refused_whether_or_not_it_says_its_length(server):
    address, json = "/api/cases/1/review", {"Content-Type": "application/json"}
    assert server.http.post(address, content=b" " * 200_000, headers=json).status_code == 413
    chunks = (b" " * 50_000 for _ in range(4))
    assert server.http.post(address, content=chunks, headers=json).status_code == 413
    assert "100 MB" in server.post(bytes(101_000_000)).json()["detail"]


def test_names_stay_text_and_stay_out_of_paths_and_logs(server):
    markup = "<img src=x onerror=alert(1)>"
    photo = server.upload("healthy", markup, "left", name=f"../../{markup}.jpg")
    for page in (
        "/",
        f"/cases/{photo['case_id']}",
        f"/capture/{photo['id']}",
        f"/?search={markup}",
    ):
        response = server.http.get(page)
        assert ("<img src=x" in response.text, "&lt;img src=x" in response.text) == (False, True)
        assert "script-src 'self'" in response.headers["content-security-policy"]
    assert not list(server.data.parent.rglob("*onerror*"))
    assert "onerror" not in server.log.read_text()


def test_the_store_is_its_owners_alone(server):
    photo = server.upload("healthy", "T3", "left")
    eventually(lambda: server.http.get(photo["picture"]).is_success)
    modes = {stat.S_IMODE(path.stat().st_mode) for path in (server.data, *server.data.rglob("*"))}
    assert modes == {0o600, 0o700}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--host", "0.0.0.0"], "needs TLS"),
        (["--dicom-port", 0], "--allow-ae"),
        (["--pacs", "nowhere"], "TITLE@HOST:PORT"),
        (["--tls-cert", "missing.pem"], "cannot load the TLS"),
    ],
)
def test_an_unsafe_or_unclear_start_is_refused(options, message, tmp_path):
    status, _ = retigrade("serve", "--data", tmp_path / "store", "--port", 0, *options)
    assert message in status


@needs("openssl")
def test_with_tls_and_a_token_of_its_own_making(tmp_path):
    key, certificate = tmp_path / "key.pem", tmp_path / "cert.pem"
    run(
        *("openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=test"),
        *("-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate),
    )
    tls, trust = (
        ("--tls-cert", certificate, "--tls-key", key),
        ssl.create_default_context(cafile=certificate),
    )
    with Server(tmp_path / "store", *tls, token="", verify=trust) as server:
        assert server.post(jpeg()).status_code == 401
        assert "Secure" in server.http.get(server.link).headers["set-cookie"]
        assert server.http.get("/api/cases").json()["total"] == 0
