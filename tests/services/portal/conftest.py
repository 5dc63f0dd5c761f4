"""A real portal on a real database, and people who use it by HTTP or in Chromium."""

import threading
from contextlib import ExitStack, contextmanager

import pytest
import uvicorn
from playwright.sync_api import expect, sync_playwright

from hearthwatch.services.portal.app import create_app
from hearthwatch.settings import Settings
from hearthwatch.store.connection import connect

from .people import Installation, MovableClock

# Chromium's own calls home are of no use here.
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic", "--disable-sync"]


@pytest.fixture(scope="session")
def serving(eventually):
    """`with serving(app) as url`."""

    @contextmanager
    def serving(app):
        server = uvicorn.Server(uvicorn.Config(app, port=0, log_config=None, access_log=False))
        thread = threading.Thread(target=server.run)
        thread.start()
        try:
            eventually(lambda: server.started)
            yield f"http://127.0.0.1:{server.servers[0].sockets[0].getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join()

    return serving


@pytest.fixture(scope="module")
def installation(new_database, serving):
    """Shared by a module's tests, each of which makes a team of its own."""
    clock = MovableClock()
    with ExitStack() as stack:
        settings = Settings(database_url=stack.enter_context(new_database()), public_url="https://care.test")
        url = stack.enter_context(serving(create_app(settings, clock)))
        yield Installation(url, stack.enter_context(connect(settings.database_url)), settings, clock, stack)


@pytest.fixture
def site(installation):
    yield installation
    installation.clock.ahead = 0


@pytest.fixture
def team(site):
    return site.add_team()


@pytest.fixture(scope="module")
def browser(chromium):
    expect.set_options(timeout=120_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.fixture
def phone(open_on_phone, team):
    """A page at a phone's width, on which the team's administrator is signed in."""
    return open_on_phone(team.administrator, "about:blank")


@pytest.fixture
def open_on_phone(browser, site):
    """`open_on_phone(client, path)` is a page in that session. It must end no wider than the screen."""
    with browser.new_context(base_url=site.url, viewport={"width": 360, "height": 740}) as context:
        page = context.new_page()

        def open_on_phone(client, path):
            context.add_cookies([{"name": n, "value": v, "url": site.url} for n, v in client.cookies.items()])
            page.goto(path)
            return page

        yield open_on_phone
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
