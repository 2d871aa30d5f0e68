"""What a person does in a browser, and what a network does to them."""

import re
from contextlib import contextmanager

from playwright.sync_api import expect


def click(page, name, role="button"):
    page.get_by_role(role, name=name).first.click()


def enter(page, label, text):
    page.get_by_label(label, exact=True).fill(text)
    page.keyboard.press("Enter")


def figure(page, name):
    return page.locator(f"[data-figure={name}] .value > span").first


def alert(page, text):
    expect(page.get_by_role("alert").filter(has_text=text).first).to_be_visible()


def idle(page):
    expect(page.locator(".busy, [aria-busy=true], [inert]")).to_have_count(0)


def pair_on_screen(page, other_than=None):
    names = page.locator(".values th .record")
    if other_than:
        expect(names).not_to_have_text(other_than)
    expect(page.locator(".sheet .decide .primary")).to_be_enabled()
    return names.all_inner_texts()


def second_tab(page):
    tab = page.context.new_page()
    tab.goto(page.url)
    return tab


@contextmanager
def slow(page, path, holding=""):
    """These requests, if their body is `holding` that text, are sent only when the block ends."""
    held = []

    def hold(route):
        if held is None or holding not in (route.request.post_data or ""):
            route.continue_()
        else:
            held.append(route)

    page.route(f"**/api/{path}", hold)
    yield
    waiting, held = held, None
    for route in waiting:
        route.continue_()


@contextmanager
def question(page, accept):
    """Answers the browser's next question, and gives a list that then holds its text."""
    asked = []
    page.once("dialog", lambda one: one.accept() if accept else one.dismiss())
    with page.expect_event("dialog") as event:
        yield asked
    asked.append(event.value.message)


@contextmanager
def failing(page, path):
    page.route(f"**/api/{path}", lambda route: route.abort())
    yield
    page.unroute(f"**/api/{path}")


def least_contrast(texts):
    """Between each element's colour and the background behind it, as WCAG measures it."""
    colours = texts.evaluate_all(
        """all => all.map(one => {
          let behind = one;
          while (getComputedStyle(behind).backgroundColor.startsWith("rgba"))
            behind = behind.parentElement;
          return [getComputedStyle(one).color, getComputedStyle(behind).backgroundColor];
        })"""
    )
    lights = (sorted(map(_luminance, pair)) for pair in colours)
    return min((lighter + 0.05) / (darker + 0.05) for darker, lighter in lights)


def _luminance(colour):
    channels = (int(one) / 255 for one in re.findall(r"\d+", colour))
    red, green, blue = (
        one / 12.92 if one <= 0.04045 else ((one + 0.055) / 1.055) ** 2.4 for one in channels
    )
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue
