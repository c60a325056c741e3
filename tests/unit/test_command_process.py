"""The command as a process: live pipes, signals, and outputs that fail."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import chainreg

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs signals and /dev/full")

LIVE = ("run", "-", "--target", "y", "--model", "m", "--predictions", "-")


@pytest.fixture
def start(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    started = []
    environment = os.environ | {"PYTHONPATH": str(Path(chainreg.__file__).parents[1])}
    environment.pop("PYTHONUNBUFFERED", None)

    def start(*arguments, program=("-m", "chainreg"), prepare=lambda: None, **streams):
        def in_child():
            # A background job or nohup hands these down ignored, and a runner may block them.
            for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGALRM):
                signal.signal(number, signal.SIG_DFL)
            signal.pthread_sigmask(signal.SIG_SETMASK, [])
            signal.alarm(60)  # a hang fails its test
            prepare()

        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE) | streams
        line = [sys.executable, *program, *arguments]
        started.append(
            subprocess.Popen(line, text=True, env=environment, preexec_fn=in_child, **pipes)
        )
        return started[-1]

    yield start
    for process in started:
        with process:
            process.kill()


def answer(process, text):
    process.stdin.write(text)
    process.stdin.flush()
    line = process.stdout.readline()
    return float(process.stdout.readline() if line == "prediction\n" else line)


def write_rows(count):
    rows = np.random.default_rng(0).random((count, 3))
    np.savetxt("data.csv", rows, "%.4f", ",", header="a,b,y", comments="")


@pytest.mark.parametrize(
    ("form", "number"), [("csv", signal.SIGINT), ("json", signal.SIGTERM), ("csv", signal.SIGHUP)]
)
def test_a_live_pipe_is_answered_row_by_row_and_a_signal_saves(start, form, number):
    process, model = start(*LIVE), chainreg.Regressor()
    process.stdin.write("x,site,y\n" if form == "csv" else "")
    for i in range(12):
        x, y = {"x": i / 4, "site": "ab"[i % 2] if i > 3 else None}, float(i % 5)
        text = f"{x['x']},{x['site'] or ''},{y}" if form == "csv" else json.dumps(x | {"y": y})
        assert answer(process, text + "\n") == model.predict_one(x)
        model.learn_one(x, y)
    process.send_signal(number)
    assert process.wait() == 128 + number
    assert "saved m" in process.stderr.read()
    saved = chainreg.load("m")
    assert (saved.n_rows, saved.predict_one(x)) == (12, model.predict_one(x))


def test_a_run_under_nohup_outlives_a_hangup(start):
    process = start(*LIVE, prepare=lambda: signal.signal(signal.SIGHUP, signal.SIG_IGN))
    answer(process, "x,y\n1,2\n")
    process.send_signal(signal.SIGHUP)
    process.communicate("2,3\n")
    assert (process.returncode, chainreg.load("m").n_rows) == (0, 2)


def test_ctrl_c_in_a_file_leaves_model_and_forecasts_at_one_row(start):
    write_rows(100_000)  # more forecasts than a pipe holds, so the run cannot end first
    process = start("run", "data.csv", *LIVE[2:])
    process.stdout.readline()
    process.send_signal(signal.SIGINT)
    written = len(process.stdout.readlines())
    assert process.wait() == 130
    assert 0 < written == chainreg.load("m").n_rows < 100_000
    assert f"go on with --skip {written}\n" in process.stderr.read()


def test_a_kill_leaves_the_last_periodic_save(start):
    process = start(*LIVE, "--save-every", "0")
    answer(process, "x,y\n1,2\n")
    answer(process, "2,3\n")
    process.kill()
    process.wait()
    assert chainreg.load("m").n_rows in (1, 2)


def test_a_bad_row_in_a_pipe_keeps_what_was_learned(start):
    process = start(*LIVE)
    answer(process, "x,y\n1,2\n")
    answer(process, "2,3\noops,4\n5,6\n")
    assert process.wait() == 1  # while the pipe is still open
    err = process.stderr.read()
    assert "line 4, column 'x'" in err
    assert "m holds what was learned up to line 3" in err
    assert chainreg.load("m").n_rows == 2


def test_a_learners_refusal_does_not_wait_for_the_pipes_next_row(start):
    process = start(*LIVE, "--learner", "dyadic-chaining")
    answer(process, "x,y\n0.5,0\n7,0\n")
    assert process.wait() == 1
    assert "line 3, column 'x'" in process.stderr.read()


def test_a_closed_output_ends_the_run_quietly(start):
    write_rows(100_000)
    process = start("run", "data.csv", "--target", "y", "--predictions", "-")
    process.stdout.readline()
    process.stdout.close()
    assert (process.wait(), process.stderr.read()) == (141, "")


@pytest.mark.parametrize("options", [(), ("--predictions", "-")])
def test_a_full_output_is_one_line(start, options):
    write_rows(10)
    with Path("/dev/full").open("w") as full:
        process = start("run", "data.csv", "--target", "y", *options, stdout=full)
    assert process.wait() == 1
    (line,) = process.stderr.readlines()
    assert "No space left on device" in line


def test_a_failed_save_leaves_the_model_file_whole(start):
    import resource

    write_rows(200)
    chainreg.Regressor().save("m")
    before = Path("m").read_bytes()
    process = start(
        *("run", "data.csv", "--target", "y", "--model", "m"),
        prepare=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000)),
    )
    assert process.wait() == 1
    assert "cannot save m, which is unchanged" in process.stderr.read()
    assert Path("m").read_bytes() == before
    assert sorted(path.name for path in Path().iterdir()) == ["data.csv", "m"]


@pytest.mark.parametrize(
    ("arguments", "unneeded"),
    [
        (["--help"], {"pyarrow"}),
        (["run", "data.csv", "--target", "y"], {"pyarrow.parquet"}),
    ],
)
def test_start_up_loads_only_what_is_needed(start, arguments, unneeded):
    write_rows(10)
    Path("probe.py").write_text(
        "import atexit, sys\natexit.register(lambda: print(*sys.modules))\n"
        "from chainreg.command import main\nmain()"
    )
    loaded = set(start(*arguments, program=["probe.py"]).communicate()[0].split())
    assert "chainreg.command.cli" in loaded
    assert not {*unneeded, "tqdm", "pandas", "narwhals", "scipy", "matplotlib"} & loaded
