from harness import run_testscope
from junit_store import Store


def flatten_fields(value, path=""):
    for name, member in value.items():
        if isinstance(member, dict):
            yield from flatten_fields(member, f"{path}{name}.")
        else:
            yield path + name, member


def find_last_full_run(demo, cycle):
    """Returns the latest first attempt on main, because a rerun contains only the repeated jobs."""
    runs = demo.get("/api/v1/runs", cycle=cycle, branch="main")["items"]
    return next(run for run in runs if run["attempt"] == 1)


def test_demo_populates_every_metric(demo):
    report = demo.get("/api/v1/report", period="month")
    filters = {"scope", "branch", "environment", "owner", "local"}
    # These fields depend on the current hour and weekday, so they may be empty.
    time_dependent_fields = {"patterns.when_findings", "patterns.when_findings_count"}
    assert {
        path for path, value in flatten_fields(report) if not value
    } <= filters | time_dependent_fields
    delivery = report["delivery"]
    assert all(bucket["count"] for bucket in delivery["open_by_age"])
    assert 5 < delivery["red_pct"] < 60
    assert any(cycle["grown_stage"] for cycle in delivery["cycles"])
    causes = {entry["cause"] for entry in report["signal"]["by_cause"]}
    assert causes >= {"product_bug", "test_bug", "environment", "unmarked", "flaky", "no_tests"}
    assert len(report["teams"]["rows"]) == 6
    assert "(no owner)" not in {row["owner"] for row in report["teams"]["rows"]}


def test_demo_spans_180_days_and_ends_with_failed_run(demo):
    trend = demo.get("/api/v1/report", days=180)["trend"]
    assert all(day["runs"] for day in trend[1:-1])
    last_run = find_last_full_run(demo, "e2e")
    assert last_run["status"] == "failed"
    results = demo.get(f"/api/v1/runs/{last_run['id']}/results", verdict="failed", attempts="true")
    (result,) = (item for item in results["items"] if "saved card" in item["name"])
    assert any(step["status"] == "error" for step in result["attempts"][-1]["steps"])


def test_flaky_command_lists_reasons_and_separates_broken_tests(demo):
    text = run_testscope("flaky", "--server", demo.url).stdout
    flaky, broken = text.split("broken, not flaky")
    assert "suggests products while typing" in flaky and "on a retry" in flaky
    assert "pays with a saved card" in broken and "pays with a saved card" not in flaky


def test_demo_rejects_project_with_existing_runs(tmp_path):
    store = Store(tmp_path)
    store.record_run({"a": "pass"})
    rejected_result = store("demo", "--project", "default", check=False)
    assert rejected_result.returncode == 2 and "has runs already" in rejected_result.stderr
    assert store.json("report")["kpis"]["runs"] == 1
