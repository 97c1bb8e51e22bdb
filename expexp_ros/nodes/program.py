"""Run one node as a program. Nothing heavy is imported before Ctrl-C is taken care of."""

import os
import signal
import sys
from contextlib import nullcontext
from importlib import import_module

from expexp_ros.extras import exiting_on_bad_input
from expexp_ros.nodes.bringup.supervisor import Supervisor

NODES = {
    "simulator": "SimulatorNode",
    "failure_explainer": "FailureExplainerNode",
    "why_not": "WhyNotNode",
    "agent_runner": "AgentRunnerNode",
    "monitor": "MonitorNode",
    "viewer": "ViewerNode",
}


def main(
    name: str,
    arguments: list[str] = sys.argv,
    others: Supervisor | None = None,
    parent: int | None = None,
) -> None:
    """Run the node, and `others` beside it, until a signal or the end of the process `parent`."""
    for number in signal.SIGINT, signal.SIGTERM:
        signal.signal(number, lambda *_: os._exit(0))
    # These networks are small: more threads would only take cores from the robot.
    for variable in "OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS":
        os.environ[variable] = "1"
    with exiting_on_bad_input():
        from expexp_ros.nodes.support.runtime import running

        node_class = getattr(import_module(f"expexp_ros.nodes.{name}"), NODES[name])
        with running(node_class, arguments) as spinner, others or nullcontext():
            if others:
                spinner.node.every(0.2, others.check)
            spinner.spin_until(lambda: parent not in (None, os.getppid()))


if __name__ == "__main__":
    main(sys.argv[1], parent=int(sys.argv[2]))
