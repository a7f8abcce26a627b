"""Who gets in, by which ways: tokens, other sites' pages, TLS and a reverse proxy."""

import base64
import hashlib
import json
import random
import ssl
import urllib.request

import pytest

from support.environments import ARCH, OLDEST_PIP, PYTHON, Environment
from support.proxy import free_port, make_certificate, reverse_proxy
from support.public_index import PublicIndex
from support.scheduler import FakeScheduler
from support.wheels import make_wheel

FLAVOUR = "2.6.0+cu124"
CHANNEL = f"/whl/torch-{FLAVOUR}/"
MATRIX = f"axes: {{torch: [2.6.0], python: [{PYTHON}]}}\non_demand: true\npackages: [{{name: kernels}}]\n"
WISH = {"package": "kernels", "version": "3.0", "flavour": FLAVOUR, "python": PYTHON, "arch": ARCH}


def guess(version):
    name = f"kernels-{version}+cu12torch2.6cxx11abiFALSE-{PYTHON}-{PYTHON}-linux_{ARCH}.whl"
    return f"/o/r/releases/download/v0/{name}?flavour={FLAVOUR}"


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


def basic(pair):
    return {"Authorization": "Basic " + base64.b64encode(pair.encode()).decode()}


def ask(server, headers):
    headers = {"Content-Type": "application/json", **headers}
    return server.get("/api/v1/requests", headers, data=json.dumps(WISH).encode()).status


def queued(wheelyard):
    return [cell["version"] for cell in wheelyard.json("status")["cells"] if cell["work_state"] == "queued"]


@pytest.fixture
def tokens(wheelyard):
    """By scope, for a yard that has kernels 2.0."""
    wheelyard.write_matrix(MATRIX)
    files = {"kernels.py": "", "padding": random.Random(1).randbytes(3_000_000)}
    wheel = make_wheel(wheelyard.folder / "in", "kernels", "2.0", PYTHON, f"linux_{ARCH}", files)
    wheelyard.run("import", "--no-verify", "--torch", FLAVOUR, wheel)
    scopes = ["read", "request", "admin"]
    return {scope: wheelyard.json("token", "create", scope, "--scope", scope)["token"] for scope in scopes}


@pytest.fixture
def private(wheelyard, tokens):
    return wheelyard.serve("--no-build", "--private", "--hold", "0")


@pytest.fixture
def make_env(tmp_path, tmp_path_factory):
    with PublicIndex() as index:
        yield lambda **options: Environment(
            tmp_path / "user", tmp_path_factory.getbasetemp(), index, **options
        )
        assert index.refused == []


def test_a_private_yard_without_a_token_starts_and_says_how_to_make_one(wheelyard):
    server = wheelyard.serve("--no-build", "--private")
    assert "wheelyard token create NAME" in server.output.read_text()
    assert "wheelyard token create NAME" in server.get("/client/").read().decode()
    token = wheelyard.json("token", "create", "first")["token"]
    assert server.get("/client/", bearer(token)).status == 200


def test_a_private_yard_asks_everywhere_but_at_healthz(private, tokens):
    file = "/" + private.get(guess("2.0"), bearer(tokens["read"])).headers["Location"].lstrip("./")
    paths = [
        "/badge/kernels.svg",
        CHANNEL,
        CHANNEL + "simple/kernels/",
        file,
        file + ".metadata",
        "/client/",
        "/metrics",
    ]
    for path in [*paths, "/api/v1/yard", "/api/v1/openapi.json", guess("2.0"), "/nothing"]:
        assert private.get(path, bearer(tokens["read"])).status in (200, 302, 404), path
        for headers in {}, bearer("wy_0"), basic("a:b"), {"Authorization": "Basic !"}:
            assert private.get(path, headers).status == 401, path
    assert private.get(CHANNEL).headers["WWW-Authenticate"].startswith("Basic")
    assert private.get("/healthz").status == 200
    assert private.get(file, bearer(tokens["read"])).headers["Cache-Control"].startswith("private")


