import json
import math

import pytest

from expexp_ros.errors import ExpexpError
from expexp_ros.sources.recording import Recorder, read_header, read_recording
from expexp_ros.task import events
from expexp_ros.task.state import ActionState, Entity, Status, TaskState

STATE = TaskState(
    1.0,
    entities=(Entity("cup", (1.0, 2.0, 3.0), (0.1, 0.1, 0.1)),),
    actions=(ActionState("move", Status.FAILED, 2),),
    signals={"far": math.inf},
)
ABOUT = "/plan", "nav2_msgs/action/ComputePathToPose", "g"
EVENTS = [
    events.Reading(0.0, "/a", {"number": 1.0, "text": "1.0\nü"}),
    events.Velocity(0.1, True, 0.2, 0.0),
    events.Heard(0.2, "/scan", 0.1),
    events.Wiring(0.3, "/cmd_vel", ("a",), ("a",)),
    events.Diagnosed(0.4, {"fan": "hot"}, ("lamp",)),
    events.Goal(1.0, *ABOUT, "active", 0.0),
    events.Goal(2.0, *ABOUT, "aborted", None, {"error_code": 208.0}),
]


def record(folder, happenings, **options):
    recorder = Recorder(folder, events.Settings(**options))
    for event in happenings:
        recorder.write(event)
    recorder.end()
    return recorder.path


def test_every_kind_of_event_comes_back_as_it_was(tmp_path):
    everything = [*EVENTS, events.Report(3.0, "open", "e"), events.State(4.0, STATE)]
    everything += [
        events.Server(5.0, "/plan"),
        events.Silence(6.0, "/a"),
        events.Log(7.0, "/n", "hi"),
    ]
    assert list(read_recording(record(tmp_path, everything), pytest.fail))[1:] == everything


def test_a_file_cut_anywhere_gives_its_whole_lines_and_a_warning(tmp_path):
    path = record(tmp_path, EVENTS)
    data = path.read_bytes()
    for end in range(data.index(b"\n") + 1, len(data) - 1, 7):
        path.write_bytes(data[:end])
        found = list(read_recording(path, (warnings := []).append))[1:]
        assert found == EVENTS[: len(found)]
        assert len(found) >= data[:end].count(b"\n") - 1
        assert len(warnings) == 1


def test_a_newer_version_is_refused(tmp_path):
    path = record(tmp_path, EVENTS)
    path.write_text(path.read_text().replace('"version":2', '"version":3'))
    with pytest.raises(ExpexpError, match="of version 3"):
        read_header(path)


def test_explain_gives_a_timeline(tmp_path, command):
    path = record(tmp_path, EVENTS)
    status, output, _ = command("explain", tmp_path)
    assert status == 0
    assert output.splitlines()[:4] == [
        path.stem,
        "     0.0 s  /plan started",
        "     1.0 s  /plan aborted",
        "     1.0 s  I could not plan a route because I found no free route to the destination.",
    ]


def test_a_recording_replays_with_its_own_settings_unless_told_otherwise(tmp_path, command):
    record(tmp_path, EVENTS, actions=("/navigate",))
    assert json.loads(command("explain", tmp_path, "--json")[1])["cause"] == "none"
    assert (
        json.loads(command("explain", tmp_path, "--json", "--action", "plan")[1])["cause"]
        == "no_path"
    )
