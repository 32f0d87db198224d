import html
import json
import os
import re
import threading
from urllib.parse import parse_qs, urlsplit

import pytest
import requests
from selenium import webdriver
from selenium.common import WebDriverException
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait
from werkzeug.serving import make_server

from bot.forges.github.setup import Setup
from bot.server.receiver import receiver_app
from tests.server.harness import tool

FORM = {"url": "https://foreshock.example.com/", "organization": "acme", "name": "acme-foreshock"}
CHROMIUM_FLAGS = (
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
)


class Site:
    def __init__(self, queue, settings):
        self.settings, setup = settings, Setup(settings)
        self.app, self.link = receiver_app(queue, settings), setup.link
        self.app.register_blueprint(setup.blueprint)
        self.http = self.app.test_client()

    def confirm(self, **form):
        """The address that the second page posts to, and its manifest."""
        page = self.http.post(self.link, data=FORM | form).text
        action, manifest = (html.unescape(re.search(f'{name}="(.*?)"', page)[1]) for name in ("action", "value"))
        return action, json.loads(manifest)


@pytest.fixture
def site(queue, configure, github):
    return Site(queue, configure(github_url=github.api_url))


@pytest.fixture
def browser(tmp_path):
    chromium, driver = tool("chromium"), tool("chromedriver")
    if not (chromium and driver):
        pytest.skip("chromium and chromedriver are not on PATH")
    options = webdriver.ChromeOptions()
    options.binary_location = chromium
    for flag in (*CHROMIUM_FLAGS, f"--user-data-dir={tmp_path / 'profile'}", *["--no-sandbox"] * (os.geteuid() == 0)):
        options.add_argument(flag)
    # With the driver's path given, Selenium neither downloads nor reports anything.
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as chrome:
        yield chrome


def test_a_person_creates_the_app_in_a_browser_and_the_server_uses_it_at_once(site, github, browser):
    def click(label, heading):
        def title():
            return browser.find_element(By.TAG_NAME, "h1").text

        before = title()
        browser.find_element(By.XPATH, f"//*[(self::button or self::a) and .='{label}']").click()
        # While one page gives way to the next, the driver fails in more ways than with a stale element.
        WebDriverWait(browser, 30, 0.05, [WebDriverException]).until(
            lambda _: heading in (now := title()) and now != before
        )

    server = make_server("127.0.0.1", 0, site.app, threaded=True)
    threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
    url, delivery = f"http://127.0.0.1:{server.port}", github.pull_event(github.add_repo().open_pull({"main.tf": ""}))
    try:
        assert delivery.send(url).status_code == 404
        browser.get(url + site.link)
        for name, value in FORM.items():
            browser.find_element(By.ID, name).clear()
            browser.find_element(By.ID, name).send_keys(value)
        click("Review permissions", "What acme-foreshock may do")
        assert "Contents read" in browser.find_element(By.TAG_NAME, "table").text
        click("Continue to GitHub", "acme-foreshock")
        assert urlsplit(browser.current_url).path == "/organizations/acme/settings/apps/new"
        click("Create GitHub App", "is ready")
        callback = browser.current_url
        assert github.webhook_secret not in browser.page_source
        click("Install the App", "Install foreshock")
        assert delivery.send(url).status_code == 202
        assert [requests.get(used, timeout=10).status_code for used in (url + site.link, callback)] == [404, 404]
    finally:
        server.shutdown()
    assert github.manifest["hook_attributes"]["url"] == "https://foreshock.example.com/webhooks/github"
    assert site.settings.app_file.stat().st_mode & 0o777 == 0o600
    assert site.settings.connections()["github"] == github.connection(app=True)


def test_the_pages_are_closed_without_the_link(site):
    state = parse_qs(urlsplit(site.confirm()[0]).query)["state"][0]
    key = site.link.partition("=")[2]
    for path in ("/setup", "/setup?key=", "/setup?key=é", f"/setup?key={state}", f"/setup/done?code=a&state={key}"):
        assert site.http.get(path).status_code == 404, path
    assert site.http.post("/setup", data=FORM).status_code == 404
    assert site.http.get(site.link).headers["Referrer-Policy"] == "same-origin"


def test_write_access_to_code_is_asked_for_only_by_choice(site):
    assert site.confirm()[1]["default_permissions"]["contents"] == "read"
    assert site.confirm(resolve="on")[1]["default_permissions"]["contents"] == "write"


@pytest.mark.parametrize(
    ("field", "value", "message"),
    [
        ("url", "foreshock.example.com", "Give an address such as"),
        ("url", "http://localhost:8000", "GitHub cannot reach that address"),
        ("organization", '"><script>', "as it stands in its address"),
        ("name", "n" * 35, "at most 34 characters"),
    ],
)
def test_a_mistake_is_explained_and_the_form_keeps_what_was_typed(site, field, value, message):
    answer = site.http.post(site.link, data=FORM | {field: value})
    assert (answer.status_code, message in answer.text, "<script>" in answer.text) == (400, True, False)
    assert value in html.unescape(answer.text)


def test_a_code_that_github_refuses_leaves_the_page_open(site):
    answer = site.http.get(f"/setup/done?code=stale&{urlsplit(site.confirm()[0]).query}")
    assert (answer.status_code, site.settings.app_file.exists()) == (502, False)
    assert site.http.get(site.link).status_code == 200


def test_the_pages_are_closed_after_use(site):
    action, manifest = site.confirm()
    offer = requests.post(action, {"manifest": json.dumps(manifest)}, timeout=10).text
    callback = "/setup/done?" + html.unescape(re.search(r'action=".*?\?(.*?)"', offer)[1])
    assert site.http.get(callback).status_code == 200
    assert site.settings.app_file.stat().st_mode & 0o777 == 0o600
    assert [site.http.get(used).status_code for used in (site.link, callback)] == [404, 404]
