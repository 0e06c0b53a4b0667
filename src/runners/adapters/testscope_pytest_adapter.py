"""The plugin that pytest.cc loads into the user's pytest. PYTEST_DONT_REWRITE

It applies request.json and appends events to events.jsonl, both in its own directory. Each event is
written at once, so that a crash loses nothing. It must work with old releases of Python and pytest.
"""

from __future__ import annotations

import contextlib
import os
from collections.abc import Generator
from json import JSONEncoder, load
from os import write  # Tests may replace the attributes of `os` and `json`.
from typing import Any

import pytest

_DIRECTORY = os.path.dirname(os.path.abspath(__file__))
with open(os.path.join(_DIRECTORY, "request.json"), encoding="utf-8") as _request_file:
    _REQUEST: dict[str, Any] = load(_request_file)

# In a later run, these options turn off fail-fast, retries, thresholds and the user's reports.
_LATER_RUN_OPTIONS: dict[str, object] = {
    "maxfail": 0,
    "stepwise": False,
    "stepwise_skip": False,
    "stepwise_reset": False,
    "cacheclear": False,
    "usepdb": False,
    "reruns": 0,
    "force_reruns": 0,
    "no_cov": True,
    "warn_unused_snapshots": True,
    "xmlpath": None,
    "htmlpath": None,
    "json_report": False,
    "report_log": None,
    "allure_report_dir": None,
    "ctrf": None,
    "log_file": os.devnull,
}

_encode_json = JSONEncoder(ensure_ascii=False, check_circular=False).encode

_HookWrapper = Generator[None, Any, None]


def _set_options(namespace: object, values: dict[str, object]) -> None:
    for name, value in values.items():
        if hasattr(namespace, name):
            setattr(namespace, name, value)


def _get_test_id(config: pytest.Config, nodeid: str) -> str:
    """Returns `nodeid` without the suffix that `--dist loadgroup` appends."""
    offset = nodeid.rfind("@")
    if offset < 0 or offset < max(nodeid.rfind("]"), nodeid.rfind("::")):
        return nodeid
    has_groups = config.getoption("dist", "") == "loadgroup" or config.getoption("loadgroup", False)
    return nodeid[:offset] if has_groups else nodeid


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> _HookWrapper:
    if _REQUEST["mode"] != "first":
        _set_options(early_config.known_args_namespace, {"no_cov": True})
    yield


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_cmdline_main(config: pytest.Config) -> _HookWrapper:
    writer = None
    if not hasattr(config, "workerinput"):
        # The file exists if this is a process that the user's pytest started.
        with contextlib.suppress(FileExistsError):
            writer = _EventWriter(config)
            config.pluginmanager.register(writer)
    if _REQUEST["mode"] != "first":
        _apply_request(config)
    outcome = yield
    if writer and outcome.excinfo:
        writer.write_exception(outcome.excinfo[1])


def _apply_request(config: pytest.Config) -> None:
    _set_options(config.option, _LATER_RUN_OPTIONS)
    if _REQUEST["repeat_count"] > 1:
        config.pluginmanager.register(_Repeater())
    config.option.collectonly = _REQUEST["mode"] == "list"
    workers = _REQUEST["workers"]
    if workers == "one":
        _set_options(config.option, {"numprocesses": 0, "dist": "no", "distload": False})
    elif workers == "many" and not hasattr(config, "workerinput"):
        _set_options(config.option, {"numprocesses": config.getoption("numprocesses", 0) or 4})
    tests = _REQUEST["tests"]
    if tests is None:
        return
    # These plugins would filter the tests and overwrite the user's list of last failures.
    config.pluginmanager.set_blocked("lfplugin")
    config.pluginmanager.set_blocked("nfplugin")
    paths = [config.rootpath / file for file in dict.fromkeys(t.split("::")[0] for t in tests)]
    if not _REQUEST["loads_all_files"] and all(path.is_file() for path in paths):
        # pytest rejects a bracket in a path.
        arguments = [os.path.relpath(path) for path in paths]
        if not any("[" in argument for argument in arguments):
            config.args = arguments


