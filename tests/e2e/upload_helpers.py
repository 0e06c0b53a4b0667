"""Provides helper functions for the report upload tests."""

import json
import subprocess

from harness import ROOT, run_testscope

SAMPLES = ROOT / "tests" / "samples"


def make_counts(passed=0, failed=0, skipped=0, flaky=0):
    tests = passed + failed + skipped + flaky
    return {"tests": tests, "passed": passed, "failed": failed, "skipped": skipped, "flaky": flaky}


def make_junit_xml(*cases, suite='name="cart"'):
    return f"<testsuite {suite}>{''.join(cases)}</testsuite>"


def make_testcase_xml(name, inner_xml="", attributes='classname="cart"'):
    return f'<testcase name="{name}" {attributes}>{inner_xml}</testcase>'


def write_file(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def ingest_reports(server, *args, cwd, env=None):
    result = run_testscope(
        "ingest", "--server", server.url, "--json", *args, cwd=cwd, env=env or {}
    )
    return json.loads(result.stdout)


def upload_with_curl(server, query, *args):
    """Posts to /api/v1/ingest with curl and returns the HTTP status and parsed JSON."""
    command = ["curl", "-sS", "--noproxy", "*", "-w", "\n%{http_code}", *args]
    url = f"{server.url}/api/v1/ingest?{query}"
    output = subprocess.run([*command, url], capture_output=True, text=True, check=True).stdout
    body, status = output.rsplit("\n", 1)
    return int(status), json.loads(body)


def fetch_run(server, receipt):
    return server.get(f"/api/v1/runs/{receipt['run_id']}", project=receipt["project"])


def fetch_run_results(server, receipt):
    path = f"/api/v1/runs/{receipt['run_id']}/results"
    return server.get(path, project=receipt["project"], attempts="true")["items"]


def run_git(directory, *arguments):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    command = ["git", *identity, "-C", directory, *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()


def make_checkout(directory, files):
    """Creates a Git repository with `files` committed on main and returns the commit SHA."""
    for name, text in files.items():
        write_file(directory / name, text)
    run_git(directory, "init", "-q", "-b", "main")
    run_git(directory, "add", ".")
    run_git(directory, "commit", "-q", "-m", "Start")
    return run_git(directory, "rev-parse", "HEAD")
