"""Starts headless Chromium, and works the flame graph's page as a user would."""

import os

from selenium import webdriver
from selenium.webdriver.common.by import By
from selenium.webdriver.support.ui import Select

from harness import wait_until

ROW = 19
WINDOW = 1200, 800


def start(directory):
    """The browser can resolve no host's name."""
    options = webdriver.ChromeOptions()
    for flag in ("headless", "disable-gpu", "no-first-run", "disable-background-networking", "disable-component-update",
                 "disable-sync", "disable-dev-shm-usage", "host-resolver-rules=MAP * ~NOTFOUND",
                 "window-size={},{}".format(*WINDOW), f"user-data-dir={directory}",
                 *["no-sandbox"] * (os.geteuid() == 0)):
        options.add_argument(f"--{flag}")
    return webdriver.Chrome(service=webdriver.chrome.service.Service("chromedriver"), options=options)


class Page:
    def __init__(self, browser, path, fragment=""):
        self.browser = browser
        if browser.current_url.startswith(path.as_uri()):
            browser.get("about:blank")  # or a new fragment would not load the page again
        browser.get(path.as_uri() + (fragment and f"#{fragment}"))

    def __getitem__(self, name):
        return self.browser.find_element(By.ID, name)

    def script(self, text, *arguments):
        return self.browser.execute_script(text, *arguments)

    def text(self, name):
        """What is displayed of an element."""
        return self.script("const shown = document.getElementById(arguments[0]);"
                           "return shown.offsetParent ? shown.innerText : ''", name)

    def fragment(self):
        return self.browser.current_url.partition("#")[2]

    def actions_at(self, row, share):
        box = self.script("return document.getElementById('graph').getBoundingClientRect()")
        actions = webdriver.ActionChains(self.browser, duration=0)
        actions.w3c_actions.pointer_action.move_to_location(int(box["x"] + share * box["width"]) + 1,
                                                            int(box["y"] + (row + 0.5) * ROW))
        return actions

    def point(self, row, share=0.001):
        """Moves to that share of the graph's width, and gives what the page says of the frame there."""
        self.actions_at(row, share).perform()
        return self.text("detail")

    def click(self, row, share=0.001):
        self.actions_at(row, share).click().perform()

    def press(self, *keys):
        """Gives what the page then says of the selected frame."""
        webdriver.ActionChains(self.browser, duration=0).send_keys(*keys).perform()
        return self.text("detail")

    def toggle(self, name):
        self.script("document.getElementById(arguments[0]).click()", name)

    def pick(self, text):
        picker = Select(self["thread"])
        picker.select_by_index(next(number for number, option in enumerate(picker.options) if text in option.text))

    def go(self, steps):
        """Through the history. A page that stays loaded learns of that only after the browser has answered."""
        self.script("window.hasMoved = false; addEventListener('popstate', () => window.hasMoved = true);"
                    "history.go(arguments[0])", steps)
        wait_until(lambda: self.script("return window.hasMoved"), "the page has moved in its history")

    def colour(self, row, share=0):
        """Red, green and blue, between the selection's outline and the label."""
        return self.script("const graph = document.getElementById('graph');"
                           "const [left, top] = [arguments[1] * graph.width + 3, arguments[0] + 2];"
                           "return [...graph.getContext('2d').getImageData(left, top, 1, 1).data.slice(0, 3)]",
                           row * ROW, share)

    def drawn(self):
        """The texts of the graph, as a list for each row on the screen."""
        return self.script("""
            const context = document.getElementById('graph').getContext('2d');
            const rows = [];
            context.fillText = (text, left, top) => (rows[Math.floor(top / arguments[0])] ||= []).push(text);
            document.getElementById('view').dispatchEvent(new Event('scroll'));
            delete context.fillText;
            document.getElementById('view').dispatchEvent(new Event('scroll'));
            return Array.from(rows, row => row || []);""", ROW)
