"""Generates reports of any size in each format, with the fields that real producers write.

The test names do not depend on the seed, and 2% of the tests fail.
"""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

CASES_PER_SUITE = 50
MESSAGE = "expected 3 but was 4"
STACK = "\tat shop.orders.Cart.total(Cart.java:42)\n" * 12
START = "2026-03-01T12:00:00.123Z"
START_MILLIS = 1772366400123


@dataclass(frozen=True)
class Case:
    number: int
    suite: str
    millis: int
    failed: bool

    @property
    def name(self) -> str:
        return f"addsItem{self.number}"

    def select(self, passed: str, failed: str) -> str:
        return failed if self.failed else passed


Suites = Iterator[list[Case]]
Writer = Callable[[Suites], Iterator[str]]


def generate_suites(tests: int, seed: int) -> Suites:
    for first in range(0, tests, CASES_PER_SUITE):
        yield [
            Case(
                n, f"shop.orders.Cart{first}Test", (n * 31 + seed * 17) % 900, (n + seed) % 50 == 0
            )
            for n in range(first, first + CASES_PER_SUITE)
        ]


def get_script_path(case: Case) -> str:
    return f"src/{case.suite.replace('.', '/')}.test.ts"


def render_json_list(prefix: str, items: Iterator[Any], suffix: str) -> Iterator[str]:
    yield prefix
    for index, item in enumerate(items):
        yield "," * (index > 0) + json.dumps(item)
    yield suffix


def render_junit(all_suites: Suites) -> Iterator[str]:
    failure = f'<failure type="AssertionError" message="{MESSAGE}">{STACK}</failure>'
    yield "<testsuites>"
    for cases in all_suites:
        yield f'<testsuite name="{cases[0].suite}">'
        for case in cases:
            yield (
                f'<testcase classname="{case.suite}" name="{case.name}" '
                f'time="{case.millis / 1000}">'
                f"{case.select('', failure)}</testcase>\n"
            )
        yield "</testsuite>"
    yield "</testsuites>"


def render_pytest_junit(all_suites: Suites) -> Iterator[str]:
    failure = f'<failure message="{MESSAGE}">{STACK}</failure>'
    yield f'<testsuites><testsuite name="pytest" timestamp="{START}">'
    for cases in all_suites:
        for case in cases:
            yield (
                f'<testcase classname="tests.test_cart{cases[0].number}.TestSum" '
                f'name="test_adds[{case.number}-eur]" time="{case.millis / 1000}">'
                f"{case.select('', failure)}</testcase>"
            )
    yield "</testsuite></testsuites>"


def render_trx(all_suites: Suites) -> Iterator[str]:
    error = f"<Message>{MESSAGE}</Message><StackTrace>{STACK}</StackTrace>"
    cases = [case for suite in all_suites for case in suite]
    yield "<TestRun><Results>"
    for case in cases:
        yield (
            f'<UnitTestResult executionId="{case.number:036}" testId="{case.number:036x}" '
            f'testName="{case.name}" computerName="agent" duration="00:00:00.{case.millis:03}0000" '
            f'startTime="{START}" endTime="{START}" outcome="{case.select("Passed", "Failed")}">'
            f"{case.select('', f'<Output><ErrorInfo>{error}</ErrorInfo></Output>')}"
            "</UnitTestResult>\n"
        )
    yield "</Results><TestDefinitions>"
    for case in cases:
        yield (
            f'<UnitTest name="{case.name}" storage="shop.dll" id="{case.number:036x}">'
            f'<Execution id="{case.number:036}"/>'
            f'<TestMethod codeBase="shop.dll" className="{case.suite}" name="{case.name}"/>'
            "</UnitTest>\n"
        )
    yield "</TestDefinitions></TestRun>"


DOTNET_FAILURE = (
    f"<failure><message>{MESSAGE}</message><stack-trace>{STACK}</stack-trace></failure>"
)


def render_nunit(all_suites: Suites) -> Iterator[str]:
    yield "<test-run>"
    for cases in all_suites:
        yield f'<test-suite type="TestFixture" name="{cases[0].suite}">'
        for case in cases:
            yield (
                f'<test-case id="0-{case.number}" name="{case.name}" '
                f'fullname="{case.suite}.{case.name}" '
                f'methodname="{case.name}" classname="{case.suite}" runstate="Runnable" '
                f'result="{case.select("Passed", "Failed")}" start-time="{START}" '
                f'end-time="{START}" '
                f'duration="{case.millis / 1000}">{case.select("", DOTNET_FAILURE)}</test-case>\n'
            )
        yield "</test-suite>"
    yield "</test-run>"


