"""The commands, as processes: how soon help comes, and how time and memory grow with the input."""

import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.speed import workload
from benchmarks.speed.process import growth, run
from benchmarks.speed.row import Row
from benchmarks.speed.workload import FIRST_SEED, FOLDER

EXAMPLES = Path(__file__).parents[2] / "examples"
COMMANDS = {
    "`collect`, 26 episodes": lambda n: (
        f"collect --seeds {2 * n} --first-seed {FIRST_SEED} --out new{n} --jobs 1"
    ),
    "`train failure`, 65 episodes": lambda n: f"train failure dataset{n} --out model",
    "`evaluate failure`, 65 episodes": lambda n: f"evaluate failure dataset{n}",
    "`explain`, a recording of 13 episodes": lambda n: f"explain recording{n}",
    "`explain --html`, the same": lambda n: f"explain recording{n} --html report.html",
    "`init`, 48 bags": lambda n: f"init bags{n} --labels bags{n}/labels.csv",
    "`train failure`, 48 bags": lambda n: (
        f"train failure bags{n} --labels bags{n}/labels.csv --task hoist_task.yaml --out hoist"
    ),
    "`explain`, 48 bags": lambda n: f"explain bags{n} --model hoist",
    "`train agent house --effort 0.2`": lambda n: f"train agent house --effort {0.2 * n}",
    "`evaluate agent house --size 0.1`": lambda n: f"evaluate agent house --size {0.1 * n}",
}
"""The arguments for a multiple of the usual input."""


def measure() -> Iterator[Row]:
    pair = [sys.executable, "-c", "import numpy"], ["expexp-ros", "--help"]
    times = np.median([[run(*command)[0] for command in pair] for _ in range(15)], 0)
    yield Row("`expexp-ros --help`", "importing numpy", *1000 * times, "ms", within=3)
    shutil.copy(EXAMPLES / "hoist_task.yaml", FOLDER)
    for scale in 1, 10:
        _write_inputs(scale)
    for work, line in COMMANDS.items():
        yield from growth(work, lambda scale, line=line: run("expexp-ros", *line(scale).split()))


def _write_inputs(scale: int) -> None:
    (dataset := FOLDER / f"dataset{scale}").mkdir()
    for file in workload.dataset_files(5 * scale):
        shutil.copy(file, dataset)
    workload.recording(scale)
    run(sys.executable, EXAMPLES / "hoist.py", "bags", f"bags{scale}", "--each", 12 * scale)
