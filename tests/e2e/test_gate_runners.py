"""Tests that `run` and `gate` agree, on real runners that stop early and on shards."""

import itertools
import json
import sys

import pytest
from harness import run_testscope
from junit_store import Store, make_junit_xml

PYTEST_SUITE = """import os


def test_search():
    if os.environ["SCENARIO"] == "flake":
        raise TimeoutError("the index was not ready after 5s")
    assert os.environ["SCENARIO"] != "bug", "total was 0"


def test_total():
    pass
"""
GO_SUITE = """package shop

import (
	"os"
	"testing"
)

func TestSearch(t *testing.T) {
	if os.Getenv("SCENARIO") == "flake" {
		panic("the index is not ready")
	}
}

func TestTotal(t *testing.T) {}
"""
PYTEST = [sys.executable, "-B", "-m", "pytest", "--disable-plugin-autoload", "--junitxml=junit.xml"]
GO_TEST = ["sh", "-c", "go test -json -count=1 -vet=off >results.json"]


class Pipeline:
    """Runs one command through `testscope run`, on the default branch or in a pull request."""

    def __init__(self, directory, command):
        self.store = Store(directory)
        self.command = command
        self.numbers = itertools.count(1)

    def run_job(self, scenario, number, *flags):
        flags += ("--data", self.store.data, "--commit", f"{number:07}", "--run-id", number)
        return run_testscope(
            *("run", *flags, "--", *self.command),
            cwd=self.store.directory,
            env={"SCENARIO": scenario},
            check=False,
        )

    def record_flake(self):
        number = next(self.numbers)
        assert self.run_job("flake", number, "--branch", "main").returncode == 1
        assert self.run_job("pass", number, "--branch", "main", "--attempt", 2).returncode == 0

    def run_pull_request(self, scenario):
        """Returns the gate's result, after checking that `run` has the same exit code."""
        number = next(self.numbers)
        job = self.run_job(scenario, number, "--branch", f"topic-{number}", "--pr", number)
        gate = self.store("gate", "--commit", f"{number:07}", "--json", check=False)
        assert job.returncode == gate.returncode, job.stderr
        return json.loads(gate.stdout)


def summarize_gate(gate):
    return [gate["status"], *(item["kind"] for item in gate["problems"] + gate["failures"])]


@pytest.fixture
def pytest_pipeline(tmp_path):
    (tmp_path / "test_shop.py").write_text(PYTEST_SUITE)
    pipeline = Pipeline(tmp_path, PYTEST)
    pipeline.record_flake()
    return pipeline


def test_pytest_flake_is_excused_but_bug_in_same_test_blocks(pytest_pipeline):
    assert summarize_gate(pytest_pipeline.run_pull_request("flake")) == ["pass", "known_flake"]
    gate = pytest_pipeline.run_pull_request("bug")
    [failure] = gate["failures"]
    assert (gate["status"], failure["reason"]) == ("block", "differs_from_flake")
    assert (failure["file"], failure["line"]) == ("test_shop.py", 7)
    assert "total was 0" in gate["markdown"] and "index was not ready" in gate["markdown"]


def test_pytest_fail_fast_in_configuration_blocks(pytest_pipeline, tmp_path):
    (tmp_path / "pytest.ini").write_text("[pytest]\naddopts = -x\n")
    gate = pytest_pipeline.run_pull_request("flake")
    assert summarize_gate(gate) == ["block", "cut_short", "known_flake"]
    assert [test["name"] for test in gate["problems"][0]["missing_tests"]] == ["test_total"]


def test_go_panic_of_known_flake_blocks(tmp_path):
    (tmp_path / "go.mod").write_text("module shop\n")
    (tmp_path / "shop_test.go").write_text(GO_SUITE)
    pipeline = Pipeline(tmp_path, GO_TEST)
    pipeline.record_flake()
    gate = pipeline.run_pull_request("flake")
    assert summarize_gate(gate) == ["block", "cut_short", "known_flake"]
    assert [test["name"] for test in gate["problems"][0]["missing_tests"]] == ["TestTotal"]


def test_local_run_is_not_excused_by_history(tmp_path):
    store = Store(tmp_path)
    store.record_run({"pays": "retry"})
    (tmp_path / "made").write_text(make_junit_xml({"pays": "timed out"}))

    def run_job(*flags):
        command = ("--", "sh", "-c", "cp made junit.xml; exit 1")
        return run_testscope(
            "run", "--data", store.data, *flags, *command, cwd=tmp_path, check=False
        ).returncode

    assert (run_job(), run_job("--commit", "abcdef0", "--branch", "topic")) == (1, 0)


@pytest.mark.parametrize(("options", "exit_code"), [("", 0), ("-x", 1)])
def test_first_shard_is_compared_with_its_split_plan(tmp_path, options, exit_code):
    (tmp_path / "test_shop.py").write_text(PYTEST_SUITE)
    (tmp_path / "test_tax.py").write_text("def test_rate():\n    pass\n")
    pipeline = Pipeline(tmp_path, PYTEST)
    pipeline.record_flake()
    (tmp_path / "pytest.ini").write_text(f"[pytest]\naddopts = {options}\n")
    split = ("split", "--run-id", 9, "test_shop.py", "test_tax.py", "--shard")
    [shard] = [s for s in ("1/2", "2/2") if pipeline.store(*split, s).stdout == "test_shop.py\n"]
    pipeline.command = [*PYTEST, "test_shop.py"]
    job = pipeline.run_job("flake", 9, "--branch", "topic", "--shard", shard)
    assert job.returncode == exit_code, job.stderr
