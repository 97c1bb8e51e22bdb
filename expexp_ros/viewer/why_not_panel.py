"""The part of the page that asks "why not?"."""

from collections.abc import Callable
from typing import Any

from expexp_ros.viewer.camera import Camera
from expexp_ros.viewer.cards import card
from expexp_ros.viewer.context import PageContext, Reply
from expexp_ros.viewer.ways import draw_heat, draw_ways
from expexp_ros.why_not.answer import Answer, HeatMap

MOST_BUTTONS = 5
VALUE = "value"
"""The heat map of the agent's own estimate."""
SHADINGS = {VALUE: "I expect more reward"}


class WhyNotPanel:
    """`step` is the choice that a person has gone back to, or None while the page follows."""

    def __init__(self, context: PageContext, camera: Camera) -> None:
        self._context, self._camera, gui = context, camera, context.gui
        self.step: int | None = None
        self._followed: int | None = None
        self._chooser, self._asked, self._question = ("", ""), 0, ""
        self._start_is_due, self._unanswered = False, 0
        self._valid: tuple[str, ...] = ()
        self._answer: Answer | None = None
        self._maps: dict[str, HeatMap] = {}
        self._slider = gui.add_slider("Step", 0, 1, 1, 0, marks=(), disabled=True)
        self._slider.on_update(context.handler("step", self._go_back))
        self._prompt = gui.add_html("")
        self._buttons = gui.add_button_group("Why not", [""], visible=False)
        self._buttons.on_click(context.handler("why not", self._ask_action))
        self._list = gui.add_dropdown("Why not", [""], visible=False)
        self._list.on_update(context.handler("why not", self._ask_action))
        self._words = gui.add_html("")
        self._shading = gui.add_dropdown("Shade by", [""], visible=False)
        self._shading.on_update(context.handler("shade by", lambda _: self._draw()))

    def refresh(self) -> None:
        model = self._context.model
        if model.chooser != self._chooser or not (self.step is None or self.step in model.choices):
            self._chooser = model.chooser
            self.follow()
        self._slider.disabled = not model.choices
        if not model.choices:
            self._prompt.content = card("note", "I have not chosen a way yet.")
            return
        first, last = min(model.choices), max(model.choices)
        choice = model.choices[step := self._step()]
        self._slider.min, self._slider.max = first, max(last, first + 1)
        if self.step is None:
            self._move_slider(step)
        elif self._start_is_due and not self._unanswered:  # Or dragging would queue many.
            self._start_is_due = False
            self._request(self._show_start, actions=[choice.action])
        how = "Pick something else" + (", or click a place." if self._camera.extent else ".")
        self._prompt.content = card("note", f"At step {step} I chose “{choice.action}”. {how}")
        if choice.valid != self._valid:
            self._valid, few = choice.valid, len(choice.valid) <= MOST_BUTTONS
            self._buttons.options, self._list.options = choice.valid, ("…", *choice.valid)
            self._buttons.visible, self._list.visible = few and bool(choice.valid), not few

    def follow(self) -> None:
        """Put the answer away, and go back to the latest choice."""
        self.step = self._followed = None
        self._put_away()

    def ask_place(self, place: tuple[float, float]) -> None:
        if self._camera.extent:
            self._ask("Why not go there?", place=place)

    def _step(self) -> int:
        return max(self._context.model.choices) if self.step is None else self.step

    def _move_slider(self, step: int) -> None:
        """Only to a new step, or it would erase what a person has set before that is read."""
        if step != self._followed:
            self._slider.value = self._followed = step

    def _go_back(self, step: int) -> None:
        if choices := self._context.model.choices:
            self._context.pause(True)
            self.step = min(choices, key=lambda known: abs(known - step))
            self._put_away()
            self._start_is_due = True

    def _show_start(self, reply: Reply) -> None:
        """Where the robot was at that step, and the way that it took."""
        if reply.answer and self._camera.extent:
            ways = draw_ways(reply.answer, self._camera.extent)
            self._context.renderer.show("ways", [way for way in ways if way.group != "user_path"])

    def _ask_action(self, action: str) -> None:
        if action in self._valid:
            self._list.value = "…"
            self._ask(f"Why not “{action}”?", actions=[action])

    def _ask(self, question: str, **about: Any) -> None:
        context = self._context
        if not context.model.choices:
            return
        context.pause(True)
        self.step = self._step()
        self._put_away()
        self._question = f"Step {self.step}: {question}"
        self._words.content = card("note", "Let me think…")
        self._request(self._show_answer, mode=context.condition.mode, **about)
        if context.condition.everything:
            chosen = context.model.choices[self.step].action
            self._request(self._show_maps, mode="heatmap", actions=[chosen])

    def _request(self, then: Callable[[Reply], None], **about: Any) -> None:
        """A reply is dropped if the person has moved on since."""
        asked, (robot, episode) = self._asked, self._chooser

        def hear(reply: Reply) -> None:
            self._unanswered -= 1
            if asked == self._asked:
                then(reply)

        self._unanswered += 1
        about |= {"robot_id": robot, "episode_id": episode, "step": self.step}
        self._context.call("explain_why_not", hear, **about)

    def _show_answer(self, reply: Reply) -> None:
        self._answer, log = reply.answer, self._context.log
        if not (answer := reply.answer):
            self._words.content = card("note", reply.message, "refused")
            log.write("shown", question=self._question, refusal=reply.message)
            return
        ways = {"agent_path": answer.agent_path.actions, "user_path": answer.user_path.actions}
        log.write(
            "shown", question=self._question, text=answer.text, episode=answer.episode_id, **ways
        )
        self._maps |= {heat.name: heat for heat in answer.heat_maps if heat.name == VALUE}
        self._draw()

    def _show_maps(self, reply: Reply) -> None:
        if reply.answer and self._answer and self._camera.extent:
            self._maps = {heat.name: heat for heat in reply.answer.heat_maps}
            self._shading.options = ("nothing", *self._maps)
            self._shading.value = self._answer.cause if self._answer.cause in self._maps else VALUE
            self._shading.visible = True
            self._draw()

    def _draw(self) -> None:
        if not (answer := self._answer):
            return
        shading = ""
        if extent := self._camera.extent:
            figures = draw_ways(answer, extent)
            if heat := self._maps.get(self._shading.value if self._shading.visible else VALUE):
                figures.append(draw_heat(heat))
                shading = SHADINGS.get(heat.name, f"more influence of the {heat.name}")
            self._context.renderer.show("ways", figures)
        self._words.content = card("answer", self._question, answer, shading)

    def _put_away(self) -> None:
        self._asked, self._start_is_due = self._asked + 1, False
        self._answer, self._maps, self._words.content, self._shading.visible = None, {}, "", False
        self._context.renderer.show("ways", [])
