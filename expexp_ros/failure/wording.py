"""Turn what the decoder wrote into an explanation. Names and numbers are copied in here."""

from dataclasses import dataclass, field
from math import isfinite

from expexp_ros.failure.diagnosers.gru.trie import Words, split_words
from expexp_ros.task.explanation import UNKNOWN, Candidate, Explanation, Recovery
from expexp_ros.task.speaker import Speaker, sentence
from expexp_ros.task.spec import SLOT, Task
from expexp_ros.task.state import Status
from expexp_ros.task.tracker import Sample


@dataclass(frozen=True)
class Reading:
    """The model's answer. `second_cause` is set if it cannot tell two causes apart.

    `culprits` holds the name that each cause's sentence points at; "" is a thing with no name.
    """

    words: Words
    cause: str = UNKNOWN
    second_cause: str = ""
    probabilities: dict[str, float] = field(default_factory=dict)
    culprits: dict[str, str] = field(default_factory=dict)


def word_explanation(task: Task, sample: Sample, reading: Reading, style: str) -> Explanation:
    """The text, the recovery and the evidence all follow from the reading's causes."""
    state, causes = sample.state, [c for c in (reading.cause, reading.second_cause) if c]
    speakers = [Speaker(task, state, reading.culprits.get(cause, "")) for cause in causes]
    known = [(task.causes[c], s) for c, s in zip(causes, speakers, strict=True) if c != UNKNOWN]
    ranking = sorted(reading.probabilities.items(), key=lambda pair: -pair[1])

    evidence = (
        sentence(speaker.fill(line, sample.features))
        for cause, speaker in known
        for line in cause.evidence
        if all(isfinite(sample.features.get(slot, 0.0)) for slot in SLOT.findall(line))
    )
    advice = [(cause.recovery, speaker) for cause, speaker in known if cause.recovery]
    recovery = Recovery()
    if advice:
        first, speaker = advice[0]
        texts = (sentence(speaker.fill(step.text)) for step, speaker in advice)
        text = f" {task.words.otherwise} ".join(texts)
        recovery = Recovery(text, first.verb, speaker.name(first.target or ""))
    return Explanation(
        state.stamp,
        state.robot_id,
        state.episode_id,
        sample.failure_id,
        sample.failed_action,
        _word_text(task, sample, reading, speakers, style),
        reading.cause,
        reading.second_cause,
        next((reading.culprits[c] for c in causes if c in reading.culprits), ""),
        recovery,
        reading.probabilities.get(reading.cause, 0.0),
        tuple(Candidate(cause, p) for cause, p in ranking if cause != reading.cause),
        tuple(evidence),
    )


def _word_text(
    task: Task, sample: Sample, reading: Reading, speakers: list[Speaker], style: str
) -> str:
    action, speaker = task.actions.get(sample.failed_action), speakers[0]
    if action is None:
        return task.words.other_action.replace("{action}", sample.failed_action)
    good_run = reading.cause != UNKNOWN and task.causes[reading.cause].no_failure
    if good_run:
        return speaker.say(reading.words)
    if style == "action" or reading.cause == UNKNOWN:
        return speaker.say(split_words(action.failed))
    text = speaker.fill(" ".join(reading.words))
    if reading.second_cause:
        text += (
            f", {task.words.either} {speakers[1].fill(task.causes[reading.second_cause].because)}"
        )
    if style == "history" and (finished := _previous_action(task, sample)):
        parts = {"finished": speaker.fill(finished.rstrip(".")), "explanation": text}
        text = SLOT.sub(lambda slot: parts.get(slot[1], slot[0]), task.words.previous)
    return sentence(text)


def _previous_action(task: Task, sample: Sample) -> str | None:
    """What is said of the action that the robot finished before the one that failed."""
    order = list(task.actions)
    done = {action.name for action in sample.state.actions if action.status == Status.SUCCEEDED}
    at = order.index(sample.failed_action)
    # An action that comes round again, as a drive with the object does, follows the later ones.
    later, earlier = ([name for name in part if name in done] for part in (order[at:], order[:at]))
    finished = later or earlier
    return task.actions[finished[-1]].succeeded if finished else None
