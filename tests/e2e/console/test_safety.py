import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import quote

import pika
import pytest

from harness import PASSWORD, USER, becomes

MARKUP = '<img src=x onerror="document.title=1"><b>a&amp;b</b>#?%2F'
ESCAPED = quote(MARKUP, safe="")


def test_markup_in_names_and_messages_shows_as_text(console, cluster, api):
    api.put(f"vhosts/{ESCAPED}", {"description": MARKUP})
    api.put(f"users/{ESCAPED}", {"password": "secret", "tags": ""})
    api.put(f"permissions/{ESCAPED}/{ESCAPED}", {"configure": ".*", "write": ".*", "read": ".*"})
    api.put(f"policies/{ESCAPED}/{ESCAPED}", {"pattern": "<b>", "definition": {"max-length": 9}})
    named = {"connection_name": MARKUP}
    with cluster[0].connect(MARKUP, MARKUP, "secret", client_properties=named) as connection:
        channel = connection.channel()
        channel.confirm_delivery()
        channel.exchange_declare(MARKUP)
        channel.queue_declare(MARKUP, arguments={MARKUP: MARKUP})
        channel.queue_bind(MARKUP, MARKUP, MARKUP)
        channel.basic_publish(MARKUP, MARKUP, MARKUP, pika.BasicProperties(headers={MARKUP: 1}))

        def shows_it_as_text():
            console.await_loaded()
            console.main.await_text(MARKUP)
            assert console.driver.find_elements("css selector", "main img, main b") == []

        console.open("queues")
        console.main.click(MARKUP)
        console.card("Peek at messages").click("Peek")
        assert console.main.find("//pre").text == MARKUP
        assert console.main.find("//h1").text == MARKUP
        shows_it_as_text()

        channel.basic_consume(MARKUP, lambda *_: None, consumer_tag=MARKUP)
        lists = "cluster queues exchanges connections channels consumers policies users vhosts"
        for path in (
            *([section] for section in lists.split()),
            ["exchanges", MARKUP, MARKUP],
            ["policies", MARKUP, MARKUP],
            ["users", MARKUP],
            ["vhosts", MARKUP],
        ):
            console.open(*path)
            shows_it_as_text()

    console.main.click("Delete")
    console.dialog.await_text(f"Delete virtual host {MARKUP}?")
    console.submit_dialog("Delete")
    assert MARKUP not in [vhost["name"] for vhost in api.get("vhosts")]


def test_a_name_that_a_browser_would_resolve_reaches_no_other_queue(console, cluster):
    with cluster[0].connect() as connection:
        connection.channel().queue_declare(".", exclusive=True)
        console.open("queues", "/", ".")
        console.main.await_text('A browser cannot ask for the name "."')
        assert console.main.all("//button[.='Purge' or .='Delete']") == []


class BlankPage(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.send_header("Content-Type", "text/html")
        self.end_headers()
        self.wfile.write(b"<!doctype html><title>Another site</title><body>")

    def log_message(self, *_):
        pass


@pytest.fixture
def other_site(cluster):
    """On the node's own host: a browser guards least between the ports of one machine."""
    host = cluster[0].host
    with host.entered():
        server = ThreadingHTTPServer((host.address, 0), BlankPage)
    with server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://{host.address}:{server.server_port}/"
        server.shutdown()


# Asks for a message to be published in each way that a page has, and tries to read and to frame.
OTHER_SITES_SCRIPT = """
const [base, done] = arguments;
const url = base + "api/exchanges/%2F/amq.default/publish";
const body = '{"properties":{},"routing_key":"guarded","payload_encoding":"string","payload":"="}';
const outcome = (promise) => promise.then((answer) => answer.type, () => "refused");
const loaded = (frame) => new Promise((resolve) => (frame.onload = resolve));
const add = (parent, tag, fields) =>
  parent.appendChild(Object.assign(document.createElement(tag), fields));
(async () => {
  const post = { method: "POST", credentials: "include", body };
  const json = { "Content-Type": "application/json" };
  const outcomes = [
    await outcome(fetch(url, { ...post, mode: "no-cors" })),
    await outcome(fetch(url, { ...post, headers: json })),
    await outcome(fetch(base + "api/definitions", { credentials: "include" })),
  ];
  const sink = add(document.body, "iframe", { name: "sink" });
  const form = add(document.body, "form",
    { method: "POST", action: url, enctype: "text/plain", target: "sink" });
  const [name, value] = body.split("=");
  add(form, "input", { name, value });
  form.submit();
  await loaded(sink);
  await loaded(add(document.body, "iframe", { id: "framed", src: base }));
  done(outcomes);
})();
"""


def test_another_sites_page_cannot_act_with_the_operators_login(console, api, other_site):
    api.put("queues/%2F/guarded", {})
    console.open("queues", "/", "guarded")
    console.card("Publish a message").click("Publish")
    becomes(lambda: api.get("queues/%2F/guarded")["messages"], 1)

    # The operator has also given the browser a password for the API, which it now offers unasked.
    driver = console.driver
    driver.get(console.url.replace("//", f"//{USER}:{PASSWORD}@") + "api/whoami")
    driver.get(console.url + "api/whoami")
    console.await_text(USER)

    driver.get(other_site)
    outcomes = driver.execute_async_script(OTHER_SITES_SCRIPT, console.url)
    assert outcomes[1:] == ["refused", "refused"]
    assert api.get("queues/%2F/guarded")["messages"] == 1
    assert any("frame-ancestors" in one["message"] for one in console.take_complaints())

    driver.get(console.url)
    console.navigation.find()
    api.delete("queues/%2F/guarded")


def test_tags_decide_what_is_offered(visitor, api):
    api.put("users/watcher", {"password": "secret", "tags": "management"})
    api.put("permissions/%2F/watcher", {"configure": "", "write": "", "read": ""})
    visitor.log_in("watcher", "secret")
    visitor.await_loaded()
    offered = [link.text for link in visitor.navigation.all("//a")]
    assert offered == ["Overview", "Queues", "Exchanges", "Connections", "Channels", "Consumers"]
    assert [one for one in visitor.take_complaints() if one["source"] == "network"] == []
    visitor.open("users")
    visitor.main.await_text("This page needs the administrator tag")

    visitor.open("queues")
    visitor.click("Add a queue")
    visitor.dialog.fill({"Name": "forbidden"})
    visitor.dialog.click("Add queue")
    visitor.dialog.await_text("refused")
    api.delete("users/watcher")
    visitor.main.await_text("Your login has ended")


def test_a_wrong_password_is_refused_and_logging_out_lasts(visitor):
    visitor.driver.get(visitor.url)
    visitor.fill({"Username": USER, "Password": "wrong"})
    visitor.click("Log in")
    visitor.find("//*[@role='alert']/*")
    visitor.log_in()
    visitor.click("Log out")
    visitor.driver.refresh()
    visitor.field("Password")
