"""The explorer in a browser, as a test sees it."""

from urllib.parse import urlencode

from selenium.common import TimeoutException
from selenium.webdriver import ActionChains
from selenium.webdriver.support.wait import WebDriverWait


class Page:
    def __init__(self, driver):
        self.driver = driver

    def open(self, address, **fragment):
        self.driver.get("about:blank")
        self.driver.get(f"{address}#{urlencode(fragment)}")
        self.wait(lambda: self.texts("main[aria-busy=false]"))

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map((e) => e.innerText)"
        return self.driver.execute_script(script, selector)

    def rows(self, heading):
        """The cells of the table under a heading."""
        self.wait(lambda: any(text.startswith(heading) for text in self.texts("h2")))
        script = """const section = [...document.querySelectorAll("section")]
            .find((s) => s.firstChild.textContent.startsWith(arguments[0]));
            return [...section.querySelectorAll("tbody tr")]
                .map((r) => [...r.cells].map((c) => c.textContent))"""
        return self.driver.execute_script(script, heading)

    def wait(self, condition):
        try:
            return WebDriverWait(self.driver, 60, 0.05).until(lambda _: condition())
        except TimeoutException:
            raise AssertionError(f"the page stays at {self.texts('#notices, dialog, main')}") from None

    def shows(self, title):
        return self.wait(lambda: self.texts("h1") == [title])

    def click(self, text):
        self.driver.find_element("xpath", f"//*[self::a or self::button][starts-with(., '{text}')]").click()

    def type(self, *keys):
        ActionChains(self.driver).send_keys(*keys).perform()
