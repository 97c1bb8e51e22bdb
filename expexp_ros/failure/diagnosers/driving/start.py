"""Why navigation has not started, or refuses goals."""

from collections.abc import Iterator

from expexp_ros.failure.diagnosers.checks import check_sensors
from expexp_ros.failure.diagnosers.driving import sensing, software
from expexp_ros.failure.diagnosers.driving.drive import Drive
from expexp_ros.failure.incident import Diagnosis

NO_TRANSFORM = r"(?:waiting for|because) transform from \S+ to (\S+)"
GAVE_UP = r"Aborting bringup"
BAD_SETTING = r"Failed to (?:create|configure|initialize) |Error while getting parameters"
WAIT_SECONDS = 3.0
POSE_GIVEN = r"Setting pose|initialPoseReceived"


def examine_start(drive: Drive) -> Diagnosis:
    return next(_find_causes(drive))


def _find_causes(drive: Drive) -> Iterator[Diagnosis]:
    yield from software.check_heartbeat(drive)
    waiting = drive.logged(NO_TRANSFORM)
    if waiting and (drive.logged(GAVE_UP) or drive.logged(NO_TRANSFORM, WAIT_SECONDS)):
        yield from _explain_wait(drive, waiting[1][1], drive.quote(waiting[0]))
    refused = drive.logged(BAD_SETTING)
    if refused and drive.logged(GAVE_UP):
        yield Diagnosis("bad_configuration", evidence=[drive.quote(refused[0])])
    last = drive.logged(f"{software.REJECTED}|{GAVE_UP}")
    yield software.blame(drive, "server_inactive", "", *last[:1] if last else ())


def _explain_wait(drive: Drive, frame: str, quote: str) -> Iterator[Diagnosis]:
    """A costmap waits for the robot's pose in `frame`, which needs odometry, a map and a scan."""
    if "map" not in frame:
        yield Diagnosis("no_odometry", culprit=drive.catalogue.say("odometry"), evidence=[quote])
    no_map = drive.logged(sensing.NO_MAP, sensing.COMPLAINT_SECONDS)
    if no_map:
        yield Diagnosis("no_map", evidence=[drive.quote(no_map[0]), quote])
    if drive.logged(POSE_GIVEN) and not drive.logged(sensing.NO_POSE, sensing.COMPLAINT_SECONDS):
        yield from check_sensors(drive.incident, drive.catalogue)
        yield Diagnosis("no_pose_yet", evidence=[quote])
    yield Diagnosis("not_localized", evidence=[quote])
