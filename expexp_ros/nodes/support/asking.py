"""Ask a running system "why not?"."""

import os
from typing import Any

import expexp_ros.srv as srv
from expexp_ros.errors import ExpexpError
from expexp_ros.nodes.support.base import BaseNode
from expexp_ros.nodes.support.conversions import plain_from_ros
from expexp_ros.nodes.support.runtime import running

RANGE = "ROS_AUTOMATIC_DISCOVERY_RANGE"


def ask_why_not(namespace: str, timeout: float, **question: Any) -> dict[str, Any] | None:
    """The response's fields, or None after Ctrl-C. `question` holds the request's fields."""
    os.environ.setdefault(RANGE, "LOCALHOST")
    with running(lambda: BaseNode(f"why_not_client_{os.getpid()}", namespace), []) as spinner:
        client = spinner.node.create_client(srv.ExplainWhyNot, "explain_why_not")
        if spinner.spin_until(client.service_is_ready, timeout):
            future = client.call_async(srv.ExplainWhyNot.Request(**question))
            if spinner.spin_until(future.done, timeout):
                if not (response := future.result()).success:
                    raise ExpexpError(response.message)
                return plain_from_ros(response)
        if spinner.interrupted:
            return None
        raise ExpexpError(
            f"No answer from {client.service_name} within {timeout:g} s. Start `expexp-ros demo`, "
            f"or check the namespace, ROS_DOMAIN_ID and {RANGE} (now {os.environ[RANGE]})."
        )