def test_a_token_works_in_each_form_until_it_is_revoked(wheelyard, private, tokens):
    token = tokens["read"]
    forms = [bearer(token), basic(f"__token__:{token}"), basic(f":{token}"), basic(f"{token}:")] * 2
    assert {private.get(CHANNEL, form).status for form in forms} == {200}
    wheelyard.run("token", "revoke", "read")
    assert {private.get(CHANNEL, form).status for form in forms} == {401}


def test_a_build_takes_the_scope_to_request(wheelyard, private, tokens):
    with FakeScheduler(wheelyard.folder / "yard"):
        assert (ask(private, {}), ask(private, bearer(tokens["read"]))) == (401, 403)
        assert "may not request" in private.get(guess("4.0"), bearer(tokens["read"])).read().decode()
        assert queued(wheelyard) == []
        assert ask(private, bearer(tokens["admin"])) == 200
        private.get(guess("4.0"), bearer(tokens["request"]))
        assert queued(wheelyard) == ["3.0", "4.0"]


def test_what_browsers_send_for_another_site_changes_nothing(wheelyard, tokens):
    server = wheelyard.serve("--no-build", "--hold", "0", "--url", "http://Yard.example.org:80/")
    with FakeScheduler(wheelyard.folder / "yard"):
        for headers in {"Origin": "http://example.com"}, {"Origin": "null"}, {"Sec-Fetch-Site": "same-site"}:
            assert ask(server, headers) == 403
        assert "only looks" in server.get(guess("4.0"), {"User-Agent": "Mozilla/5.0"}).read().decode()
        rebound = {"Host": "example.com", "Origin": "http://example.com", "Sec-Fetch-Site": "same-origin"}
        assert ask(server, rebound) == 421
        assert queued(wheelyard) == []
        for headers in {"Origin": server.url}, {"Origin": "http://yard.example.org"}, {}:
            assert ask(server, headers) == 200
    for host in (
        "yard.example.org",
        "localhost:1",
        "[::1]:1",
        "10.0.0.1",
        "buildbox",
        "yard.ns.svc.cluster.local",
    ):
        assert server.get(CHANNEL, {"Host": host}).status == 200, host
    for host in "example.com", "127.0.0.1.example.com", "localhost.example.com":
        assert "--url" in server.get(CHANNEL, {"Host": host}).read().decode()


@pytest.mark.parametrize("installer", ["pip", "uv"])
def test_installers_bring_a_token_in_the_address_or_from_netrc(private, tokens, make_env, installer):
    env = make_env(client=False)
    env.variables.update(no_proxy="127.0.0.1", PIP_NO_INPUT="1")
    program, index = (["pip"], "--index-url") if installer == "pip" else (["uv", "pip"], "--index")

    def install(url, folder, status=0):
        options = ["--no-cache-dir", "--no-deps", "--only-binary", "kernels", "--target", folder]
        env.run(*program, "install", *options, index, f"{url}{CHANNEL}simple/", "kernels", status=status)
        assert (env.folder / folder / "kernels.py").exists() == (status == 0)

    install(private.url, "without", status=1)
    install(private.url.replace("//", f"//token:{tokens['read']}@"), "address")
    (env.folder / ".netrc").write_text(f"machine 127.0.0.1 login token password {tokens['read']}\n")
    install(private.url, "netrc")


@pytest.mark.parametrize("form", ["address", "variable", "netrc"])
def test_the_client_brings_a_token_to_pip_to_uv_and_to_a_guess(private, tokens, make_env, form):
    env, token, url = (
        make_env(**({"pip": OLDEST_PIP} if form == "variable" else {})),
        tokens["read"],
        private.url,
    )
    assert "needs a token" in env.client("use", url, status=1)
    if form == "address":
        url = url.replace("//", f"//me:{token}@")
    elif form == "variable":
        env.variables["WHEELYARD_TOKEN"] = token + "\n"
    else:
        (env.folder / ".netrc").write_text(f"machine 127.0.0.1\r\n  login me\r\n  password {token}\r\n")
    said = env.client("use", url)
    pip = ["pip", "install", "--no-deps", "kernels"]
    for command in (
        pip,
        ["python", "-m", "wheelyard", "install", "--installer", "uv", "kernels==2.0"],
        [*pip, "--no-build-isolation", "--no-binary", "kernels"],
    ):
        said += env.run(*command)
        assert (env.site / "padding").exists()
        env.run("uv", "pip", "uninstall", "kernels")
    assert "setup.py kernels" in env.journal()
    assert token not in said + (env.site / "wheelyard.json").read_text()
    if form == "address":
        assert (env.site / "wheelyard.login").stat().st_mode & 0o077 == 0
        assert "scope request" in env.pip("install", "kernels==1.0", status=1)
        env.client("use", "--off")
        assert not (env.site / "wheelyard.login").exists()


