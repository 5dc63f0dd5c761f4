"""How a page keeps itself fresh, in Chromium on a clock that the test moves."""

import pytest
from playwright.sync_api import expect

from hearthwatch.alerts.lifecycle import acknowledge

pytestmark = pytest.mark.caregivers


@pytest.fixture
def page(browser, site, team):
    with browser.new_context(base_url=site.url, viewport={"width": 320, "height": 640}) as context:
        context.add_cookies(
            [{"name": n, "value": v, "url": site.url} for n, v in team.caregiver.cookies.items()]
        )
        context.clock.install()
        yield context.new_page()


def wait_for(page, eventually, condition):
    """Let the page's timers fire until it holds."""
    eventually(lambda: condition() or page.clock.run_for(1000))


def test_news_appears_by_itself_and_a_note_being_typed_survives(site, team, page, eventually):
    page.goto(team.path("/alerts/{alert_id}"))
    page.get_by_label("Note").fill("Half a sent")
    acknowledge(site.db, team.ids["alert_id"], "Sam", site.clock())
    wait_for(page, eventually, page.get_by_text("has been on it").is_visible)
    expect(page.get_by_label("Note")).to_have_value("Half a sent")
    expect(page.get_by_label("Note")).to_be_focused()


def test_a_page_that_cannot_refresh_says_so_until_it_can(page, eventually):
    page.goto("/")
    warning = page.locator("#stale")
    page.context.set_offline(True)
    wait_for(page, eventually, warning.filter(has_text="can’t refresh").is_visible)
    expect(warning).to_contain_text("may no longer be true")
    page.context.set_offline(False)
    wait_for(page, eventually, warning.is_hidden)


def test_a_page_whose_session_was_revoked_says_so(team, page, eventually):
    page.goto("/")
    team.administrator.submit(team.path("/team/{account_id}/revoke"))
    wait_for(page, eventually, page.locator("#stale", has_text="signed out").is_visible)
    expect(page.locator("#stale")).to_contain_text("can’t refresh")


def test_without_javascript_forms_work_and_the_page_says_that_it_is_not_refreshed(browser, site, team):
    with browser.new_context(base_url=site.url, java_script_enabled=False) as context:
        context.add_cookies(
            [{"name": n, "value": v, "url": site.url} for n, v in team.caregiver.cookies.items()]
        )
        page = context.new_page()
        page.goto(team.path("/alerts/{alert_id}"))
        assert page.locator("noscript p").is_visible()
        page.get_by_role("button", name="Acknowledge").click()
        expect(page.locator("main")).to_contain_text("has been on it")


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_text_has_enough_contrast_on_every_ground(page, scheme):
    page.emulate_media(color_scheme=scheme)
    page.goto("/")

    def luminance(name):
        colour = page.evaluate("name => getComputedStyle(document.body).getPropertyValue(name)", f"--{name}")
        digits = colour[1:] if len(colour) == 7 else "".join(digit * 2 for digit in colour[1:])
        linear = [((value / 255 + 0.055) / 1.055) ** 2.4 for value in bytes.fromhex(digits)]
        return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2]

    def contrast(*names):
        darker, lighter = sorted(map(luminance, names))
        return (lighter + 0.05) / (darker + 0.05)

    grounds = ("ground", "card", "well", "brand-soft", "danger-soft", "warn-soft", "good-soft")
    inks = ("ink", "quiet", "brand", "danger", "warn", "good")
    assert [(ink, ground) for ink in inks for ground in grounds if contrast(ink, ground) < 4.5] == []
    assert contrast("on-brand", "brand") >= 4.5
    assert min(contrast(shape, ground) for shape in ("edge", "bar") for ground in ("card", "well")) >= 3
