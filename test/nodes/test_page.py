"""The page in headless Chromium, served by real nodes."""

import json
import re
import shutil
import socket
from contextlib import contextmanager
from urllib.parse import urlsplit

import pytest

pytest.importorskip("rclpy")

from playwright.sync_api import expect, sync_playwright

from expexp_ros import msg
from expexp_ros.srv import ReportFailure, StartTask

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed")

FETCH = "--simulator", "mujoco", "--real-time-factor", 30, "--port", 0
FLAGS = (
    "--enable-unsafe-swiftshader",
    "--disable-quic",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
)
MARKUP = '<img src="x" onerror="document.title=1"> {1+1} **é漢**'
expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=FLAGS)


@contextmanager
def opened(browser, process):
    """The page that a process announces. It must ask nothing of any other address."""
    process.wait_for("The page is at http://127.0.0.1:")
    address = re.search(r"http://\S+", process.output)[0]
    asked = []
    errors = []
    with browser.new_page(viewport={"width": 900, "height": 760}) as page:
        page.set_default_timeout(60_000)
        page.on("request", lambda request: asked.append(request.url))
        page.on("pageerror", lambda error: errors.append(error.message))
        page.goto(address)
        yield page
    assert [url for url in asked if not url.startswith((address, "blob:", "data:"))] == []
    assert errors == []


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def choose(page, number, option):
    page.locator(".mantine-Select-input:visible").nth(number).click()
    page.get_by_role("option", name=option, exact=True).click()


def go_back_to(page, step):
    field = page.locator(".mantine-NumberInput-input:visible")
    field.fill(str(step))
    field.press("Enter")
    expect(page.get_by_text(f"At step {step} I chose")).to_be_visible()


def click_the_middle_of_the_scene(page):
    page.locator("canvas").first.click(force=True)


def test_a_person_runs_a_scenario_reads_why_mends_it_and_asks_why_not(client, browser):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        demo = client.command("demo", "--scenario", "none", *FETCH, "--port", port)
        demo.wait_for("The page is at")
    with opened(browser, demo) as page:
        assert urlsplit(page.url).port != port
        sentence = page.locator(".sentence")
        answer = page.locator(".answer")
        expect(page.locator(".steps li")).to_have_count(7)
        page.get_by_role("tab", name="Try it yourself").click()
        choose(page, 0, "cup")
        choose(page, 1, "It is too far away")
        press(page, "Run it")
        expect(sentence).to_have_text("I could not grasp the cup because it is too far away.")
        expect(page.locator(".card .advice")).to_contain_text("Please move the cup closer to me.")
        expect(page.locator(".steps .failed")).to_have_text("Take hold")
        expect(page.get_by_text("I reach")).to_be_hidden()
        page.get_by_text("How do you know?").click()
        expect(page.get_by_text("I reach")).to_be_visible()

        press(page, "Do this and try again")
        expect(sentence).to_have_text("I have finished the task.")
        page.get_by_role("tab", name="Earlier").click()
        expect(page.locator(".earlier summary")).to_contain_text("too far away")

        page.get_by_role("tab", name="Why not?").click()
        go_back_to(page, 0)
        press(page, "west")
        asking = client.command("why-not", "west", "--step", 0)
        assert asking.wait() == 0
        expect(answer.locator(".words")).to_have_text(asking.output.strip())
        expect(answer.locator(".heat")).to_be_visible()
        expect(page.get_by_role("status")).to_contain_text("Paused")
        click_the_middle_of_the_scene(page)
        expect(answer.or_(page.locator(".refused"))).to_contain_text(re.compile("there|place"))

        page.get_by_role("tab", name="Try it yourself").click()
        choose(page, 2, "cup")
        press(page, "Move it")
        expect(page.get_by_text("Now click the place")).to_be_visible()
        canvas = page.locator("canvas").first
        box = canvas.bounding_box()
        # Off the route. On it, the robot kicks the cup, which may roll back into its sight.
        canvas.click(position={"x": 0.64 * box["width"], "y": 0.64 * box["height"]}, force=True)
        expect(sentence).to_contain_text("cup because it is not where I last saw it")
    demo.interrupt()


def test_another_agent_is_asked_in_a_study_condition_that_is_logged(client, browser, tmp_path):
    log = tmp_path / "study.jsonl"
    options = "--agent", "minigrid", "--condition", "q_values", "--study-log", log, "--port", 0
    demo = client.command("demo", *options, "--real-time-factor", 0.5)
    with opened(browser, demo) as page:
        expect(page.get_by_text("or click a place")).to_be_visible()
        page.get_by_role("button", name=re.compile("left")).click()
        expect(page.locator(".answer .words")).to_contain_text("My average value is")
        shown = page.locator(".answer .words").inner_text()
        expect(page.locator(".heat")).to_have_count(0)
    events = [json.loads(line) for line in log.read_text().splitlines()]
    assert [event["event"] for event in events[:4]] == ["start", "opened", "clicked", "shown"]
    assert (events[0]["condition"], events[3]["text"]) == ("q_values", shown)
    demo.interrupt()


def test_the_action_based_condition_hides_the_cause(client, browser, tmp_path):
    heard = client.listen_late(msg.FailureExplanation, "failure_explanation")
    demo = client.command(
        "demo", "--condition", "action_based", "--scenario", "none", *FETCH, cwd=tmp_path
    )
    client.until(lambda: client.node.count_subscribers("simulator_status") > 1)
    client.call(StartTask, "start_task", scenario="too_far", object="cup", seed=1)
    client.until(lambda: heard)
    with opened(browser, demo) as page:
        expect(page.locator(".sentence")).to_have_text("I could not grasp the cup.")
        assert heard[0].cause == "too_far"
        assert not re.search("far|closer|Pause|Take hold", page.locator("body").inner_text())
    (log,) = tmp_path.glob("study-action_based-*.jsonl")
    assert '"text": "I could not grasp the cup."' in log.read_text()
    demo.interrupt()


def test_a_real_robots_page_is_read_only_keeps_text_as_text_and_comes_back(client, browser):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    monitor = client.command("monitor", "--viewer", "--port", port)
    with opened(browser, monitor) as page:
        status = page.get_by_role("status")
        expect(status).to_contain_text("Waiting for an action server")
        fields = {"action": "dock", "text": MARKUP, "recovery": "<b>Push me.</b>"}
        assert client.call(ReportFailure, "report_failure", **fields).success
        expect(page.locator(".sentence")).to_have_text(MARKUP)
        expect(page.locator(".card .advice")).to_contain_text("<b>Push me.</b>")
        expect(page.locator(".mantine-Button-root:visible, .ex img")).to_have_count(0)
        assert not client.node.count_clients("apply_recovery")

        monitor.suspend()
        expect(status).to_contain_text("The robot has been silent")
        monitor.child("viewer").kill()
        expect(status.locator(".lost")).to_be_visible()
        monitor.resume()
        expect(status).to_contain_text("Waiting for an action server")
        expect(status.locator(".lost")).to_be_hidden()
        expect(page.locator(".sentence")).to_have_text(MARKUP)
    monitor.interrupt()


def test_a_host_that_is_not_this_computers_stops_the_demo_with_one_line(client):
    demo = client.command("demo", *FETCH, "--host", "192.0.2.1")
    assert demo.wait() == 2
    assert "Cannot serve the page on '192.0.2.1'" in demo.output
    assert "Traceback" not in demo.output
