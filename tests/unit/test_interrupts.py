import signal
import subprocess
import sys
import threading
import time

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import chainreg

X = np.random.default_rng(0).random((400_000, 4))
Y = X.sum(1)


@pytest.fixture
def every_10_ms():
    """Yield a function that installs a handler for a repeating timer signal."""
    previous = signal.getsignal(signal.SIGALRM)
    mask = signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGALRM])

    def install(handler):
        signal.signal(signal.SIGALRM, lambda *_: handler())
        signal.setitimer(signal.ITIMER_REAL, 0.01, 0.01)

    yield install
    signal.setitimer(signal.ITIMER_REAL, 0)
    signal.signal(signal.SIGALRM, previous)
    signal.pthread_sigmask(signal.SIG_SETMASK, mask)


def test_an_interrupt_keeps_and_reports_the_rows_done(every_10_ms):
    model = chainreg.Regressor()

    def interrupt():
        if model.n_rows:
            signal.setitimer(signal.ITIMER_REAL, 0)
            raise KeyboardInterrupt

    every_10_ms(interrupt)
    with pytest.raises(KeyboardInterrupt, match=r"after \d+ rows") as caught:
        model.progressive(X, Y)
    done, twin = caught.value.rows_done, chainreg.Regressor()
    assert 0 < done == model.n_rows < len(Y)
    assert_array_equal(caught.value.forecasts, twin.progressive(X[:done], Y[:done]))
    assert model.to_bytes() == twin.to_bytes()


def test_a_signal_handler_may_save_but_not_learn(every_10_ms):
    model, saved = chainreg.Regressor(), []

    def checkpoint():
        if model.n_rows:
            signal.setitimer(signal.ITIMER_REAL, 0)
            saved.append(model.to_bytes())
            model.learn_one(X[0], Y[0])

    every_10_ms(checkpoint)
    with pytest.raises(RuntimeError, match="already in a call"):
        model.learn_many(X, Y)
    assert saved == [model.to_bytes()]


def test_a_batch_lets_other_threads_run():
    model, seen, finished = chainreg.Regressor(), [], threading.Event()
    thread = threading.Thread(
        target=lambda: (model.learn_many(X[:50_000], Y[:50_000]), finished.set())
    )
    thread.start()
    while not finished.wait(0.001):
        seen.append(None)
    thread.join()
    assert len(seen) > 5


def test_an_interrupt_while_the_input_is_read_reports_no_rows():
    def interrupted():
        yield 1.0
        raise KeyboardInterrupt

    for arguments in [(interrupted(), [1]), ([1], interrupted())]:
        with pytest.raises(KeyboardInterrupt, match="after 0 rows") as caught:
            chainreg.Regressor().learn_many(*arguments)
        assert caught.value.rows_done == len(caught.value.forecasts) == 0


def test_a_daemon_thread_may_be_learning_at_exit():
    script = (
        "import threading, time, numpy as np, chainreg\n"
        "X, model = np.ones((2000, 4)), chainreg.MLPoly()\n"
        "def learn():\n"
        "    while True: model.learn_many(X, X[:, 0])\n"
        "for _ in range(2): threading.Thread(target=learn, daemon=True).start()\n"
        "time.sleep(0.1)\n"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=60)
    assert (done.returncode, done.stderr) == (0, b"")


@pytest.mark.parametrize(("stop", "kept"), [(KeyboardInterrupt, 512), (ZeroDivisionError, 0)])
def test_an_interrupt_in_a_function_keeps_earlier_rows_and_a_failure_does_not(stop, kept):
    def first_feature(rows):
        return rows[:, 0]

    def failing(rows):
        if X[600, 0] in rows:
            raise stop
        time.sleep(0.06)  # so that each block is followed by a poll
        return first_feature(rows)

    model, twin = chainreg.NetEWA([failing]), chainreg.NetEWA([first_feature])
    with pytest.raises(stop) as caught:
        model.learn_many(X[:1000], X[:1000, 1])
    twin.learn_many(X[:kept], X[:kept, 1])
    assert getattr(caught.value, "rows_done", 0) == model.n_rows == kept
    assert model.to_bytes() == twin.to_bytes()
