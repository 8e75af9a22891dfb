"""What must hold of a report in a browser."""

from collections.abc import Iterator
from pathlib import Path

from playwright.sync_api import Browser, Page, ViewportSize

from pointing import SCREENS, Pointer, pins
from results import MARKUP, Report

DESKTOP: ViewportSize = {"width": 1100, "height": 1000}
PHONE: ViewportSize = {"width": 375, "height": 800}
SMALLEST_TEXT_PX = 11
MOST_BYTES = 5_000_000
# A herd may be of surrogates, which have no prompt.
STEPS = {"herd": ("Call", "Settlement")}

OPEN_EVERY_FOLD = "document.querySelectorAll('details').forEach(fold => fold.open = true)"
# As drawn, so that a chart which was shrunk to fit counts as small.
CHART_TEXT_SIZES = """[...document.querySelectorAll('svg text')].map(
    text => parseFloat(getComputedStyle(text).fontSize) * text.getScreenCTM().a)"""
DEAD_LINKS = """[...document.querySelectorAll('a')].map(link => link.getAttribute('href'))
    .filter(href => !href.startsWith('#') || document.querySelectorAll(`[id="${href.slice(1)}"]`).length != 1)"""
COLOURS = "['backgroundColor', 'color'].map(name => getComputedStyle(document.body)[name])"


class ChromiumTab:
    def __init__(self, browser: Browser) -> None:
        self._browser = browser
        self._page: Page

    def open(self, url: str, pointer: Pointer) -> None:
        (width, height), is_phone = SCREENS[pointer], pointer == "touch"
        viewport: ViewportSize = {"width": width, "height": height}
        self._page = self._browser.new_page(viewport=viewport, has_touch=is_phone, is_mobile=is_phone, offline=True)
        self._page.goto(url)

    def evaluate(self, script: str) -> str:
        return str(self._page.evaluate(script))

    def press(self, x: int, y: int, pointer: Pointer) -> None:
        if pointer == "touch":
            self._page.touchscreen.tap(x, y)
        else:
            self._page.mouse.click(x, y)


def check(browser: Browser, report: Report) -> list[str]:
    faults: list[str] = []
    url = report.path.as_uri()
    # The second pass switches the page's own policy off, so that it cannot hide a fault in the escaping.
    for bypass_csp in (False, True):
        with browser.new_context(viewport=PHONE, bypass_csp=bypass_csp, offline=True) as context:
            page = context.new_page()
            page.on("request", lambda request: faults.extend([f"asked for {request.url}"] * (request.url != url)))
            page.on("console", lambda message: faults.append(f"console: {message.text}"))
            page.on("pageerror", lambda error: faults.append(f"script error: {error}"))
            page.goto(url)
            faults.extend(text_stays_text(page, report) if bypass_csp else [*clicks(page, report), *looks(page)])
    faults.extend(pins(ChromiumTab(browser), url))
    for context in browser.contexts:
        context.close()
    if report.path.stat().st_size > MOST_BYTES:
        faults.append(f"it is over {MOST_BYTES} bytes")
    return faults


def text_stays_text(page: Page, report: Report) -> Iterator[str]:
    page.evaluate(OPEN_EVERY_FOLD)
    if page.evaluate("window.ran") or page.locator("script, img, .injected").count():
        yield "text became markup"
    if report.quotes_markup and MARKUP not in page.inner_text("body"):
        yield "the scripted text is not shown as it was written"
    if "default-src 'none'" not in (page.get_attribute("meta[http-equiv]", "content") or ""):
        yield "it has no restrictive content security policy"


def clicks(page: Page, report: Report) -> Iterator[str]:
    if dead := page.evaluate(DEAD_LINKS):
        yield f"links that lead to no one place in the page: {dead}"
    for kind in report.links:
        links = page.locator(f"a[href^='#{kind}-']")
        if not links.count():
            yield f"it has no link to a {kind}"
            continue
        sample = page.locator(f"{links.last.get_attribute('href')} .sample").first
        was_visible = sample.is_visible()
        page.evaluate("document.querySelectorAll('details').forEach(fold => fold.open = false)")
        links.last.click()
        box = sample.bounding_box() if sample.is_visible() else None
        if was_visible or not box or not 0 <= box["y"] < PHONE["height"]:
            yield f"a click on a {kind} does not reveal a sample"
        elif missing := [
            step for step in STEPS.get(kind, ("Prompt", "Reasoning", "Call")) if step not in sample.inner_text()
        ]:
            yield f"a sample of a {kind} lacks {missing}"


def looks(page: Page) -> Iterator[str]:
    page.evaluate(OPEN_EVERY_FOLD)
    if (width := page.evaluate("document.documentElement.scrollWidth")) > PHONE["width"]:
        yield f"it is {width} px wide on a screen of {PHONE['width']}"
    if (size := min(page.evaluate(CHART_TEXT_SIZES), default=SMALLEST_TEXT_PX)) < SMALLEST_TEXT_PX:
        yield f"some text in a chart is only {size} px"
    light = page.evaluate(COLOURS)
    page.emulate_media(color_scheme="dark")
    if any(by_day == by_night for by_day, by_night in zip(light, page.evaluate(COLOURS), strict=True)):
        yield "dark mode keeps a light colour"


def save_screenshots(browser: Browser, report: Report, folder: Path) -> None:
    """`NAME.png` is the first screenful, and the others are the whole page."""
    with browser.new_context(viewport=DESKTOP) as context:
        page = context.new_page()
        page.goto(report.path.as_uri())
        page.screenshot(path=folder / f"{report.name}.png")
        page.screenshot(path=folder / f"{report.name}-desktop.png", full_page=True)
        page.emulate_media(color_scheme="dark")
        page.screenshot(path=folder / f"{report.name}-dark.png", full_page=True)
        page.emulate_media(color_scheme="light")
        page.set_viewport_size(PHONE)
        page.screenshot(path=folder / f"{report.name}-phone.png", full_page=True)
