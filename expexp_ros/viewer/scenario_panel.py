"""The part of the page that runs a scenario, or lets a person move a thing."""

from collections.abc import Callable, Sequence
from typing import Any

from expexp_ros.viewer.cards import card
from expexp_ros.viewer.context import PageContext, Reply, unless_refused
from expexp_ros.viewer.figures import Place
from expexp_ros.viewer.scenery import THINGS

SCENARIO_LABELS = {
    "occluded": "Something hides it",
    "too_far": "It is too far away",
    "cluttered": "Something is too close to it",
    "not_present": "It is not there",
    "mislocalized": "The robot gets lost",
    "motor_fault": "A wheel motor is weak",
    "dropped": "The robot drops it",
    "path_blocked": "The way is blocked",
    "place_occupied": "Its spot is taken",
    "too_wide": "It is too wide",
    "camera_fault": "The camera is faulty",
    "emergency_stop": "The emergency stop is pressed",
    "none": "Nothing goes wrong",
}


class ScenarioPanel:
    """The tab "Try it yourself", in which a person brings about a failure.

    While `moving`, the next click in the scene is where the chosen thing goes.
    """

    def __init__(self, context: PageContext, go_on: Callable[[], None]) -> None:
        self._context = context
        self._go_on = go_on
        gui = context.gui
        self.moving = False
        self._object = gui.add_dropdown("Fetch the", [""])
        self._scenario = gui.add_dropdown("What happens", [""])
        self._run_button = context.add_button("Run it", self._run)
        self._thing = gui.add_dropdown("Or move the", [""])
        self._move_button = context.add_button("Move it", self._pick_up, color="gray")
        self._note = gui.add_html("")

    def refresh(self) -> None:
        episode = self._context.view_model.episode
        things = [it.text for it in self._context.renderer.figures("scene") if it.group == THINGS]
        _offer(self._object, episode.objects)
        _offer(self._scenario, [SCENARIO_LABELS.get(name, name) for name in episode.scenarios])
        _offer(self._thing, sorted(things))
        self._run_button.disabled = not episode.scenarios
        self._move_button.disabled = not things

    def put_down(self, place: Place) -> None:
        then = unless_refused(self._go_on, self._note)
        self._context.call("move_object", then, name=self._thing.value, position=place)

    def cancel(self) -> None:
        self.moving = False
        self._note.content = ""

    def _run(self) -> None:
        episode = self._context.view_model.episode
        names = {SCENARIO_LABELS.get(name, name): name for name in episode.scenarios}
        self._context.call(
            "start_task",
            self._await_scene(self._go_on),
            object=self._object.value,
            scenario=names.get(self._scenario.value, self._scenario.value),
            seed=(episode.seed + 1) % 2**32,
            skip_harmless=True,
        )

    def _pick_up(self) -> None:
        episode = self._context.view_model.episode
        self._context.pause(True)
        if episode.outcome == "succeeded":
            # A thing that was moved before the new scene stood would be put back by it.
            then = self._await_scene(self._ask_for_place)
            self._context.call("start_task", then, object=episode.object, seed=episode.seed)
        else:
            self._ask_for_place()

    def _await_scene(self, next_step: Callable[[], None]) -> Callable[[Reply], None]:
        """Say that the scene is being set. Returns the handler of the simulator's reply."""
        self._note.content = card("note", "Setting the scene…")
        return unless_refused(next_step, self._note)

    def _ask_for_place(self) -> None:
        self.moving = True
        self._note.content = card("note", "Now click the place where it should go.")


def _offer(dropdown: Any, options: Sequence[str]) -> None:
    if options and dropdown.options != tuple(options):
        dropdown.options = tuple(options)
