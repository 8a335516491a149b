"""Drives Chromium as an operator would: by the words on the screen."""

import json
import os
import shutil
from urllib.parse import quote

from selenium import webdriver
from selenium.common.exceptions import (
    ElementClickInterceptedException,
    StaleElementReferenceException,
)
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.select import Select

from harness import PASSWORD, USER, eventually

FLAGS = """--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
    --disable-component-update --disable-sync --disable-dev-shm-usage --no-proxy-server
    --window-size=1440,1000""".split()


def start_chromium(folder):
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    for flag in [*FLAGS, f"--user-data-dir={folder / 'profile'}"]:
        options.add_argument(flag)
    if os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    options.add_experimental_option("prefs", {"download.default_directory": str(folder)})
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    return webdriver.Chrome(options=options, service=Service(shutil.which("chromedriver")))


def steadily(probe):
    """`eventually`, on a page that may change under the probe."""

    def attempt():
        try:
            return probe()
        except (StaleElementReferenceException, ElementClickInterceptedException) as change:
            raise AssertionError(change.msg) from change

    return eventually(attempt)


class Region:
    """A part of the page. It is looked for anew at each step."""

    def __init__(self, driver, xpath):
        self.driver = driver
        self.xpath = xpath

    def all(self, xpath=""):
        found = self.driver.find_elements(By.XPATH, self.xpath + xpath)
        return [element for element in found if element.is_displayed()]

    def find(self, xpath=""):
        def first():
            found = self.all(xpath)
            assert found, f"nothing is shown at {self.xpath}{xpath}"
            return found[0]

        return steadily(first)

    def card(self, title):
        return Region(self.driver, f"{self.xpath}//section[@aria-label='{title}']")

    @property
    def text(self):
        return steadily(lambda: [self.find().text])[0]

    def await_text(self, *wanted):
        def shows_all():
            text = self.text
            assert all(part in text for part in wanted), f"wanted {wanted} in:\n{text}"
            return True

        steadily(shows_all)

    def rows(self):
        """The text of each cell of its tables."""
        read = """return [...arguments[0].querySelectorAll("tbody tr")]
            .map((row) => [...row.cells].map((cell) => cell.innerText.trim()))"""
        return steadily(lambda: [self.driver.execute_script(read, self.find())])[0]

    def click(self, words):
        target = f"//*[self::a or self::button or self::summary][normalize-space()='{words}']"
        steadily(lambda: self.find(target).click() or True)

    def field(self, label):
        return self.find(f"//*[@id=//label[normalize-space()='{label}']/@for]")

    def fill(self, values):
        for label, value in values.items():
            enter(self.field(label), value)

    def fill_rows(self, legend, rows):
        group = Region(self.driver, f"{self.xpath}//fieldset[legend='{legend}']")
        for index, row in enumerate(rows):
            if index > 0:
                group.click("Add row")
            for label, value in zip(("Key", "Value", "Type"), row):
                enter(group.all(f"//*[@aria-label='{label}']")[index], value)


def enter(field, value):
    if field.tag_name == "select":
        Select(field).select_by_visible_text(value)
    elif isinstance(value, bool):
        if field.is_selected() != value:
            field.click()
    else:
        field.send_keys(Keys.CONTROL, "a", Keys.NULL, value or Keys.DELETE)


class Console(Region):
    def __init__(self, driver, url):
        super().__init__(driver, "//body")
        self.url = url
        self.main = Region(driver, "//main")
        self.navigation = Region(driver, "//nav")
        self.dialog = Region(driver, "//dialog[@open]")

    def log_in(self, user=USER, password=PASSWORD):
        self.driver.get(self.url)
        self.fill({"Username": user, "Password": password})
        self.click("Log in")
        self.navigation.find()

    def open(self, *path):
        address = "/".join(quote(part, safe="") for part in path)
        follow = """const [hash, done] = arguments;
            if (location.hash === hash) done();
            addEventListener("hashchange", () => done(), { once: true });
            location.hash = hash"""
        self.driver.execute_async_script(follow, f"#/{address}")

    def await_loaded(self):
        loading = "//*[@class='loading']"
        eventually(lambda: not self.driver.find_elements(By.XPATH, loading))

    def submit_dialog(self, verb):
        self.dialog.click(verb)

        def is_closed():
            assert not self.dialog.all(), [shown.text for shown in self.dialog.all()]
            return True

        steadily(is_closed)

    def press(self, *keys):
        self.focused.send_keys(*keys)

    @property
    def focused(self):
        return self.driver.switch_to.active_element

    def take_complaints(self):
        """What Chromium has logged since the last call: faults, refusals, failed requests."""
        entries = self.driver.get_log("browser")
        return [entry for entry in entries if entry["level"] in ("SEVERE", "WARNING")]

    def take_requests(self):
        entries = self.driver.get_log("performance")
        events = [json.loads(entry["message"])["message"] for entry in entries]
        sent = [event for event in events if event["method"] == "Network.requestWillBeSent"]
        return [event["params"]["request"]["url"] for event in sent]
