"""The part of the page that asks "why not?"."""

from collections.abc import Callable, Sequence

from expexp_ros.viewer.camera import Camera
from expexp_ros.viewer.cards import card
from expexp_ros.viewer.context import PageContext, Reply
from expexp_ros.viewer.figures import Place
from expexp_ros.viewer.ways import draw_heat, draw_ways
from expexp_ros.why_not.answer import Answer, HeatMap

MOST_BUTTONS = 5
VALUE = "value"
"""The heat map of the agent's own estimate."""
SHADINGS = {VALUE: "I expect more reward"}


class WhyNotPanel:
    """Lets a person go back to a choice, ask about another, and see the answer.

    `step` is the choice that they have gone back to, or None while the page follows the robot.
    """

    def __init__(self, context: PageContext, camera: Camera) -> None:
        self._context = context
        self._camera = camera
        gui = context.gui
        self.step: int | None = None
        self._followed: int | None = None
        self._chooser = "", ""
        self._question = ""
        self._question_number = 0
        self._start_is_due = False
        self._unanswered = 0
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
        view_model = self._context.view_model
        step_is_gone = self.step is not None and self.step not in view_model.choices
        if view_model.chooser != self._chooser or step_is_gone:
            self._chooser = view_model.chooser
            self.follow()
        self._slider.disabled = not view_model.choices
        if not view_model.choices:
            self._prompt.content = card("note", "I have not chosen a way yet.")
            return
        step = self._step()
        choice = view_model.choices[step]
        first = min(view_model.choices)
        self._slider.min = first
        self._slider.max = max(*view_model.choices, first + 1)
        if self.step is None:
            self._move_slider(step)
        elif self._start_is_due and not self._unanswered:  # Or dragging would queue many.
            self._start_is_due = False
            self._request(self._show_start, actions=[choice.action])
        how = "Pick something else" + (", or click a place." if self._camera.extent else ".")
        self._prompt.content = card("note", f"At step {step} I chose “{choice.action}”. {how}")
        if choice.valid != self._valid:
            self._offer(choice.valid)

    def follow(self) -> None:
        """Put the answer away, and go back to the latest choice."""
        self.step = self._followed = None
        self._put_away()

    def ask_place(self, place: Place) -> None:
        if self._camera.extent:
            self._ask("Why not go there?", place=[place])

    def _step(self) -> int:
        return max(self._context.view_model.choices) if self.step is None else self.step

    def _offer(self, actions: tuple[str, ...]) -> None:
        """Show a button for each action, or a list if there are many."""
        self._valid = actions
        self._buttons.options = actions
        self._buttons.visible = 0 < len(actions) <= MOST_BUTTONS
        self._list.options = ("…", *actions)
        self._list.visible = len(actions) > MOST_BUTTONS

    def _move_slider(self, step: int) -> None:
        """Follow the robot to a new step. Setting it again would erase a person's unread input."""
        if step != self._followed:
            self._slider.value = self._followed = step

    def _go_back(self, step: int) -> None:
        choices = self._context.view_model.choices
        if choices:
            self._context.pause(True)
            self.step = min(choices, key=lambda known: abs(known - step))
            self._put_away()
            self._start_is_due = True

    def _show_start(self, reply: Reply) -> None:
        """Draw where the robot was at that step, and the way that it took."""
        if reply.answer and self._camera.extent:
            ways = draw_ways(reply.answer, self._camera.extent)
            self._context.renderer.show("ways", [way for way in ways if way.group != "user_path"])

    def _ask_action(self, action: str) -> None:
        if action in self._valid:
            self._list.value = "…"
            self._ask(f"Why not “{action}”?", actions=[action])

    def _ask(self, question: str, actions: Sequence[str] = (), place: Sequence[Place] = ()) -> None:
        context = self._context
        if not context.view_model.choices:
            return
        context.pause(True)
        self.step = self._step()
        self._put_away()
        self._question = f"Step {self.step}: {question}"
        self._words.content = card("note", "Let me think…")
        self._request(self._show_answer, actions, place, mode=context.condition.mode or "")
        if context.condition.everything:
            chosen = context.view_model.choices[self.step].action
            self._request(self._show_maps, actions=[chosen], mode="heatmap")

    def _request(
        self,
        then: Callable[[Reply], None],
        actions: Sequence[str],
        place: Sequence[Place] = (),
        mode: str = "",
    ) -> None:
        """Call the why-not service. Its reply is dropped if the person has moved on since."""
        number = self._question_number
        robot_id, episode_id = self._chooser

        def hear(reply: Reply) -> None:
            self._unanswered -= 1
            if number == self._question_number:
                then(reply)

        self._unanswered += 1
        self._context.call(
            "explain_why_not",
            hear,
            actions=list(actions),
            place=place,
            robot_id=robot_id,
            episode_id=episode_id,
            step=self.step,
            mode=mode,
        )

    def _show_answer(self, reply: Reply) -> None:
        answer = self._answer = reply.answer
        if not answer:
            self._words.content = card("note", reply.message, "refused")
            self._context.log.write("shown", question=self._question, refusal=reply.message)
            return
        self._context.log.write(
            "shown",
            question=self._question,
            text=answer.text,
            episode=answer.episode_id,
            agent_path=answer.agent_path.actions,
            user_path=answer.user_path.actions,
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
        if not self._answer:
            return
        shading = ""
        if self._camera.extent:
            figures = draw_ways(self._answer, self._camera.extent)
            heat = self._maps.get(self._shading.value if self._shading.visible else VALUE)
            if heat:
                figures.append(draw_heat(heat))
                shading = SHADINGS.get(heat.name, f"more influence of the {heat.name}")
            self._context.renderer.show("ways", figures)
        self._words.content = card("answer", self._question, self._answer, shading)

    def _put_away(self) -> None:
        self._question_number += 1
        self._start_is_due = False
        self._answer = None
        self._maps = {}
        self._words.content = ""
        self._shading.visible = False
        self._context.renderer.show("ways", [])
