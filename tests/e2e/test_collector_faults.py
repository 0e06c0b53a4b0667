"""Tests `testscope collector` with faulty or missing Collectors and with signals."""

import hashlib
import http.server
import io
import os
import re
import shutil
import signal
import subprocess
import sys
import tarfile
import threading
import time
from pathlib import Path

import pytest
from collector_files import DROPPED, LOG, make_test_case, write_config, write_tests
from collector_harness import build_collector, run_collector_command
from harness import EXECUTABLE, make_clean_environment, run_testscope


def write_script(path, command):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{command}\n")
    path.chmod(0o755)
    return path


@pytest.fixture
def fake_collector(tmp_path):
    write_config(tmp_path, signal="logs")
    write_tests(tmp_path, make_test_case(DROPPED, input=LOG))
    source = Path(__file__).with_name("fake_collector.py")
    return write_script(tmp_path / "fake", f'exec "{sys.executable}" "{source}" "$@"')


def read_started_pids(directory):
    file = directory / "starts"
    return [int(line) for line in file.read_text().split()] if file.exists() else []


@pytest.mark.parametrize(
    ("fault", "exit_code", "message"),
    [
        ("version", 4, "is this a Collector?"),
        ("components", 4, "lacks the `otlp_http` exporter"),
        ("start", 4, "the port is taken"),
        ("crash", 5, "exited with code 7 during the test"),
        ("partial", 5, "rejectedLogRecords is 1: too old"),
        ("garbage", 5, "rejected a request from exporter kafka"),
        ("shutdown", 5, "exited with code 3 at shutdown"),
        ("always-racing", 5, "terminated by signal 15"),
        ("unmatched", 0, "warning: 1 item reached kafka outside every observation window"),
    ],
)
def test_collector_fault_sets_exit_code_and_message(
    tmp_path, fake_collector, fault, exit_code, message
):
    result = run_collector_command(
        "test", cwd=tmp_path, binary=fake_collector, env={"FAULT": fault}
    )
    assert (result.returncode, message in result.stdout + result.stderr) == (exit_code, True), (
        result
    )


def test_collector_is_restarted_after_early_sigterm(tmp_path, fake_collector):
    assert (
        run_collector_command(
            "test", cwd=tmp_path, binary=fake_collector, env={"FAULT": "race"}
        ).returncode
        == 0
    )
    assert len(read_started_pids(tmp_path)) == 2


def test_startup_failure_takes_precedence_and_aborts_run(tmp_path, fake_collector):
    faults = ["partial", "start", "none"]
    write_tests(
        tmp_path, *[make_test_case(DROPPED, input=LOG, env={"FAULT": fault}) for fault in faults]
    )
    result = run_collector_command(
        "test", "--jobs", 1, cwd=tmp_path, binary=fake_collector, env={"FAULT": "none"}
    )
    assert (result.returncode, len(read_started_pids(tmp_path))) == (4, 2)
    assert "0 passed, 0 failed, 3 errors" in result.stdout


def test_config_that_is_invalid_for_a_later_test_exits_3(tmp_path):
    write_config(tmp_path, {"batch": {"timeout": "${env:BATCH_TIMEOUT}"}})
    cases = [make_test_case(DROPPED, env={"BATCH_TIMEOUT": value}) for value in ["1s", "-1s"]]
    write_tests(tmp_path, *cases)
    result = run_collector_command("test", "--jobs", 1, cwd=tmp_path)
    assert result.returncode == 3, result
    assert 'with the variables of "test 2"' in result.stderr


def read_collector_version(directory, binary):
    env = {"XDG_CACHE_HOME": str(directory / "cache")}
    result = run_collector_command("validate", cwd=directory, binary=binary, env=env)
    assert result.returncode == 0, result
    return re.search(r"Collector: \S+ (\S+)", result.stdout)[1]


