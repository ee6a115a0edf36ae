import functools
import multiprocessing
import signal
import subprocess
import sys
from concurrent.futures import Future, ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path

import distributed
import gymnasium
import psutil
import pytest

import kwiklearn as kwik
from simulators import Corridor, Dawdling, Dying, Faulty, Global, Stubborn

OPTIONS = {"steps": 4000, "gamma": 0.9, "workers": 4, "seed": 3}
SPAWN = multiprocessing.get_context("spawn")

pytestmark = pytest.mark.filterwarnings("ignore:.*fork")


class Inline:
    """Plays each round as it is submitted."""

    def submit(self, function, *arguments):
        future = Future()
        future.set_result(function(*arguments))
        return future


@pytest.fixture(scope="module")
def undisturbed():
    return kwik.run(Corridor, executor=Inline(), **OPTIONS).runs


def test_merged_counts_certify_the_true_value():
    result = kwik.run(Corridor, executor=Inline(), workers=4, epsilon=0.05, gamma=0.9)
    assert result.stopped == "certified"
    assert result.upper - 0.05 <= result.lower <= Corridor.best_value(0.9) <= result.upper


@pytest.mark.filterwarnings("ignore")
def test_a_run_that_cannot_reach_its_width_stops_as_it_does_without_workers():
    options = {"epsilon": 1e-20, "history": False}
    alone, shared = kwik.run("chain", **options), kwik.run("chain", workers=2, **options)
    assert alone.stopped == shared.stopped != "certified"


class Recording(Corridor):
    seeds, all_steps = [], 0

    def reset(self, *, seed=None, options=None):
        Recording.seeds += [] if seed is None else [seed]
        return super().reset(seed=seed)

    def before_step(self):
        Recording.all_steps += 1


def test_every_step_counts_once_and_no_seed_serves_twice_even_after_resuming():
    options = {"executor": Inline(), "workers": 4, "save": "run.json"}
    kwik.run(Recording, steps=3000, **options)
    result = kwik.run(Recording, steps=7001, resume="run.json", **options)
    assert result.steps == Recording.all_steps == 7001
    assert len({*Recording.seeds}) == len(Recording.seeds) >= 8


@pytest.mark.parametrize("threads", [1, 4])
def test_the_order_of_finishing_changes_nothing(undisturbed, threads):
    with ThreadPoolExecutor(threads) as pool:
        assert kwik.run(Dawdling(), executor=pool, **OPTIONS).runs == undisturbed


def test_workers_alone_start_processes_and_end_them(undisturbed):
    before = set(multiprocessing.active_children())
    assert kwik.run(lambda: Corridor(), **OPTIONS).runs == undisturbed
    assert set(multiprocessing.active_children()) <= before


def test_the_commands_workers_give_the_same_figures(command):
    theirs = command("run", "gym:FrozenLake-v1", "--steps=3000", "--workers=2")["runs"]
    ours = kwik.run(gymnasium.make("FrozenLake-v1"), steps=3000, workers=2, executor=Inline())
    assert ours.runs == theirs


@pytest.mark.parametrize("env", ["chain", kwik.export("chain")])
def test_a_table_can_be_shared_out(env):
    assert kwik.run(env, executor=Inline(), **OPTIONS).runs == kwik.run(env, **OPTIONS).runs


def test_a_process_pool_that_loses_a_worker_gives_the_same_result(undisturbed):
    env = functools.partial(Dying, Path("killed").absolute())
    with ProcessPoolExecutor(2, SPAWN) as pool, pytest.warns(kwik.KwikWarning, match="was lost"):
        assert kwik.run(env, executor=pool, **OPTIONS).runs == undisturbed
    assert Path("killed").exists()


# With no failures allowed, Dask gives the round up and kwik has to hand it out again.
@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("allowed_failures", [3, 0])
def test_a_dask_cluster_that_loses_a_worker_gives_the_same_result(undisturbed, allowed_failures):
    env = functools.partial(Dying, Path("killed").absolute())
    cluster = distributed.LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"allowed_failures": allowed_failures, "dashboard_address": "127.0.0.1:0"},
    )
    with cluster, distributed.Client(cluster) as client:
        executor = client if allowed_failures else client.get_executor()
        assert kwik.run(env, executor=executor, **OPTIONS).runs == undisturbed
    assert Path("killed").exists()


@pytest.mark.filterwarnings("ignore")
def test_a_round_that_kills_every_worker_is_an_error_and_never_dropped():
    with pytest.raises(kwik.Error, match="lost its worker 3 times"):
        kwik.run(Dying, **OPTIONS | {"workers": 2})


