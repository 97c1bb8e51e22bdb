"""Plain-language explanations of a robot's failures and choices."""

from importlib import import_module
from pkgutil import extend_path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from expexp_ros.errors import ExpexpError as ExpexpError
    from expexp_ros.failure.explainer import Explainer as Explainer
    from expexp_ros.failure.incident import Diagnoser as Diagnoser
    from expexp_ros.failure.incident import Diagnosis as Diagnosis
    from expexp_ros.failure.incident import Incident as Incident
    from expexp_ros.task.events import Log as Log
    from expexp_ros.task.events import Reading as Reading
    from expexp_ros.task.explanation import Explanation as Explanation
    from expexp_ros.task.state import ActionState as ActionState
    from expexp_ros.task.state import Entity as Entity
    from expexp_ros.task.state import Status as Status
    from expexp_ros.task.state import TaskState as TaskState
    from expexp_ros.task.tracker import Tracker as Tracker
    from expexp_ros.why_not.agent import Agent as Agent
    from expexp_ros.why_not.problem import Problem as Problem
    from expexp_ros.why_not.service import WhyNotService as WhyNotService

# The generated `msg` and `srv` lie in the install prefix, also when this source is a checkout.
__path__ = extend_path(__path__, __name__)

_EXPORTS = {
    "errors": ["ExpexpError"],
    "failure.explainer": ["Explainer"],
    "failure.incident": ["Diagnoser", "Diagnosis", "Incident"],
    "task.events": ["Log", "Reading"],
    "task.explanation": ["Explanation"],
    "task.state": ["ActionState", "Entity", "Status", "TaskState"],
    "task.tracker": ["Tracker"],
    "why_not.agent": ["Agent"],
    "why_not.problem": ["Problem"],
    "why_not.service": ["WhyNotService"],
}
_MODULE_OF = {name: module for module, names in _EXPORTS.items() for name in names}
__all__ = sorted(_MODULE_OF)  # noqa: PLE0605


def __getattr__(name: str) -> Any:
    """Import a name when it is first used, so that `expexp_ros.msg` needs none of our libraries."""
    if name not in _MODULE_OF:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULE_OF[name]}"), name)
