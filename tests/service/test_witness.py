"""The witness page in headless Chromium."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.service.conftest import TOKEN
from tests.service.drivers import ok, send, to_deadlock, to_selah, to_validation

expect = pytest.importorskip("playwright.sync_api").expect
expect.set_options(timeout=30_000)

MARKUP = """</textarea></script>'"><img src=x onerror=alert(1)><b id=planted>{{ 7*7 }} &amp;"""


@pytest.fixture
def page(browser, client):
    """The test fails if the page breaks its own policy, or asks another host for anything."""
    noise, address = [], str(client.base_url.join("/witness"))
    with browser.new_context() as context:
        page = context.new_page()
        page.on("pageerror", noise.append)
        page.on("console", lambda m: "Content Security Policy" in m.text and noise.append(m.text))
        page.on("request", lambda request: request.url == address or noise.append(request.url))
        page.goto(address)
        yield page
    assert noise == []


def sign_in(page, token=TOKEN):
    page.get_by_label("Token").fill(token)
    page.get_by_role("button", name="Sign in").click()


def card(page, name):
    return page.get_by_role("article", name=name, exact=True)


def decide(form, choice, by, **fields):
    form.get_by_role("radio", name=choice).check()
    form.get_by_role("textbox", name="Reason").fill("I read it all.")
    form.get_by_label("Your name").fill(by)
    for label, text in fields.items():
        form.get_by_label(label).fill(text)
    form.get_by_role("button", name="Decide").click()


def test_nothing_shows_without_the_token(client, page):
    to_selah(client, "secret")
    sign_in(page, "wrong")
    expect(page.get_by_role("status")).to_have_text("That is not the server's token.")
    assert "Sundays" not in page.content()
    sign_in(page)
    expect(card(page, "secret")).to_be_visible()
    page.reload()
    expect(card(page, "secret")).to_be_visible()
    page.get_by_role("button", name="Sign out").click()
    expect(page.get_by_label("Token")).to_be_visible()


def test_a_break_shows_its_case_and_deciding_it_keeps_other_drafts(client, page):
    view = to_selah(client, "sundays")
    to_selah(client, "draft")
    sign_in(page)
    shown = card(page, "sundays")
    for text in view["task"], view["request"]["proposal"], view["request"]["opposition"]:
        expect(shown).to_contain_text(text)
    expect(shown.get_by_role("img")).to_have_accessible_name(f"Round 1: {view['entropy'][0]:.2f}.")

    draft = card(page, "draft").get_by_role("textbox", name="Reason")
    draft.fill("Half a thought")
    decide(shown, "Amend", "The Owner", Amended="Try it for a month.")
    expect(shown.get_by_role("alert")).to_contain_text("may not review their own task")
    decide(shown, "Amend", "w1")
    expect(shown).to_have_count(0)
    expect(page.get_by_role("status")).to_have_text("Recorded. sundays has ended: decided.")
    expect(draft).to_have_value("Half a thought")
    assert ok(client.get("/v1/synthesis/sundays"))["result"]["consensus"] == "Try it for a month."


def test_a_decision_on_an_earlier_break_is_refused(client, page):
    view = to_selah(client, "stale")
    sign_in(page)
    shown = card(page, "stale")
    shown.get_by_label("Your name").fill("late")
    view = ok(send(client, "stale", view, "decision", witness="w2", action="adjust", reason="Go."))
    view = ok(send(client, "stale", view, "flag", by="editor", reason="Look again."))
    decide(shown, "Reject the round", "late")
    expect(shown.get_by_role("alert")).to_contain_text("Refused: 'stale' has moved on")
    assert ok(client.get("/v1/synthesis/stale")) == view
    page.get_by_role("button", name="Refresh").click()
    expect(shown).to_contain_text("Look again.")


def test_a_panel_votes_on_a_deadlock_of_vectors(client, page):
    to_deadlock(client, "vectors")
    sign_in(page)
    shown = card(page, "vectors")
    shown.get_by_label("Call a panel").check()
    decide(shown, "Amend", "p1", Amended="north")
    expect(shown.get_by_role("alert")).to_contain_text("must be a vector")
    for voter in "p1", "p2":
        decide(shown, "Amend", voter, Amended="[1, 0, 0]")
        expect(shown.locator(".panel")).to_contain_text(voter)
    decide(shown, "Adjust", "p3")
    expect(shown).to_have_count(0)
    assert ok(client.get("/v1/synthesis/vectors"))["result"]["consensus"] == [1, 0, 0]


def test_a_finding_is_closed_and_then_the_decision_is_locked(client, page):
    view = to_validation(client, "guarded", blind_spots=["Nobody priced support."])
    sign_in(page)
    shown = card(page, "guarded")
    expect(shown).to_contain_text(view["claim"])
    expect(shown.get_by_role("img")).to_have_accessible_name("Round 1: 1.58. Round 2: 0.00.")
    expect(shown.get_by_role("radio", name="Confirm")).to_have_count(0)
    shown.get_by_role("radio", name="Review").check()
    shown.get_by_role("checkbox", name="Close finding 1").check()
    decide(shown, "Review", "reviewer", New="80")
    decide(shown, "Confirm", "auditor")
    expect(page.get_by_role("status")).to_have_text("Recorded. guarded is now LOCKED.")
    assert ok(client.get("/v1/decisions/guarded"))["score"] == 80


def test_text_stays_text_and_fits_a_phone(client, page):
    to_selah(client, "markup", MARKUP + "x" * 300)
    to_validation(client, "markup-too", MARKUP, vulnerabilities=[MARKUP])
    page.set_viewport_size({"width": 360, "height": 700})
    sign_in(page)
    for name in "markup", "markup-too":
        expect(card(page, name).get_by_role("heading")).to_contain_text(MARKUP)
    expect(page.locator("img, #planted")).to_have_count(0)
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_a_form_on_another_origin_decides_nothing(client, page):
    view = to_selah(client, "forged")
    sign_in(page)
    expect(card(page, "forged")).to_be_visible()
    # As text/plain, this field is sent as the JSON that the real form would send.
    fields = f'"id":"forged","step":{view["request"]["turn"]},"by":"x","choice":"reject_round"'
    form = f"""<form method=post enctype=text/plain action="{page.url}">
        <input name='{{"type":"selah",{fields},"reason":"' value='"}}'><button>Go</button></form>"""

    class OtherSite(BaseHTTPRequestHandler):
        def do_GET(self):
            self.wfile.write(f"HTTP/1.0 200 OK\r\nContent-Type: text/html\r\n\r\n{form}".encode())

    with ThreadingHTTPServer(("127.0.0.1", 0), OtherSite) as site:
        threading.Thread(target=site.serve_forever, daemon=True).start()
        other = page.context.new_page()
        other.goto(f"http://127.0.0.1:{site.server_port}")
        with other.expect_response(page.url) as answer:
            other.get_by_role("button").click()
        site.shutdown()
    assert answer.value.status == 401
    assert page.context.cookies() == []
    assert ok(client.get("/v1/synthesis/forged")) == view
    # Only the token was missing.
    assert client.post("/witness", content=answer.value.request.post_data).status_code == 200
