"""Pick the root cause among an incident's diagnoses. The rest become its evidence."""

from collections.abc import Sequence

from expexp_ros.failure.incident import Diagnosis
from expexp_ros.task.catalogue import Catalogue
from expexp_ros.task.explanation import UNKNOWN

PRECEDENCE = ("report", "rule", "check", "model", "code")
"""Whose word counts most. An error code is only a symptom."""
MIN_CONFIDENCE = 0.5
"""The model has a threshold of its own, on one cause or on two together."""


def arbitrate(
    diagnoses: Sequence[Diagnosis], catalogue: Catalogue
) -> tuple[Diagnosis, list[Diagnosis]]:
    """The root cause, which may be unknown, and the diagnoses that are sure enough to be cited."""
    cited = [
        each
        for each in diagnoses
        if each.source == "model" or each.cause == UNKNOWN or each.confidence >= MIN_CONFIDENCE
    ]
    causes = [
        each
        for each in cited
        if each.decisive and (each.cause != UNKNOWN or each.source == "report")
    ]
    if not causes:
        unknown = Diagnosis(UNKNOWN, confidence=0.0, source="none")
        return next((each for each in reversed(cited) if each.cause == UNKNOWN), unknown), cited
    root = min(causes, key=lambda each: (PRECEDENCE.index(each.source), -each.confidence))
    if root.source in ("rule", "code"):
        # A fault that was merely seen is the cause only if it can bring this symptom about.
        deeper = catalogue.causes[root.cause].checks
        root = next(
            (each for each in cited if catalogue.published_name(each.cause) in deeper), root
        )
    return root, cited