def fetch(url, authority, headers, data=None):
    """Follows redirects."""
    handler = urllib.request.HTTPSHandler(context=ssl.create_default_context(cafile=authority))
    opener = urllib.request.build_opener(handler, urllib.request.ProxyHandler({}))
    return opener.open(urllib.request.Request(url, data, headers))


def install_over_tls(env, url, authority, token):
    env.variables.update(SSL_CERT_FILE=str(authority), PIP_CERT=str(authority), WHEELYARD_TOKEN=token)
    env.client("use", url)
    for installer in "pip", "uv":
        env.client("install", "--installer", installer, "kernels")
        assert env.version("kernels") == "2.0"
        env.run("uv", "pip", "uninstall", "kernels")
    wheel = fetch(url + guess("2.0"), authority, bearer(token))
    assert wheel.url.startswith(f"{url}/files/{hashlib.sha256(wheel.read()).hexdigest()}/")
    lines = fetch(
        f"{url}/api/v1/install?cell=kernels/2.0/2.11.0%2Bcu130/cp312/x86_64", authority, bearer(token)
    )
    assert f" {url}/client/ " in json.load(lines)["client"]


def test_tls_with_a_given_certificate(wheelyard, tokens, make_env, tmp_path):
    authority, certificate, key = make_certificate(tmp_path / "tls")
    server = wheelyard.serve("--no-build", "--private", "--tls-cert", certificate, "--tls-key", key)
    install_over_tls(make_env(), server.url, authority, tokens["read"])
    server.url = server.url.replace("https", "http")
    assert "use https://" in server.get("/healthz").read().decode()


def test_a_wrong_certificate_or_address_is_named(wheelyard, tmp_path):
    authority, certificate, key = make_certificate(tmp_path / "tls")
    for arguments, cause in (
        (["--tls-cert", "absent.pem"], "absent.pem as the certificate: No such file"),
        (["--tls-cert", key, "--tls-key", certificate], "yard.key as the certificate"),
        (["--tls-cert", authority, "--tls-key", key], "yard.key as the certificate's key"),
        (["--tls-key", key], "needs a certificate"),
        (["--url", "yard.example.org"], "not a yard's address"),
    ):
        assert cause in wheelyard.run("serve", "--no-build", *arguments, status=2).stderr
    assert not (wheelyard.folder / "yard").exists()


@pytest.mark.parametrize("slash", ["/", ""], ids=["prefix taken off", "prefix left on"])
def test_behind_nginx_under_a_prefix(wheelyard, tokens, make_env, tmp_path, slash):
    authority, certificate, key = make_certificate(tmp_path / "tls")
    port = free_port()
    url = f"https://127.0.0.1:{port}/yard"
    server = wheelyard.serve("--no-build", "--private", "--url", url)
    headers = bearer(tokens["request"])
    with reverse_proxy(port, server.url + slash, certificate, key), FakeScheduler(wheelyard.folder / "yard"):
        install_over_tls(make_env(), url, authority, tokens["read"])
        for path in "/client", CHANNEL + "simple", CHANNEL + "simple/kernels":
            assert fetch(url + path, authority, headers).url == f"{url}{path}/"
        headers.update({"Origin": f"https://127.0.0.1:{port}", "Content-Type": "application/json"})
        fetch(url + "/api/v1/requests", authority, headers, json.dumps(WISH).encode())
        assert queued(wheelyard) == ["3.0"]
