"""The live page: how the robot is, what it says, and the steps of its task."""

import time

from expexp_ros.viewer.camera import Camera
from expexp_ros.viewer.cards import card
from expexp_ros.viewer.context import PageContext
from expexp_ros.viewer.controls import Controls

SHOWS = ("robot", "fetch", "agent")
"""A real robot's page has words alone, and nothing to press."""
PANEL_WIDTH = 420
ENDINGS = {"succeeded": "I have finished the task.", "ended": "The episode is over."}


class Page:
    """All browsers see the same page."""

    def __init__(self, context: PageContext, shows: str) -> None:
        self._context, gui, simulated = context, context.gui, shows != "robot"
        gui.configure_theme(show_logo=False, show_share_button=False, brand_color=(23, 107, 230))
        gui.main_panel.dock_left()
        gui.main_panel.set_width(PANEL_WIDTH)
        gui.add_html(card("style", simulated))
        self._status, self._steps, self._said = (gui.add_html("") for _ in range(3))
        self._camera = Camera(context) if simulated else None
        self._controls, self._earlier = None, None
        if self._camera and context.condition.mode is not None:
            self._controls = Controls(context, self._camera, fetch=shows == "fetch")
        elif context.condition.everything:
            self._earlier = gui.add_html("")
        self._logged = "", ""

    def refresh(self) -> None:
        """Show the model as it now stands."""
        context, model = self._context, self._context.model
        liveness, words = model.liveness()
        self._status.content = card("status", liveness, words, int(time.monotonic()))
        if context.condition.everything:
            self._steps.content = card("steps", model.steps())
        self._said.content = self._say(liveness)
        if self._earlier:
            self._earlier.content = card("earlier", model.earlier, True)
        if self._controls:
            self._controls.refresh()
        elif self._camera:
            self._camera.refresh()

    def _say(self, liveness: str) -> str:
        model, condition = self._context.model, self._context.condition
        failure, key, text = model.failure, "", ""
        if failure and condition.failure:
            said, key = failure.said, failure.said.failure_id
            text = said.text if condition.failure == "context" else model.failed_action_alone(said)
        if text and (key, text) != self._logged:
            self._context.log.write("shown", failure_id=key, text=text)
        self._logged = key, text
        if not condition.everything:
            return card("sentence", text, "failed")
        if failure:
            return card("failure", failure.said, failure.source)
        if ending := ENDINGS.get(model.episode.outcome):
            return card("sentence", ending, "done")
        if liveness in ("silent", "waiting"):
            return ""
        calm = "" if model.episode.episode_id else "I know of nothing that is wrong."
        return card("sentence", model.narration or calm)