def test_cached_components_are_used_until_the_executable_changes(tmp_path):
    write_config(tmp_path)
    write_tests(tmp_path, make_test_case(DROPPED))
    binary = Path(shutil.copy(build_collector(), tmp_path))
    version = read_collector_version(tmp_path, binary)
    [entry] = list_cached_files(tmp_path)
    modified_entry = entry.read_text().replace(version, "0.1.2")
    entry.write_text(modified_entry)
    assert read_collector_version(tmp_path, binary) == "0.1.2"

    for damaged_entry in [modified_entry[:-9], modified_entry.replace("components", "other")]:
        entry.write_text(damaged_entry)
        assert read_collector_version(tmp_path, binary) == version

    # The inode, size and modification time stay the same.
    entry.write_text(modified_entry)
    status = binary.stat()
    with binary.open("r+b") as file:
        file.write(b"\x7fELF")
    os.utime(binary, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert read_collector_version(tmp_path, binary) == version
    binary.unlink()


def test_components_of_a_wrapper_are_not_cached(tmp_path):
    write_config(tmp_path)
    write_tests(tmp_path, make_test_case(DROPPED))
    wrapper = write_script(tmp_path / "wrapper", f'exec "{build_collector()}" "$@"')
    read_collector_version(tmp_path, wrapper)
    assert list_cached_files(tmp_path) == []


def test_unwritable_temporary_directory_exits_5(tmp_path, fake_collector):
    env = {"FAULT": "none", "TMPDIR": str(tmp_path / "gone")}
    assert (
        run_collector_command("test", cwd=tmp_path, binary=fake_collector, env=env).returncode == 5
    )


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def is_running(process_id):
    try:
        return Path(f"/proc/{process_id}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except FileNotFoundError, ProcessLookupError:
        return False


def interrupt_run(directory, binary, signal_number, is_ready):
    """Sends `signal_number` once `is_ready()` is true.

    Returns the exit code and the remaining temporary files.
    """
    (directory / "tmp").mkdir()
    command = [EXECUTABLE, "collector", "test", "--offline", "--collector-bin", binary]
    env = make_clean_environment(TMPDIR=str(directory / "tmp"), FAULT="hang")
    with subprocess.Popen(
        [*command, "--full-wait", "--jobs", "2"], cwd=directory, env=env
    ) as process:
        try:
            wait_until(is_ready)
            process.send_signal(signal_number)
            return process.wait(25), os.listdir(directory / "tmp")
        finally:
            process.kill()


@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_signal_terminates_all_collector_processes(tmp_path, signal_number):
    write_config(tmp_path)
    write_tests(tmp_path, *[make_test_case(DROPPED, timeout="5m")] * 3)
    record_pid_command = "case $1 in --config*) echo $$ >>starts;; esac"
    wrapper = write_script(
        tmp_path / "wrapper", f'{record_pid_command}\nexec "{build_collector()}" "$@"'
    )
    exit_code, remaining_files = interrupt_run(
        tmp_path, wrapper, signal_number, lambda: len(read_started_pids(tmp_path)) == 2
    )
    if signal_number != signal.SIGKILL:
        assert (exit_code, remaining_files) == (128 + signal_number, [])
    wait_until(lambda: not any(map(is_running, read_started_pids(tmp_path))))
    assert len(read_started_pids(tmp_path)) == 2


def test_sigint_does_not_wait_for_unresponsive_collector(tmp_path, fake_collector):
    assert interrupt_run(
        tmp_path, fake_collector, signal.SIGINT, (tmp_path / "hanging").exists
    ) == (130, [])


class Mirror(http.server.BaseHTTPRequestHandler):
    """Mocks the release server, including its redirect to the archive URL."""

    def do_GET(self):
        self.server.paths.append(self.path)
        if self.path.startswith("/v0.164.0/otelcol-contrib_0.164.0_linux_"):
            self.send_response(302)
            self.send_header("Location", f"{self.server.url}/asset?signature=a%2Fb")
            self.end_headers()
        elif self.path == "/asset?signature=a%2Fb":
            self.send_response(200)
            self.end_headers()
            self.wfile.write(self.server.archive)
        else:
            self.send_error(404)


@pytest.fixture
def mirror(tmp_path):
    write_config(tmp_path)
    write_tests(tmp_path, make_test_case(DROPPED))
    (tmp_path / "bin").mkdir()
    for tool in ["tar", "gzip"]:
        (tmp_path / "bin" / tool).symlink_to(shutil.which(tool))
    server = http.server.HTTPServer(("127.0.0.1", 0), Mirror)
    server.url, server.paths = f"http://127.0.0.1:{server.server_port}", []
    server.archive = make_archive()
    threading.Thread(target=server.serve_forever, args=[0.01]).start()
    yield server
    server.shutdown()
    server.server_close()


def make_archive(link=False):
    content = f'#!/bin/sh\nexec "{build_collector()}" "$@"\n'.encode()
    member = tarfile.TarInfo("otelcol-contrib")
    if link:
        member.type, member.linkname = tarfile.SYMTYPE, str(build_collector())
    else:
        member.size = len(content)
    compressed = io.BytesIO()
    with tarfile.open(fileobj=compressed, mode="w:gz") as tar:
        tar.addfile(member, io.BytesIO(content))
    return compressed.getvalue()


def run_validate(directory, mirror, *flags, **env):
    variables = {
        "OTEL_TEST_DOWNLOAD_BASE_URL": mirror.url,
        "OTEL_TEST_DOWNLOAD_SHA256": hashlib.sha256(mirror.archive).hexdigest(),
        "OTEL_TEST_CACHE_DIR": str(directory / "cache"),
        "PATH": str(directory / "bin"),
    }
    return run_testscope(
        "collector", "validate", *flags, cwd=directory, env=variables | env, check=False
    )


def list_cached_files(directory):
    return [path for path in (directory / "cache").rglob("*") if not path.is_dir()]


def test_collector_binary_lookup_follows_precedence(tmp_path, mirror):
    collector_command = f'exec "{build_collector()}" "$@"'
    assert run_validate(tmp_path, mirror, "--offline").returncode == 4
    path_binary = write_script(tmp_path / "bin/otelcol", collector_command)
    assert f"({path_binary})" in run_validate(tmp_path, mirror, OTEL_TEST_COLLECTOR_BIN="").stdout
    assert mirror.paths == []

    path_binary.unlink()
    assert "Downloading otelcol-contrib 0.164.0" in run_validate(tmp_path, mirror).stderr
    [cached] = list_cached_files(tmp_path)
    write_script(path_binary, collector_command)
    assert f"({cached})" in run_validate(tmp_path, mirror).stdout
    assert len(mirror.paths) == 2

    env_binary, flag_binary = (
        write_script(tmp_path / "named", collector_command),
        write_script(tmp_path / "flagged", collector_command),
    )
    variable = {"OTEL_TEST_COLLECTOR_BIN": str(env_binary)}
    assert f"({env_binary})" in run_validate(tmp_path, mirror, **variable).stdout
    assert (
        f"({flag_binary})"
        in run_validate(tmp_path, mirror, "--collector-bin", "flagged", **variable).stdout
    )


def test_invalid_download_is_not_cached(tmp_path, mirror):
    runs = {
        "checksum mismatch": run_validate(tmp_path, mirror, OTEL_TEST_DOWNLOAD_SHA256=""),
        "responded with HTTP status 404": run_validate(
            tmp_path, mirror, OTEL_TEST_DOWNLOAD_BASE_URL=mirror.url + "/no"
        ),
    }
    mirror.archive = make_archive(link=True)
    runs["not a regular file"] = run_validate(tmp_path, mirror)
    for message, result in runs.items():
        assert (result.returncode, message in result.stderr) == (4, True), result
    assert list_cached_files(tmp_path) == []
