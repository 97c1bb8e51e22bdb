"""The page's buttons and tabs, for a simulated robot or an agent."""

from expexp_ros.viewer.camera import Camera
from expexp_ros.viewer.cards import card
from expexp_ros.viewer.context import PageContext, unless_refused
from expexp_ros.viewer.figures import Place
from expexp_ros.viewer.scenario_panel import ScenarioPanel
from expexp_ros.viewer.why_not_panel import WhyNotPanel

PAUSE = "Pause"
GO_ON = "Go on"
NEXT = "Next run"


class Controls:
    """Lets a person pause the robot and ask it; with `fetch`, also set scenarios and mend them."""

    def __init__(self, context: PageContext, camera: Camera, fetch: bool) -> None:
        self._context = context
        self._camera = camera
        gui = context.gui
        self._apply = context.add_button("Do this and try again", self._apply_advice, visible=False)
        self._refusal = gui.add_html("")
        self._playback = gui.add_button_group("The robot", [PAUSE, NEXT])
        self._playback.on_click(context.handler("play", self._play))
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
        view_model = self._context.view_model
        self._playback.options = GO_ON if view_model.paused else PAUSE, NEXT
        self._why_not.refresh()
        if self._scenarios:
            self._scenarios.refresh()
            self._earlier.content = card("earlier", view_model.earlier, False)
            self._apply.visible = bool(view_model.failure and view_model.failure.said.recovery.verb)
            if not view_model.failure:
                self._refusal.content = ""
        self._camera.refresh(self._why_not.step)

    def _apply_advice(self) -> None:
        self._context.call("apply_recovery", unless_refused(self._go_on, self._refusal))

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

    def _on_place(self, place: Place | None) -> None:
        if place and self._scenarios and self._scenarios.moving:
            self._scenarios.put_down(place)
        elif place:
            self._why_not.ask_place(place)