def render_xunit(all_suites: Suites) -> Iterator[str]:
    yield "<assemblies><assembly>"
    for cases in all_suites:
        yield "<collection>"
        for case in cases:
            yield (
                f'<test name="{case.suite}.{case.name}" type="{case.suite}" method="{case.name}" '
                f'time="{case.millis / 1000}" result="{case.select("Pass", "Fail")}">'
                f"{case.select('', DOTNET_FAILURE)}</test>\n"
            )
        yield "</collection>"
    yield "</assembly></assemblies>"


def render_testng(all_suites: Suites) -> Iterator[str]:
    error = f"<message>{MESSAGE}</message><full-stacktrace>{STACK}</full-stacktrace>"
    yield '<testng-results><suite><test name="Surefire test">'
    for cases in all_suites:
        yield f'<class name="{cases[0].suite}">'
        for case in cases:
            yield (
                f'<test-method signature="{case.name}()[pri:0]" '
                'started-at="2026-03-01T13:00:00 CET" '
                f'name="{case.name}" duration-ms="{case.millis}" '
                f'status="{case.select("PASS", "FAIL")}">'
                f"{case.select('', f'<exception>{error}</exception>')}<reporter-output/>"
                "</test-method>\n"
            )
        yield "</class>"
    yield "</test></suite></testng-results>"


def render_ctrf(all_suites: Suites) -> Iterator[str]:
    def make_test(case: Case) -> dict[str, Any]:
        failure = {"message": MESSAGE, "trace": STACK} if case.failed else {}
        identity = {"name": case.name, "suite": "cart > totals", "filePath": get_script_path(case)}
        return (
            identity
            | {"status": case.select("passed", "failed"), "duration": case.millis}
            | failure
        )

    tests = (make_test(case) for cases in all_suites for case in cases)
    return render_json_list('{"reportFormat":"CTRF","results":{"tests":[', tests, "]}}")


def render_jest(all_suites: Suites) -> Iterator[str]:
    def make_test(case: Case) -> dict[str, Any]:
        return {
            "ancestorTitles": ["cart", "totals"],
            "duration": case.millis,
            "failureMessages": [f"{MESSAGE}\n{STACK}"] if case.failed else [],
            "fullName": f"cart totals {case.name}",
            "invocations": 1,
            "retryReasons": [],
            "status": case.select("passed", "failed"),
            "title": case.name,
        }

    files = (
        {"name": get_script_path(suite[0]), "assertionResults": list(map(make_test, suite))}
        for suite in all_suites
    )
    return render_json_list(f'{{"startTime":{START_MILLIS},"testResults":[', files, "]}")


def render_playwright(all_suites: Suites) -> Iterator[str]:
    def make_spec(case: Case) -> dict[str, Any]:
        result: dict[str, Any] = {
            "status": case.select("passed", "failed"),
            "duration": case.millis,
        }
        result |= {"errors": [], "stdout": [], "stderr": [], "retry": 0, "startTime": START}
        result |= {"error": {"message": MESSAGE, "stack": STACK}} if case.failed else {}
        test = {"expectedStatus": "passed", "projectName": "chromium", "results": [result]}
        return {
            "title": case.name,
            "tags": [],
            "tests": [test],
            "file": get_script_path(case),
            "line": 3,
        }

    files = (
        {"file": get_script_path(suite[0]), "specs": list(map(make_spec, suite))}
        for suite in all_suites
    )
    return render_json_list('{"config":{"rootDir":"/e2e"},"suites":[', files, "]}")


def render_cucumber(all_suites: Suites) -> Iterator[str]:
    def make_scenario(case: Case) -> dict[str, Any]:
        passed = {"status": "passed", "duration": case.millis * 10**6}
        last = (
            {"status": "failed", "error_message": f"{MESSAGE}\n{STACK}"} if case.failed else passed
        )
        steps = [
            {"keyword": "Given ", "name": "an empty cart", "result": passed},
            {"keyword": "When ", "name": "an item is added", "result": passed},
            {"keyword": "Then ", "name": "the total is 3", "result": last},
        ]
        return {"type": "scenario", "line": case.number, "name": case.name, "steps": steps}

    features = (
        {
            "uri": f"{suite[0].suite}.feature",
            "name": "Cart",
            "elements": list(map(make_scenario, suite)),
        }
        for suite in all_suites
    )
    return render_json_list("[", features, "]")


