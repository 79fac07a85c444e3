from axe_playwright_python.sync_playwright import Axe

from tests.pages.browsing import NARROW, WIDE, chromium


def test_the_pages_pass_axe_fit_the_screen_and_log_no_error(office, iris):
    paths = ("/audit/", f"/audit/reviews/{office.reviews.edited['id']}/", "/insights/", "/insights/reviews/")
    errors = []
    with chromium() as browser:
        for viewport, scheme in ((WIDE, "light"), (NARROW, "dark")):
            page = browser.new_page(base_url=office.url, viewport=viewport, color_scheme=scheme)
            page.context.add_cookies(
                [{"name": "hitl_session", "value": iris.cookies["hitl_session"], "url": office.url}]
            )
            page.on("console", lambda message: errors.append(message.text))
            for path in paths:
                assert page.goto(path).url.endswith(path)
                assert not page.evaluate("document.documentElement.scrollWidth > innerWidth"), path
                results = Axe().run(page)
                assert results.violations_count == 0, f"{path}\n{results.generate_report()}"
    assert errors == []
