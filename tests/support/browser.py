"""Headless Chromium, for pages on disk."""

import os
import shutil

from selenium import webdriver
from selenium.common.exceptions import TimeoutException
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

FLAGS = """--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
--disable-component-update --disable-sync --disable-dev-shm-usage --window-size=1280,900"""

CRAWL = """
const done = arguments[0], pages = {}, queue = new Set(['#code']);
(async () => {
    for (const address of queue) {
        const shown = new Promise((it) => addEventListener('hashchange', it, { once: true }));
        location.hash = address;
        await shown;
        let text = document.querySelector('main').textContent;
        for (const it of document.querySelectorAll('.plot, .bar, .flame > *')) {
            const { left, right, top, bottom } = it.getBoundingClientRect();
            const middle = { clientX: (left + right) / 2, clientY: (top + bottom) / 2 };
            it.dispatchEvent(new MouseEvent('mousemove', middle));
            text += document.getElementById('tip').textContent;
        }
        const tags = [...document.querySelectorAll('main *, #tip *')]
            .map((it) => `<${it.localName}${it.id && ' id'}>`);
        pages[address] = { text, tags: [...new Set(tags)].join('') };
        for (const it of document.querySelectorAll('a[href]')) queue.add(it.getAttribute('href'));
    }
    done(pages);
})();"""


class Browser:
    def __init__(self, profile):
        options = webdriver.ChromeOptions()
        options.binary_location = shutil.which("chromium")
        as_root = ["--no-sandbox"] if os.geteuid() == 0 else []
        for flag in (*FLAGS.split(), *as_root, f"--user-data-dir={profile}"):
            options.add_argument(flag)
        options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
        service = Service(shutil.which("chromedriver"))
        self.driver = webdriver.Chrome(service=service, options=options)
        self.driver.set_script_timeout(600)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.driver.quit()

    def open(self, path, page=""):
        def load():
            self.driver.get("about:blank")
            self.driver.get(f"{path.as_uri()}#{page}")

        try:
            load()
        except TimeoutException:
            load()  # On a busy machine, the driver has been seen to lose touch with the renderer.

    def all(self, selector):
        return self.driver.find_elements(By.CSS_SELECTOR, selector)

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map(it => it.innerText)"
        return self.driver.execute_script(script, selector)

    def styles(self, selector, name):
        script = """return [...document.querySelectorAll(arguments[0])]
            .map(it => getComputedStyle(it)[arguments[1]])"""
        return self.driver.execute_script(script, selector, name)

    def wait_for(self, selector, text):
        WebDriverWait(self.driver, 30, 0.02).until(lambda _: text in self.texts(selector))

    def crawl(self):
        """The text and the tags of each page that links lead to, with all its tips."""
        return self.driver.execute_async_script(CRAWL)

    def find(self, selector, text):
        return self.all(selector)[[it.strip() for it in self.texts(selector)].index(text)]

    def click(self, selector, text):
        element = self.find(selector, text)
        self.driver.execute_script("arguments[0].scrollIntoView({block: 'center'})", element)
        element.click()

    def follow(self, text, selector="main a[href]"):
        """Clicks a link, and waits for its page."""
        before = self.all("main > *")[0]
        self.click(selector, text)
        WebDriverWait(self.driver, 30, 0.02).until(lambda _: self.all("main > *")[:1] != [before])

    def prefer(self, scheme):
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        self.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})

    def errors(self):
        """Since the last call. Whatever the page's policy blocks is among them."""
        return [it["message"] for it in self.driver.get_log("browser")]
