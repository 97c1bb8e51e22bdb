"""The part of the page that runs a scenario, or lets a person move a thing."""

from collections.abc import Callable

from expexp_ros.viewer.cards import card
from expexp_ros.viewer.context import PageContext, Reply
from expexp_ros.viewer.scenery import THINGS

TROUBLES = {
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
    """While `moving`, the next click in the scene is where the chosen thing goes."""

    def __init__(self, context: PageContext, go_on: Callable[[], None]) -> None:
        self._context, self._go_on, gui = context, go_on, context.gui
        self.moving = False
        self._object = gui.add_dropdown("Fetch the", [""])
        self._trouble = gui.add_dropdown("What happens", [""])
        self._run_button = context.button("Run it", self._run)
        self._thing = gui.add_dropdown("Or move the", [""])
        self._move_button = context.button("Move it", self._pick_up, color="gray")
        self._note = gui.add_html("")

    def refresh(self) -> None:
        run = self._context.model.episode
        things = [it.text for it in self._context.renderer.figures("scene") if it.group == THINGS]
        troubles = [TROUBLES.get(name, name) for name in run.scenarios]
        for choices, options in (
            (self._object, run.objects),
            (self._trouble, troubles),
            (self._thing, sorted(things)),
        ):
            if options and choices.options != tuple(options):
                choices.options = tuple(options)
        self._run_button.disabled, self._move_button.disabled = not run.scenarios, not things

    def put_down(self, place: tuple[float, float]) -> None:
        self._context.call(
            "move_object", self._then(self._go_on), name=self._thing.value, position=place
        )

    def cancel(self) -> None:
        self.moving, self._note.content = False, ""

    def _run(self) -> None:
        run, chosen = self._context.model.episode, self._trouble.value
        scenario = next((name for name in run.scenarios if TROUBLES.get(name) == chosen), chosen)
        task = {"object": self._object.value, "scenario": scenario, "seed": (run.seed + 1) % 2**32}
        self._set_scene(self._go_on, skip_harmless=True, **task)

    def _pick_up(self) -> None:
        run = self._context.model.episode
        self._context.pause(True)
        if run.outcome == "succeeded":
            # A thing that was moved before the new scene stood would be put back by it.
            self._set_scene(self._ask_for_place, object=run.object, seed=run.seed)
        else:
            self._ask_for_place()

    def _set_scene(self, next_step: Callable[[], None], **task: object) -> None:
        self._note.content = card("note", "Setting the scene…")
        self._context.call("start_task", self._then(next_step), **task)

    def _ask_for_place(self) -> None:
        self.moving = True
        self._note.content = card("note", "Now click the place where it should go.")

    def _then(self, next_step: Callable[[], None]) -> Callable[[Reply], None]:
        """A reply handler that takes the next step, or shows why the robot refused."""

        def hear(reply: Reply) -> None:
            if reply.success:
                next_step()
            else:
                self._note.content = card("note", reply.message, "refused")

        return hear