def render_go_test(all_suites: Suites) -> Iterator[str]:
    def render_event(action: str, package: str, **extra_fields: object) -> str:
        fields = {
            "Time": START,
            "Action": action,
            "Package": f"example.com/{package}",
            **extra_fields,
        }
        return json.dumps(fields, separators=(",", ":")) + "\n"

    for cases in all_suites:
        for case in cases:
            test = f"Test{case.name}"
            yield render_event("run", case.suite, Test=test)
            for line in (
                f"=== RUN   {test}\n",
                case.select(f"--- PASS: {test} (0.01s)\n", STACK),
            ):
                yield render_event("output", case.suite, Test=test, Output=line)
            yield render_event(
                case.select("pass", "fail"),
                case.suite,
                Test=test,
                Elapsed=case.millis / 1000,
            )
        yield render_event("fail", cases[0].suite)


def render_tap(all_suites: Suites) -> Iterator[str]:
    yield "TAP version 13\n"
    count = 0
    for cases in all_suites:
        for case in cases:
            count += 1
            yield (
                f"# Subtest: {case.name}\n{case.select('ok', 'not ok')} {count} - "
                f"{case.name}\n  ---\n"
                f"  duration_ms: "
                f"{case.millis}\n{case.select('', f'  error: {MESSAGE}{chr(10)}')}  ...\n"
            )
    yield f"1..{count}\n"


def write_allure(directory: Path, all_suites: Suites) -> None:
    directory.mkdir()
    for cases in all_suites:
        for case in cases:
            result = {
                "uuid": f"{case.number:036}",
                "historyId": f"{case.number:032x}",
                "name": case.name,
                "fullName": f"{case.suite}.{case.name}",
                "status": case.select("passed", "failed"),
                "statusDetails": {"message": MESSAGE, "trace": STACK} if case.failed else {},
                "start": START_MILLIS,
                "stop": START_MILLIS + case.millis,
                "labels": [{"name": name, "value": case.suite} for name in ("testClass", "suite")],
            }
            (directory / f"{case.number:036}-result.json").write_text(json.dumps(result))


# The coverage writers treat each suite as a source file and each case as a line.


def render_cobertura(files: Suites) -> Iterator[str]:
    yield "<coverage><packages><package><classes>"
    for lines in files:
        yield f'<class filename="{get_script_path(lines[0])}"><lines>'
        for n, line in enumerate(lines, 1):
            yield f'<line number="{n}" hits="{line.select("3", "0")}" branch="false"/>\n'
        yield "</lines></class>"
    yield "</classes></package></packages></coverage>"


def render_jacoco(files: Suites) -> Iterator[str]:
    yield '<report><package name="shop">'
    for lines in files:
        yield f'<sourcefile name="{lines[0].suite}.java">'
        for n, line in enumerate(lines, 1):
            yield f'<line nr="{n}" mi="0" ci="{line.select("3", "0")}" mb="0" cb="0"/>'
        yield "</sourcefile>"
    yield "</package></report>"


def render_lcov(files: Suites) -> Iterator[str]:
    for lines in files:
        yield f"TN:\nSF:{get_script_path(lines[0])}\n"
        yield from (f"DA:{n},{line.select('3', '0')}\n" for n, line in enumerate(lines, 1))
        yield "end_of_record\n"


def render_go_cover(files: Suites) -> Iterator[str]:
    yield "mode: set\n"
    for lines in files:
        for n, line in enumerate(lines, 1):
            yield f"example.com/{line.suite}.go:{n}.2,{n}.40 1 {line.select('1', '0')}\n"


REPORTS: dict[str, Writer] = {
    "junit.xml": render_junit,
    "pytest.xml": render_pytest_junit,
    "trx.xml": render_trx,
    "nunit.xml": render_nunit,
    "xunit.xml": render_xunit,
    "testng.xml": render_testng,
    "ctrf.json": render_ctrf,
    "jest.json": render_jest,
    "playwright.json": render_playwright,
    "cucumber.json": render_cucumber,
    "go-test.jsonl": render_go_test,
    "results.tap": render_tap,
}
COVERAGE: dict[str, Writer] = {
    "cobertura.xml": render_cobertura,
    "jacoco.xml": render_jacoco,
    "lcov.info": render_lcov,
    "go-cover.out": render_go_cover,
}
