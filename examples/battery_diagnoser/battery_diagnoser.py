"""A diagnoser of your own. After `pip install examples/battery_diagnoser`, every command has it."""

from collections.abc import Iterator

from expexp_ros import Diagnoser, Diagnosis, Incident, Reading

SAG = 0.8
"""A healthy battery stays above this share of its recent voltage."""


class BatterySag(Diagnoser):
    """Finds a battery whose voltage collapsed under load, which no fixed threshold would show."""

    topics = ("battery_state",)
    causes = {
        "battery_sag": {
            "because": "my battery gave way under the load",
            "recovery": "Please charge my battery, or have it replaced.",
            "evidence": "My battery fell from {before} V to {now} V.",
        }
    }

    def diagnose(self, incident: Incident) -> Iterator[Diagnosis]:
        volts = [each.fields["voltage"] for each in incident.recent(Reading, "battery_state")]
        if volts and volts[-1] < SAG * max(volts):
            yield Diagnosis("battery_sag", {"before": max(volts), "now": volts[-1]})
