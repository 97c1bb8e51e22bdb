"""No message or request crashes or hangs a node."""

from math import inf, nan

import pytest

pytest.importorskip("rclpy")

from hypothesis import given, settings
from hypothesis import strategies as st
from rcl_interfaces.srv import ListParameters
from rosidl_parser import definition as idl
from std_srvs.srv import Trigger
from visualization_msgs.msg import MarkerArray

from expexp_ros import msg, srv
from expexp_ros.nodes.support import qos
from expexp_ros.nodes.support.interfaces import import_interface

NAMES = [
    "",
    "fetch",
    "cup",
    "grasp",
    "north",
    "none",
    "heatmap",
    "reach",
    "{object}",
    "<b>",
    "x" * 300,
]
TEXTS = st.sampled_from(NAMES) | st.text(st.characters(min_codepoint=1, codec="utf-8"), max_size=6)
BASIC = {
    "boolean": st.booleans(),
    "double": st.floats() | st.floats(0, 8),
    "float": st.floats(-1e30, 1e30) | st.sampled_from([nan, inf]),
    "uint8": st.integers(0, 4),
    "int32": st.integers(0, 9) | st.integers(-(2**31), 2**31 - 1),
    "uint32": st.integers(0, 2**32 - 1),
    "int64": st.integers(-2, 3) | st.integers(-(2**63), 2**63 - 1),
}
TOPICS = {
    "task_state": msg.TaskState,
    "failure_explanation": msg.FailureExplanation,
    "active_failures": msg.ActiveFailures,
    "task_narration": msg.Narration,
    "agent_step": msg.AgentStep,
    "agent_view": msg.AgentView,
    "simulator_status": msg.SimulatorStatus,
    "house_markers": MarkerArray,
}
SERVICES = {
    "explain_why_not": srv.ExplainWhyNot,
    "start_task": srv.StartTask,
    "move_object": srv.MoveObject,
    "report_failure": srv.ReportFailure,
    "apply_recovery": Trigger,
}
NODES = "simulator", "failure_explainer", "why_not", "monitor", "viewer"


def values(kind):
    if isinstance(kind, idl.BasicType):
        return BASIC[kind.typename]
    if isinstance(kind, idl.NamespacedType):
        return messages(import_interface("/".join(kind.namespaced_name())))
    if isinstance(kind, idl.AbstractSequence):
        return st.lists(values(kind.value_type), max_size=min(getattr(kind, "maximum_size", 4), 4))
    return TEXTS


def fields(kind):
    names = kind.get_fields_and_field_types()
    return st.fixed_dictionaries(
        {}, optional=dict(zip(names, map(values, kind.SLOT_TYPES), strict=False))
    )


def messages(kind):
    return fields(kind).map(lambda given: kind(**given))


@pytest.fixture(scope="module")
def system(shared_client):
    options = {"simulator": {"simulator": "mujoco"}, "viewer": {"shows": "fetch", "port": 0}}
    processes = [shared_client.start_node(name, **options.get(name, {})) for name in NODES]
    processes[-1].wait_for("The page is at")
    for name in NODES[1:4]:
        shared_client.health(name, lambda _: True)
    yield shared_client, {t: shared_client.publisher(k, t, qos.HISTORY) for t, k in TOPICS.items()}
    for process in processes:
        process.interrupt()


def still_answers(client):
    return all(
        client.call(ListParameters, f"{name}/list_parameters").result.names for name in NODES
    )


@pytest.mark.parametrize("topic", TOPICS)
def test_every_node_outlives_any_message(system, topic):
    client, publishers = system

    @settings(max_examples=40)
    @given(messages(TOPICS[topic]))
    def send(message):
        publishers[topic].publish(message)
        client.spin_for(0.01)

    send()
    assert still_answers(client)


@pytest.mark.parametrize("service", SERVICES)
def test_any_request_is_served_or_refused_with_a_reason(system, service):
    client, _ = system

    @settings(max_examples=40)
    @given(fields(SERVICES[service].Request))
    def ask(request):
        reply = client.call(SERVICES[service], service, **request)
        assert reply.success or (reply.message and "Traceback" not in reply.message)

    ask()
    assert still_answers(client)
