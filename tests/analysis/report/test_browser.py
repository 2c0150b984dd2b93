"""The page in headless Chromium."""

import pytest

from tests.analysis.report import made_up
from tests.analysis.report.made_up import BROKEN, EMPTY, MARKUP, debate, healthy, looping

playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect

RUN = [healthy(), looping(9, "short"), BROKEN, looping(100, "long"), debate("112", "111"), EMPTY]

CONTRAST = """(selector) => {
  const pen = document.createElement("canvas").getContext("2d", {willReadFrequently: true});
  const light = (...colours) => {
    for (pen.fillStyle of colours) pen.fillRect(0, 0, 1, 1);
    const [r, g, b] = [...pen.getImageData(0, 0, 1, 1).data].map((c) => (c / 255) ** 2.2);
    return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
  };
  const paper = getComputedStyle(document.body).backgroundColor;
  return Math.min(...[...document.querySelectorAll(selector)].map((element) => {
    const {color, backgroundColor} = getComputedStyle(element);
    const ratio = light(color) / light(paper, backgroundColor);
    return Math.max(ratio, 1 / ratio);
  }));
}"""


@pytest.fixture
def open_report(browser, make_report):
    """Open a report. The test fails if the page logs anything, or asks for anything but itself."""
    noise, pages = [], []

    def open_(records, fragment="", **options):
        address = make_report(records).as_uri()
        pages.append(page := browser.new_page(offline=True, **options))
        page.on("console", noise.append)
        page.on("pageerror", noise.append)
        page.on("request", lambda r: r.url.startswith(address) or noise.append(r.url))
        page.goto(address + fragment)
        return page

    yield open_
    for page in pages:
        page.close()
    assert noise == []


def names(page):
    return page.locator("#sessions tbody tr:visible th > :first-child").all_inner_texts()


def test_the_worst_come_first_and_missing_values_sort_last(open_report):
    page = open_report(RUN)
    broken, *rest = names(page)
    assert rest == ["empty", "long", "short", "debate", "healthy"]
    expect(page.locator(".session:visible h2")).to_have_text("long")
    page.get_by_role("button", name="Turns").first.click()
    assert names(page) == ["long", "short", "debate", "healthy", "empty", broken]
    page.get_by_role("button", name="Turns").first.click()
    assert names(page) == ["empty", "healthy", "debate", "short", "long", broken]


def test_filters_combine_and_next_follows_them(open_report):
    page = open_report(RUN)
    page.get_by_role("radio", name="No alarm").check()
    assert names(page) == ["debate", "healthy"]
    page.get_by_role("searchbox").fill("HEALTHY loop")
    assert names(page) == ["healthy"]
    expect(page.get_by_role("status")).to_have_text("Showing 1 of the 6 listed.")
    page.get_by_role("button", name="Next").click()
    expect(page.locator(".session:visible h2")).to_have_text("healthy")


@pytest.mark.parametrize("height", [600, 1000])
def test_a_repeat_leads_to_its_first_saying_and_back(open_report, height):
    page = open_report(RUN, "#s3-99", viewport={"width": 1200, "height": height})
    expect(page.locator("#s3-99")).to_be_in_viewport()
    page.locator("#s3-99").get_by_role("link", name="turn 1").click()
    expect(page.locator("#s3-1")).to_be_focused()
    timeline, first = (page.locator(s).bounding_box() for s in ("#s3 .timeline", "#s3-1"))
    assert max(0, timeline["y"] + timeline["height"]) <= first["y"] < height
    page.go_back()
    expect(page.locator("#s3-99")).to_be_in_viewport()


def test_the_keyboard_alone_reaches_a_turn(open_report):
    page = open_report(RUN)

    def tab_to(target):
        for _ in range(30):
            page.keyboard.press("Tab")
            if target.evaluate("element => element === document.activeElement"):
                return
        pytest.fail(f"Tab never reaches {target}")

    tab_to(page.get_by_role("radio", name="All"))
    for _ in range(3):
        page.keyboard.press("ArrowRight")
    assert names(page) == ["long", "short"]
    tab_to(page.get_by_role("link", name="short"))
    page.keyboard.press("Enter")
    expect(page.locator("#s1")).to_be_focused()
    tab_to(page.get_by_role("slider"))
    for key in ("Home", "ArrowRight", "ArrowRight"):
        page.keyboard.press(key)
    expect(page.locator("#s1 .novelty .reading")).to_have_text("0.00")
    page.keyboard.press("Enter")
    expect(page.locator("#s1-2")).to_be_focused()


def test_a_click_on_the_timeline_opens_that_turn(open_report):
    page = open_report([looping(11)])
    page.get_by_role("slider").click()
    expect(page.locator("#s0-5")).to_be_focused()


def test_a_long_turn_unfolds(open_report):
    page = open_report([{"turns": [{"text": "line\n" * 50}]}])
    folded = page.locator(".text").bounding_box()["height"]
    page.get_by_role("button", name="Show more").click()
    assert page.locator(".text").bounding_box()["height"] > 5 * folded


def test_markup_is_shown_as_typed(open_report):
    page = open_report([made_up.hostile()])
    assert set(page.locator(".text, .session h2, .task").all_text_contents()) == {MARKUP}
    assert page.title() == "1 session · dissensus"


def test_the_policy_would_stop_a_script_that_got_in(browser, make_report):
    path = make_report([healthy()])
    smuggled = "<main><script>document.title = 'ran'</script>"
    path.write_text(path.read_text("utf-8").replace("<main>", smuggled), "utf-8")
    with browser.new_page(offline=True) as page:
        page.goto(path.as_uri())
        assert page.title() == "1 session · dissensus"


def test_without_scripts_every_session_is_there(open_report):
    page = open_report(RUN, java_script_enabled=False)
    expect(page.locator(".session:visible")).to_have_count(4)
    expect(page.get_by_role("searchbox")).to_have_count(0)


@pytest.mark.parametrize("width", [340, 760])
def test_a_narrow_window_needs_no_sideways_scrolling(open_report, width):
    wide = debate(*["123"] * 12, id="x" * 500)
    wide["turns"][0] |= {"text": "y" * 3000, "speaker": "z" * 200}
    page = open_report([wide, *RUN], "#s0", viewport={"width": width, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= width


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_text_is_legible_in_both_schemes(open_report, scheme):
    page = open_report([*RUN, debate("123")], color_scheme=scheme)
    assert page.evaluate(CONTRAST, "h1 span, .badge, .text, .faint, a") >= 4.5
