"""Clicks and taps at the very coordinates of each pin, in whichever browser."""

import json
from collections.abc import Iterator
from typing import Any, Literal, Protocol

Pointer = Literal["mouse", "touch"]
SCREENS: dict[Pointer, tuple[int, int]] = {"mouse": (1100, 1000), "touch": (320, 700)}
SMALLEST_PIN_PX = 24
# From the centre: a finger seldom lands on it.
OFFSETS = ((0, 0), (-9, 0), (9, 0), (0, 9))

PAGE = "JSON.stringify([document.documentElement.scrollWidth > innerWidth, document.querySelectorAll('a.pin').length])"
SHOW_PIN = """(() => {
    document.querySelectorAll('details').forEach(fold => fold.open = false);
    location.hash = '';
    const pin = document.querySelectorAll('a.pin')[INDEX];
    pin.scrollIntoView({block: 'center'});
    const box = pin.getBoundingClientRect();
    return JSON.stringify([pin.getAttribute('href'), box.x + box.width / 2, box.y + box.height / 2, box.width]);
})()"""
SEEN = """new Promise(done => setTimeout(done, 60)).then(() => {
    const sample = location.hash && document.querySelector(`${location.hash} .sample`);
    const top = sample && sample.checkVisibility() ? sample.getBoundingClientRect().top : -1;
    return JSON.stringify([location.hash, top >= 0 && top < innerHeight]);
})"""


class Tab(Protocol):
    def open(self, url: str, pointer: Pointer) -> None: ...
    def evaluate(self, script: str) -> str: ...
    def press(self, x: int, y: int, pointer: Pointer) -> None: ...


def pins(tab: Tab, url: str) -> Iterator[str]:
    """What goes wrong, with a mouse on a desktop and with a finger on a small phone."""

    def ask(script: str) -> list[Any]:
        return list(json.loads(tab.evaluate(script)))

    for pointer in SCREENS:
        tab.open(url, pointer)
        is_too_wide, count = ask(PAGE)
        if is_too_wide:
            yield f"it scrolls sideways at {SCREENS[pointer][0]} px"
        for index in range(count):
            for right, down in (OFFSETS[0], OFFSETS[1 + index % 3]):
                link, x, y, width = ask(SHOW_PIN.replace("INDEX", str(index)))
                tab.press(round(x + right), round(y + down), pointer)
                reached, is_shown = ask(SEEN)
                if reached != link or not is_shown or width < SMALLEST_PIN_PX:
                    yield f"by {pointer}, the {width} px pin of {link} opened {reached or 'nothing'}, seen: {is_shown}"