@pytest.hookimpl(tryfirst=True)
def pytest_collection(session: pytest.Session) -> None:
    """Hides this plugin from the processes that tests start. Only xdist's workers need it."""
    if session.config.pluginmanager.has_plugin("dsession"):
        return
    variables = (("PYTEST_PLUGINS", ",", __name__), ("PYTHONPATH", os.pathsep, _DIRECTORY))
    for name, separator, added_value in variables:
        values = [v for v in os.environ.pop(name, "").split(separator) if v != added_value]
        if values:
            os.environ[name] = separator.join(values)


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> _HookWrapper:
    collected_items = list(items)
    yield
    if _REQUEST["tests"] is None:
        return
    # The selection replaces that of filters and sharding plugins.
    indexes = {test: index for index, test in enumerate(_REQUEST["tests"])}
    all_items = dict.fromkeys([*items, *collected_items])
    items[:] = [item for item in all_items if _get_test_id(config, item.nodeid) in indexes]
    if _REQUEST["keeps_order"]:
        items.sort(key=lambda item: indexes[_get_test_id(config, item.nodeid)])


class _Repeater:
    """Is registered only for repetitions, because a hook wrapper slows down every test."""

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_protocol(self, item: Any) -> _HookWrapper:
        """Runs all repetitions of `item` but the last, which pytest runs itself."""
        if not hasattr(item, "testscope_is_repeated"):
            item.testscope_is_repeated = True
            for _ in range(_REQUEST["repeat_count"] - 1):
                # With the parent as the next item, only the test's own fixtures are torn down.
                item.ihook.pytest_runtest_protocol(item=item, nextitem=item.parent)
                item._report_sections.clear()
                if vars(item).pop("_instance", None) is not None:
                    item._obj = None
        yield


def _is_subtest(report: Any) -> bool:
    return hasattr(report, "context")


def _is_failure(report: Any) -> bool:
    """Returns true for "failed" and for the outcomes of retry plugins, such as "rerun"."""
    return report.outcome not in ("passed", "skipped")


def _describe_outcome(reports: list[Any]) -> dict[str, str]:
    """Returns the outcome of one attempt, with the texts that --junitxml would write."""
    failures = [report for report in reports if _is_failure(report)]
    if failures:
        first = failures[0]
        crash = getattr(first.longrepr, "reprcrash", None)
        message = crash.message if crash else str(first.longrepr)
        if first.when in ("setup", "teardown"):
            message = f'failed on {first.when} with "{message}"'
        sections = dict(reports[-1].sections)
        return {
            "outcome": "failed",
            "message": message,
            "stack": "\n".join(str(report.longrepr) for report in failures),
            "output": "\n".join(f"{name}:\n{text}" for name, text in sections.items()),
        }
    for report in reports:
        if report.skipped and not _is_subtest(report):
            has_reason = isinstance(report.longrepr, tuple)
            reason = report.longrepr[2] if has_reason else getattr(report, "wasxfail", "")
            return {"outcome": "skipped", "message": reason.removeprefix("Skipped: ")}
    has_run = any(report.when == "call" for report in reports)
    return {"outcome": "passed" if has_run else "skipped"}


