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
    """Lays out the page and keeps it up to date. All browsers see the same one."""

    def __init__(self, context: PageContext, shows: str) -> None:
        self._context = context
        gui = context.gui
        simulated = shows != "robot"
        gui.configure_theme(show_logo=False, show_share_button=False, brand_color=(23, 107, 230))
        gui.main_panel.dock_left()
        gui.main_panel.set_width(PANEL_WIDTH)
        gui.add_html(card("style", simulated))
        self._status = gui.add_html("")
        self._steps = gui.add_html("")
        self._said = gui.add_html("")
        self._camera = Camera(context) if simulated else None
        self._controls = None
        self._earlier = None
        if self._camera and context.condition.mode is not None:
            self._controls = Controls(context, self._camera, fetch=shows == "fetch")
        elif context.condition.everything:
            self._earlier = gui.add_html("")
        self._logged = "", ""

    def refresh(self) -> None:
        """Show the view model as it now stands."""
        view_model = self._context.view_model
        liveness, words = view_model.liveness()
        self._status.content = card("status", liveness, words, int(time.monotonic()))
        if self._context.condition.everything:
            self._steps.content = card("steps", view_model.steps())
        sentence = self._failure_sentence()
        self._log_shown(sentence)
        self._said.content = self._main_card(liveness, sentence)
        if self._earlier:
            self._earlier.content = card("earlier", view_model.earlier, True)
        if self._controls:
            self._controls.refresh()
        elif self._camera:
            self._camera.refresh()

    def _failure_sentence(self) -> str:
        """As much of the standing failure as the study's condition lets a person read."""
        failure = self._context.view_model.failure
        detail = self._context.condition.failure
        if not (failure and detail):
            return ""
        if detail == "context":
            return failure.said.text
        return self._context.view_model.failed_action_alone(failure.said)

    def _log_shown(self, sentence: str) -> None:
        failure = self._context.view_model.failure
        failure_id = failure.said.failure_id if failure else ""
        if sentence and (failure_id, sentence) != self._logged:
            self._context.log.write("shown", failure_id=failure_id, text=sentence)
        self._logged = failure_id, sentence

    def _main_card(self, liveness: str, sentence: str) -> str:
        if not self._context.condition.everything:
            return card("sentence", sentence, "failed")
        view_model = self._context.view_model
        failure = view_model.failure
        if failure:
            return card("failure", failure.said)
        if view_model.episode.outcome in ENDINGS:
            return card("sentence", ENDINGS[view_model.episode.outcome], "done")
        if liveness in ("silent", "waiting"):
            return ""
        calm = "" if view_model.episode.episode_id else "I know of nothing that is wrong."
        return card("sentence", view_model.narration or calm)
