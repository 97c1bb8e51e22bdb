"""Put an abort, or a reported failure, into words."""

from dataclasses import dataclass

from expexp_ros.failure.diagnosers.checks import CHECKS, Observation
from expexp_ros.failure.goals import Abort
from expexp_ros.task.catalogue import Sentences, fill
from expexp_ros.task.events import Goal, Report
from expexp_ros.task.explanation import UNKNOWN, Explanation, Recovery
from expexp_ros.task.state import ActionState, TaskState
from expexp_ros.task.tracker import failure_id

MESSAGE_FIELDS = ("error_msg", "error_string", "error_code.message", "message")
MAX_EVIDENCE = 12


@dataclass(frozen=True)
class Finding:
    """An explanation and where its cause came from: model, code, check, report or none."""

    explanation: Explanation
    source: str


def id_of(robot_id: str, episode_id: str, action: str) -> str:
    """The failure id of a goal or a report, which has only one attempt."""
    return failure_id(TaskState(0.0, robot_id, episode_id), ActionState(action, attempt=1))


class Wording:
    """A check is given as the cause only where the sentences file says that it fits the code."""

    def __init__(self, sentences: Sentences, robot_id: str) -> None:
        self._sentences, self._robot_id = sentences, robot_id

    def of_abort(self, abort: Abort) -> Finding:
        sentences, goal = self._sentences, abort.goal
        cause, origin = self._find_cause(abort)
        observations = origin.observations
        fitting = sentences.causes[cause].checks if cause != UNKNOWN else ()
        deeper = next((seen for seen in observations if seen.check in fitting), None)
        failed = sentences.type_of(goal).failed or self._name_action(goal.action)
        if deeper:
            cause, source = deeper.check, "check"
            text, recovery = self._with_cause(failed, cause, deeper.values)
        elif cause != UNKNOWN:
            source = "code"
            text, recovery = self._with_cause(failed, cause, {})
        else:
            source, recovery = "none", Recovery()
            text = self._without_cause(failed, goal, observations)
        evidence = [line for each in (abort, *abort.inner) for line in self._quote(each.goal)]
        evidence += map(self._describe, observations)
        return self._finding(goal, goal.goal_id, text, cause, recovery, evidence, source)

    def of_report(self, report: Report, observations: list[Observation]) -> Finding:
        failed = self._name_action(report.action)
        text, recovery = self._sentences.say("failed_only", failed=failed), Recovery()
        if report.cause in self._sentences.causes.keys() - CHECKS:
            text, recovery = self._with_cause(failed, report.cause, {})
        return self._finding(
            report,
            report.episode_id,
            report.text or text,
            report.cause or UNKNOWN,
            Recovery(report.recovery) if report.recovery else recovery,
            list(map(self._describe, observations)),
            "report",
        )

    def _find_cause(self, abort: Abort) -> tuple[str, Abort]:
        """The goal's own code; else the first goal within it that failed; else a code passed on."""
        sentences = self._sentences
        tasks = [a for a in abort.inner if not sentences.type_of(a.goal).is_recovery]
        options = [(sentences.cause_of(a.goal), a) for a in [abort, *(tasks or abort.inner)[:1]]]
        if not tasks or tasks[0].goal.unread:
            options.insert(1, (sentences.cause_of(abort.goal, passed_on=True), abort))
        return next((pair for pair in options if pair[0] in sentences.causes), (UNKNOWN, abort))

    def _name_action(self, action: str) -> str:
        return self._sentences.say("other_action", action=action.lstrip("/").replace("_", " "))

    def _with_cause(self, failed: str, name: str, values: dict[str, str]) -> tuple[str, Recovery]:
        cause = self._sentences.causes[name]
        text = self._sentences.say("because", failed=failed, because=fill(cause.because, **values))
        return text, Recovery(fill(cause.recovery or "", **values), cause.verb, cause.target)

    def _without_cause(self, failed: str, goal: Goal, observations: list[Observation]) -> str:
        say = self._sentences.say
        parts = [say("failed_only", failed=failed)]
        if goal.unread in self._sentences.words:
            parts.append(say(goal.unread, package=goal.action_type.partition("/")[0]))
        parts += [say("noticed", observation=self._because(seen)) for seen in observations[:1]]
        return " ".join(parts)

    def _because(self, seen: Observation) -> str:
        return fill(self._sentences.causes[seen.check].because, **seen.values)

    def _describe(self, seen: Observation) -> str:
        if evidence := self._sentences.causes[seen.check].evidence:
            return fill(evidence, **seen.values)
        return self._sentences.say("noticed", observation=self._because(seen))

    def _quote(self, goal: Goal) -> list[str]:
        say, code = self._sentences.say, self._sentences.code_of(goal)
        messages = [goal.result.get(field) for field in MESSAGE_FIELDS]
        lines = [say("code", action=goal.action, code=str(code))] if code else []
        texts = [text for text in messages if text and isinstance(text, str)]
        return lines + [say("message", action=goal.action, message=text) for text in texts]

    def _finding(
        self,
        event: Goal | Report,
        episode_id: str,
        text: str,
        cause: str,
        recovery: Recovery,
        evidence: list[str],
        source: str,
    ) -> Finding:
        explanation = Explanation(
            stamp=event.time,
            robot_id=self._robot_id,
            episode_id=episode_id,
            failure_id=id_of(self._robot_id, episode_id, event.action),
            failed_action=event.action,
            text=text,
            cause=cause,
            recovery=recovery,
            confidence=float(cause != UNKNOWN),
            evidence=tuple(evidence[:MAX_EVIDENCE]),
        )
        return Finding(explanation, source)