class _EventWriter:
    """Runs in the main process, to which xdist's workers send their reports."""

    def __init__(self, config: pytest.Config) -> None:
        path = os.path.join(_DIRECTORY, "events.jsonl")
        self._descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL | os.O_APPEND)
        self._config = config
        self._has_workers = bool(config.getoption("numprocesses", 0))
        self._session: pytest.Session | None = None
        self._open_attempts: dict[tuple[str, str], list[Any]] = {}
        self._retried_tests: set[str] = set()
        self._failed_report_count = 0
        self._has_listed_tests = False

    def _write_event(self, event: str, **fields: object) -> None:
        line = _encode_json({"event": event, **fields}) + "\n"
        data = line.encode(errors="backslashreplace")
        while data:
            data = data[write(self._descriptor, data) :]

    def write_exception(self, error: BaseException) -> None:
        """Reports an exception that ends pytest, whose exit code equals that of a failed test."""
        if self._session is not None:
            self._write_event("error", message=f"pytest was ended by {error!r}")

    def pytest_sessionstart(self, session: pytest.Session) -> None:
        self._session = session
        config = self._config
        self._write_event(
            "session",
            root=os.path.relpath(config.rootpath),
            paths=config.getoption("file_or_dir"),
            has_workers=self._has_workers,
            is_shuffled=config.pluginmanager.has_plugin("randomly"),
            class_prefix=config.getoption("junitprefix", None),
        )

    def _write_collected_tests(self, nodeids: list[str]) -> None:
        if not self._has_listed_tests:
            self._has_listed_tests = True
            self._write_event("collected", tests=[_get_test_id(self._config, n) for n in nodeids])

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        self._write_collected_tests([item.nodeid for item in session.items])

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_node_collection_finished(self, ids: list[str]) -> None:
        self._write_collected_tests(ids)

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, error: object) -> None:
        if error is not None:
            self._write_event("worker_crash")

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        self._failed_report_count += report.failed
        if not report.passed:
            fields = {"outcome": report.outcome, "stack": str(report.longrepr)}
            self._write_event("collector", id=report.nodeid, **fields)

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        if not self._config.pluginmanager.has_plugin("dsession"):
            self._finish_attempt((nodeid, ""))
            self._write_event("start", id=nodeid)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_logreport(self, report: Any) -> None:
        self._failed_report_count += report.failed and not hasattr(report, "wasxfail")
        worker = report.node.gateway.id if hasattr(report, "node") else ""
        key = (report.nodeid, worker)
        # A retry plugin may report no teardown, and may report subtests before the setup.
        earlier_reports = self._open_attempts.get(key, [])
        if _is_subtest(report):
            starts_attempt = any(_is_failure(r) and not r.failed for r in earlier_reports)
        else:
            starts_attempt = report.when == "setup" and not all(map(_is_subtest, earlier_reports))
        if starts_attempt:
            self._finish_attempt(key)
        self._open_attempts.setdefault(key, []).append(report)
        if report.when not in ("setup", "call"):
            self._finish_attempt(key)

    def _finish_attempt(self, key: tuple[str, str]) -> None:
        reports = self._open_attempts.pop(key, None)
        if not reports:
            return
        nodeid, worker = key
        is_retry = nodeid in self._retried_tests
        self._retried_tests.discard(nodeid)
        if any(_is_failure(report) and not report.failed for report in reports):
            self._retried_tests.add(nodeid)
        self._write_event(
            "attempt",
            id=_get_test_id(self._config, nodeid),
            worker=worker,
            is_retry=is_retry,
            start=getattr(reports[0], "start", 0),
            duration=sum(report.duration for report in reports if not _is_subtest(report)),
            properties=[[str(name), str(value)] for name, value in reports[-1].user_properties],
            **_describe_outcome(reports),
        )

    def pytest_internalerror(self, excrepr: object) -> None:
        self._write_event("error", message="pytest had an internal error", stack=str(excrepr))

    def pytest_keyboard_interrupt(self, excinfo: pytest.ExceptionInfo[BaseException]) -> None:
        # Collection errors, --stepwise and -x under xdist raise Interrupted.
        if excinfo.typename != "Interrupted":
            self._write_event("error", message=f"pytest was stopped by {excinfo.exconly()}")

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_sessionfinish(self, session: Any) -> _HookWrapper:
        """Reports plugins that fail the session, which a failed test would otherwise hide."""
        assigned_codes = []

        def set_attribute(instance: object, name: str, value: object) -> None:
            if name == "exitstatus":
                assigned_codes.append(value)
            object.__setattr__(instance, name, value)

        session_class: Any = type(session)
        session_class.__setattr__ = set_attribute
        outcome = yield
        del session_class.__setattr__
        error = outcome.excinfo[1] if outcome.excinfo else None
        if isinstance(error, pytest.exit.Exception) and error.returncode:
            self.write_exception(error)
        stop_reason = session.shouldstop or session.shouldfail
        if stop_reason and not session.exitstatus and not session.testsfailed:
            self._write_event("error", message=f"pytest stopped early: {stop_reason}")
        if session.exitstatus and (
            any(assigned_codes) or session.testsfailed > self._failed_report_count
        ):
            message = "a plugin failed the pytest session, as a coverage threshold does"
            self._write_event("error", message=message)

    @pytest.hookimpl(trylast=True)
    def pytest_unconfigure(self) -> None:
        if self._session is None:
            return
        for key in list(self._open_attempts):
            self._finish_attempt(key)
        self._write_event("finish", exit_code=int(self._session.exitstatus))