def test_a_workers_exception_comes_through_with_its_traceback():
    with pytest.raises(ZeroDivisionError, match="own fault") as caught:
        kwik.run(Faulty, **OPTIONS)
    assert "before_step" in str(caught.value.__cause__)


class AwkwardError(Exception):
    def __init__(self, part, code):
        super().__init__(f"{part} broke with code {code}")


class Awkward(Corridor):
    def before_step(self):
        raise AwkwardError("the arm", 7)


def test_an_exception_that_cannot_be_unpickled_is_told_all_the_same():
    with pytest.raises(kwik.Error, match="AwkwardError: the arm broke with code 7") as caught:
        kwik.run(Awkward, **OPTIONS)
    assert "before_step" in str(caught.value.__cause__)


def script(*lines):
    Path("script.py").write_text("\n".join(["import kwiklearn as kwik, simulators", *lines]))
    return [sys.executable, "script.py"]


def test_a_script_with_no_main_guard_is_told_so():
    words = script(
        "import multiprocessing",
        "multiprocessing.set_start_method('spawn', force=True)",
        "kwik.run(simulators.Corridor, steps=1000, workers=2)",
    )
    stderr = subprocess.run(words, capture_output=True, text=True, check=False).stderr
    assert "__main__" in [line for line in stderr.splitlines() if "UsageError" in line][-1]


def test_workers_end_when_their_parent_is_killed():
    words = script(
        "import os, time",
        "class Stuck(simulators.Corridor):",
        "    def before_step(self):",
        "        os.write(1, b'%d\\n' % os.getpid())",
        "        time.sleep(600)",
        "if __name__ == '__main__':",
        "    kwik.run(Stuck, workers=2)",
    )
    with subprocess.Popen(words, stdout=subprocess.PIPE) as parent:
        workers = [psutil.Process(int(parent.stdout.readline())) for _ in range(2)]
        parent.kill()
        try:
            # The pipe ends once no process holds it.
            parent.communicate(timeout=60)
        except subprocess.TimeoutExpired:
            for worker in workers:
                worker.kill()
            raise


@pytest.mark.filterwarnings("ignore")
def test_dask_workers_with_several_threads_give_the_figures_of_processes():
    cluster = distributed.LocalCluster(
        n_workers=1,
        threads_per_worker=4,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
    )
    with cluster, distributed.Client(cluster) as client:
        for env in (Global, Corridor):
            assert kwik.run(env, executor=client, **OPTIONS).runs == kwik.run(env, **OPTIONS).runs


def test_ctrl_c_keeps_the_finished_rounds_and_none_of_the_last():
    class Stalling(Inline):
        submitted = 0

        def submit(self, function, *arguments):
            self.submitted += 1
            if self.submitted < 8:
                return super().submit(function, *arguments)
            signal.raise_signal(signal.SIGINT)
            return Future()

    options = {"workers": 4, "epsilon": 1e-4, "gamma": 0.5}
    stopped = kwik.run(Corridor, executor=Stalling(), **options)
    whole = kwik.run(Corridor, executor=Inline(), steps=stopped.steps, **options)
    assert stopped.stopped == "interrupted"
    assert stopped.steps % 4 == 0 < stopped.steps
    assert (stopped.lower, stopped.upper) == (whole.lower, whole.upper)


def test_a_simulator_that_ignores_its_seed_is_seeded_all_the_same():
    result = kwik.run(Stubborn, executor=Inline(), **OPTIONS)
    assert result.lower <= Corridor.best_value(0.9) <= result.upper


def test_workers_seed_the_global_generator_each_in_its_own_way():
    assert kwik.run(Global, **OPTIONS).runs == kwik.run(Global, **OPTIONS).runs


def test_workers_may_agree_where_nothing_is_random():
    assert kwik.run("deepsea:4", **OPTIONS).steps == OPTIONS["steps"]


class Growing(Corridor):
    made = 0

    def __init__(self):
        super().__init__()
        Growing.made += 1
        self.action_space = gymnasium.spaces.Discrete(1 + Growing.made)


@pytest.mark.parametrize(
    ("env", "options", "words"),
    [
        (Growing, {}, "not the job's"),
        (Corridor, {"log": "log.csv"}, "`log`"),
        (Corridor, {"workers": 0}, "`workers=0`"),
        (Corridor, {"workers": 10**6}, "`workers`"),
        (Corridor, {"executor": ThreadPoolExecutor}, "`executor`"),
    ],
)
def test_what_cannot_be_shared_out_is_refused(env, options, words):
    with pytest.raises(kwik.Error, match=words):
        kwik.run(env, **{"executor": Inline(), **OPTIONS, **options})
