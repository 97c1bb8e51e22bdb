import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from expexp_ros.errors import ExpexpError
from expexp_ros.sources.table import read_labels, read_table
from expexp_ros.task.events import Settings
from expexp_ros.task.spec import Task

CLEAN = "episode,time,force,mode\nrün 1,0,1.5,auto\nrün 1,0.5,-2,auto\n2,0,3,manual\n"
TASK = Task.model_validate(
    {
        "version": 1,
        "signals": ["force"],
        "actions": {"a": {"failed": "No"}},
        "causes": {"c": {"because": "so"}},
    }
)
EXPECTED = {
    "rün 1": [(0, {"force": 1.5, "mode": "auto"}), (0.5, {"force": -2, "mode": "auto"})],
    "2": [(0, {"force": 3, "mode": "manual"})],
}


@pytest.fixture
def read(tmp_path):
    def episodes(content, task=TASK):
        (file := tmp_path / "log.csv").write_bytes(
            content if isinstance(content, bytes) else content.encode()
        )
        runs = [run.events for run in read_table(file, task, Settings())]
        return {
            begin.name: [(r.time - begin.time, r.fields) for r in rest] for begin, *rest in runs
        }

    return episodes


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.encode("cp1252"),
        CLEAN.replace(" ", "\xa0"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        "sep=;\n" + CLEAN.replace(",", ";").replace(".", ","),
        "Exported log,,,\n\n" + CLEAN + ",,,\n\n",
        CLEAN.replace("\n", ",\n").replace(",", ", "),
        CLEAN.replace("episode,time,force", "Episode,TIME, Force "),
        "episode,time,force,mode\nrün 1,0.5,-2,auto\n2,0,3,manual\nrün 1,0,1.5,\nrün 1,0,NA,auto\n",
        CLEAN.replace(",0,", ",2026-03-31 14:05:09,").replace(",0.5,", ",2026-03-31T14:05:09.5,"),
        CLEAN.replace(",0,", ",14:05:09,").replace(",0.5,", ",14:05:09.5,"),
    ],
)
def test_a_table_as_people_save_it_reads_as_the_clean_one(read, content):
    assert read(content) == EXPECTED


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN.replace("-2", "2 N"), "line 3: force is '2 N', not a number"),
        (CLEAN.replace("-2", '"1,234"'), "line 3: '1,234' can be read in two ways"),
        (CLEAN.replace(",0.5,", ",01/02/2026,"), "line 3: '01/02/2026' is not a time"),
        (CLEAN.replace("-2", "-2,5"), "line 3: more cells than the header"),
        (CLEAN.replace("force", "load"), "no column 'force'"),
        (CLEAN.replace("mode", "force"), "two columns named 'force'"),
        (CLEAN.replace("time", "t"), "needs a header row with time"),
        (CLEAN.replace("2,0,3", ",0,3"), "line 4: the episode is empty"),
        ("episode,time,force\n", "no rows"),
        (CLEAN + "Total,0.5,2.5,\n", "line 5: 'Total' looks like a summary"),
        (CLEAN.replace("-2", '"2,5"'), "line 2: '1.5' has a point, but '2,5' a comma"),
    ],
)
def test_a_doubtful_table_is_refused_with_the_place(read, content, message):
    with pytest.raises(ExpexpError, match=message):
        read(content)


@settings(max_examples=150, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.one_of(
        st.binary(max_size=60), st.text('0123456789,;.:-e"\n\r\0 a', max_size=40).map(CLEAN.__add__)
    )
)
def test_any_file_is_read_or_refused(read, content):
    try:
        assert "2" in read(content)
    except ExpexpError as error:
        assert "log.csv" in str(error)  # noqa: PT017


def test_labels_ignore_letter_case_and_refuse_contradictions(tmp_path):
    (file := tmp_path / "labels.csv").write_text("Episode;Cause;Note\na;jam;\nb;Jam ;x\nc;;\n")
    assert read_labels(file) == {"a": "jam", "b": "jam"}
    file.write_text("episode,cause\na,jam\na,slip\n")
    with pytest.raises(ExpexpError, match="line 3: 'a' is labelled both jam and slip"):
        read_labels(file)
