"""What the parts of the page share: the widgets, the model, the renderer and the robot's services."""

from collections.abc import Awaitable, Callable
from queue import SimpleQueue
from typing import Any, NamedTuple, Protocol

from expexp_ros.viewer.renderer import Renderer
from expexp_ros.viewer.server import PageServer
from expexp_ros.viewer.study import Condition, StudyLog
from expexp_ros.viewer.view_model import ViewModel
from expexp_ros.why_not.answer import Answer


class Reply(NamedTuple):
    """A service's response."""

    success: bool
    message: str
    answer: Answer | None = None


class Services(Protocol):
    def __call__(self, service: str, then: Callable[[Reply], None], /, **request: Any) -> None:
        """Call a service without waiting. `then` is always told how it went."""


class PageContext:
    """viser's threads only queue what is clicked. It is acted on in `work`."""

    def __init__(
        self,
        server: PageServer,
        model: ViewModel,
        condition: Condition,
        log: StudyLog,
        call: Services,
    ) -> None:
        self.gui: Any = server.gui
        self.renderer = Renderer(server)
        self.model, self.condition, self.log, self.call = model, condition, log, call
        self._jobs: SimpleQueue[Callable[[], None]] = SimpleQueue()
        server.on_client_connect(self._logging("opened"))
        server.on_client_disconnect(self._logging("closed"))

    def handler(
        self,
        control: str,
        act: Callable[[Any], None],
        value: Callable[[Any], Any] = lambda event: event.target.value,
    ) -> Callable[[Any], Awaitable[None]]:
        """A viser callback that logs a person's use of `control`, and gives `act` its value.

        viser runs a coroutine at once. A function waits for a thread, while the value may change.
        """

        async def receive(event: Any) -> None:
            given = value(event)

            def job() -> None:
                self.log.write("clicked", browser=event.client_id, control=control, value=given)
                act(given)

            if event.client_id is not None:
                self._jobs.put(job)

        return receive

    def button(self, label: str, act: Callable[[], None], **looks: Any) -> Any:
        button = self.gui.add_button(label, **looks)
        button.on_click(self.handler(label, lambda _: act()))
        return button

    def pause(self, paused: bool) -> None:
        self.call("pause_agent", lambda _: None, data=paused)

    def work(self) -> None:
        while not self._jobs.empty():
            self._jobs.get()()

    def _logging(self, event: str) -> Callable[[Any], None]:
        return lambda client: self._jobs.put(
            lambda: self.log.write(event, browser=client.client_id)
        )
