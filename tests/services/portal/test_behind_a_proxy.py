"""Signing in through a real Caddy that ends HTTPS, with the configuration that the manual gives."""

import os
import re
import ssl
import subprocess
import sys
from pathlib import Path

import httpx
import pytest
from playwright.sync_api import expect

from hearthwatch.actions import passwords
from hearthwatch.services.portal.request_context import SESSION_COOKIE
from hearthwatch.services.runtime.ports import free_port
from hearthwatch.store.people import accounts

from .people import PASSWORD

pytestmark = pytest.mark.caregivers

MANUAL = Path(__file__).parents[3] / "docs"
# Caddy's own certificates, on loopback alone, and nothing installed on this machine.
LOCAL = """admin off
local_certs
skip_install_trust
auto_https disable_redirects
default_bind 127.0.0.1
"""


@pytest.fixture(scope="module")
def proxy(installation, caddy, tmp_path_factory, eventually):
    """Its address, and what trusts its certificate."""
    folder, url = tmp_path_factory.mktemp("proxy"), f"https://localhost:{free_port()}"
    pages = "".join(page.read_text() for page in MANUAL.rglob("*.md"))
    caddyfile = re.search(r"```\n({\n[^`]*reverse_proxy[^`]*)```", pages)[1]
    caddyfile = caddyfile.replace("{\n", "{\n" + LOCAL, 1).replace("care.example.org", url)
    (folder / "Caddyfile").write_text(
        caddyfile.replace("127.0.0.1:8080", installation.url.removeprefix("http://"))
    )
    folders = dict.fromkeys(("XDG_DATA_HOME", "XDG_CONFIG_HOME"), str(folder))
    with subprocess.Popen([caddy, "run"], cwd=folder, env=os.environ | folders) as process:
        try:
            eventually(lambda: list(folder.glob("caddy/certificates/local/localhost/*.crt")))
            yield url, ssl.create_default_context(cafile=folder / "caddy/pki/authorities/local/root.crt")
        finally:
            process.terminate()


def test_a_phone_signs_in_gets_a_secure_cookie_and_answers_an_alert(site, team, proxy, browser):
    url, alert = proxy[0], team.path("/alerts/{alert_id}")
    phone = {"viewport": {"width": 360, "height": 740}, "ignore_https_errors": True}
    with browser.new_context(base_url=url, **phone) as context:
        page = context.new_page()
        page.goto(alert)
        page.get_by_label("E-mail address").fill(accounts.get_account(site.db, team.ids["account_id"]).email)
        page.get_by_label("Password").fill(PASSWORD)
        page.get_by_role("button", name="Sign in").click()
        page.get_by_role("button", name="Acknowledge").click()
        expect(page.get_by_role("status")).to_contain_text("Acknowledged")
        assert page.url == url + alert
        [cookie] = [cookie for cookie in context.cookies() if cookie["name"] == SESSION_COOKIE]
        assert (cookie["secure"], cookie["httpOnly"], cookie["sameSite"]) == (True, True, "Lax")


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has all of 127.0.0.0/8 on loopback")
def test_failures_count_against_the_visitors_address_and_not_the_proxys(proxy, monkeypatch):
    monkeypatch.setattr(passwords, "ATTEMPTS_AN_ADDRESS", 2)
    url, trust = proxy

    def mistype(address, number, **headers):
        with httpx.Client(transport=httpx.HTTPTransport(verify=trust, local_address=address)) as visitor:
            form = {"email": f"nobody{number}@care.test", "password": "mistyped"}
            return visitor.post(url + "/sign-in", data=form, headers=headers).status_code

    assert [mistype("127.0.0.2", number) for number in range(3)] == [400, 400, 429]
    assert mistype("127.0.0.3", 3) == 400
    assert mistype("127.0.0.3", 4, Origin="https://elsewhere.test") == 403
