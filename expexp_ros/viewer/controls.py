"""The page's buttons and tabs, for a simulated robot or an agent."""

from expexp_ros.viewer.camera import Camera
from expexp_ros.viewer.cards import card
from expexp_ros.viewer.context import PageContext, Reply
from expexp_ros.viewer.scenario_panel import ScenarioPanel
from expexp_ros.viewer.why_not_panel import WhyNotPanel

PAUSE, GO_ON, NEXT = "Pause", "Go on", "Next run"


class Controls:
    """With `fetch`, there are scenarios, things and failures too."""

    def __init__(self, context: PageContext, camera: Camera, fetch: bool) -> None:
        self._context, self._camera, gui = context, camera, context.gui
        self._apply = context.button("Do this and try again", self._apply_advice, visible=False)
        self._refusal = gui.add_html("")
        self._playing = gui.add_button_group("The robot", [PAUSE, NEXT])
        self._playing.on_click(context.handler("play", self._play))
        self._scenarios: ScenarioPanel | None = None
        if fetch and context.condition.everything:
            tabs = gui.add_tab_group()
            with tabs.add_tab("Why not?"):
                self._why_not = WhyNotPanel(context, camera)
            with tabs.add_tab("Try it yourself"):
                self._scenarios = ScenarioPanel(context, self._go_on)
            with tabs.add_tab("Earlier"):
                self._earlier = gui.add_html("")
        else:
            self._why_not = WhyNotPanel(context, camera)
        context.renderer.on_click(context.handler("place", self._on_place, camera.place_of))

    def refresh(self) -> None:
        model, scenarios = self._context.model, self._scenarios
        self._playing.options = GO_ON if model.paused else PAUSE, NEXT
        self._why_not.refresh()
        if scenarios:
            scenarios.refresh()
            self._earlier.content = card("earlier", model.earlier, False)
            self._apply.visible = bool(model.failure and model.failure.said.recovery.verb)
            if not model.failure:
                self._refusal.content = ""
        self._camera.refresh(self._why_not.step)

    def _apply_advice(self) -> None:
        def then(reply: Reply) -> None:
            if reply.success:
                self._go_on()
            else:
                self._refusal.content = card("note", reply.message, "refused")

        self._context.call("apply_recovery", then)

    def _play(self, pressed: str) -> None:
        if pressed == NEXT:
            self._context.call("reset_agent", lambda _: self._go_on())
        elif pressed == PAUSE:
            self._context.pause(True)
        else:
            self._go_on()

    def _go_on(self) -> None:
        self._why_not.follow()
        if self._scenarios:
            self._scenarios.cancel()
        self._context.pause(False)

    def _on_place(self, place: tuple[float, float] | None) -> None:
        if place and self._scenarios and self._scenarios.moving:
            self._scenarios.put_down(place)
        elif place:
            self._why_not.ask_place(place)
