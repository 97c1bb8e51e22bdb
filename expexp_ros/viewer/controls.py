"""The page's buttons and tabs, for a simulated robot or an agent."""

from expexp_ros.viewer.asking import Asking
from expexp_ros.viewer.cards import card
from expexp_ros.viewer.desk import Desk, Reply
from expexp_ros.viewer.director import Director
from expexp_ros.viewer.trying import Trying

PAUSE, GO_ON, NEXT = "Pause", "Go on", "Next run"


class Controls:
    """With `fetch`, there are scenarios, things and failures too."""

    def __init__(self, desk: Desk, director: Director, fetch: bool) -> None:
        self._desk, self._director, gui = desk, director, desk.gui
        self._apply = desk.button("Do this and try again", self._apply_advice, visible=False)
        self._refusal = gui.add_html("")
        self._playing = gui.add_button_group("The robot", [PAUSE, NEXT])
        self._playing.on_click(desk.handler("play", self._play))
        self._trying: Trying | None = None
        if fetch and desk.condition.everything:
            tabs = gui.add_tab_group()
            with tabs.add_tab("Why not?"):
                self._asking = Asking(desk, director)
            with tabs.add_tab("Try it yourself"):
                self._trying = Trying(desk, self._go_on)
            with tabs.add_tab("Earlier"):
                self._earlier = gui.add_html("")
        else:
            self._asking = Asking(desk, director)
        desk.stage.on_click(desk.handler("place", self._on_place, director.place_of))

    def refresh(self) -> None:
        story, trying = self._desk.story, self._trying
        self._playing.options = GO_ON if story.paused else PAUSE, NEXT
        self._asking.refresh()
        if trying:
            trying.refresh()
            self._earlier.content = card("earlier", story.earlier, False)
            self._apply.visible = bool(story.failure and story.failure.said.recovery.verb)
            if not story.failure:
                self._refusal.content = ""
        self._director.refresh(self._asking.step)

    def _apply_advice(self) -> None:
        def then(reply: Reply) -> None:
            if reply.success:
                self._go_on()
            else:
                self._refusal.content = card("note", reply.message, "refused")

        self._desk.call("apply_recovery", then)

    def _play(self, pressed: str) -> None:
        if pressed == NEXT:
            self._desk.call("reset_agent", lambda _: self._go_on())
        elif pressed == PAUSE:
            self._desk.pause(True)
        else:
            self._go_on()

    def _go_on(self) -> None:
        self._asking.follow()
        if self._trying:
            self._trying.cancel()
        self._desk.pause(False)

    def _on_place(self, place: tuple[float, float] | None) -> None:
        if place and self._trying and self._trying.moving:
            self._trying.put_down(place)
        elif place:
            self._asking.ask_place(place)
