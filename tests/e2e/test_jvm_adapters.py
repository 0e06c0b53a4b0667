"""Tests `testscope run` with the real Maven and Gradle, on one project with two modules."""

import shutil
from dataclasses import replace

import pytest
from adapter_projects import check_reports_match_run, copy_adapter_project
from runner_contract import (
    RunnerProject,
    check_flakes_end_green,
    check_hidden_bug_is_found,
    run_project,
)
from suites import run_command

RETRIES = ("--retries", "auto")
FAST_START = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"


def create_project(tmp_path_factory, command):
    directory = copy_adapter_project(tmp_path_factory, "jvm")
    for module in ("cart", "price"):
        shutil.copy(directory / "Contract.java", directory / module / "src/test/java/shop")
    return RunnerProject(
        directory,
        command,
        awkward_keys=["unicode", "display", "second", "nested"],
        decoy_keys=["prefix", "namesake"],
        inseparable_keys=["first"],
        isolated_keys=["namesake", "bug"],
        env={"MAVEN_OPTS": FAST_START, "GRADLE_OPTS": FAST_START, "LC_ALL": "C.UTF-8"},
    )


@pytest.fixture(scope="module")
def maven(tmp_path_factory):
    return create_project(tmp_path_factory, ["mvn", "--batch-mode", "test"])


@pytest.fixture(scope="module")
def gradle(tmp_path_factory):
    if not shutil.which("gradle"):
        pytest.skip("Gradle is not installed")
    # `gradle --stop` reaches only the daemons of this registry.
    registry = f"-Dorg.gradle.daemon.registry.base={tmp_path_factory.mktemp('daemons')}"
    project = create_project(tmp_path_factory, ["gradle", registry, "--max-workers=1", "test"])
    yield project
    run_command("gradle", registry, "--stop", cwd=project.directory)


def get_error_text(run):
    return str(run.run["jobs"][0]["errors"])


def test_maven_flakes_end_green_and_later_phases_run(server, maven):
    project = replace(maven, command=["mvn", "--batch-mode", "--fail-at-end", "package"])
    run = check_flakes_end_green(server, project)
    assert (maven.directory / "cart/target/cart-1.jar").exists()
    counts = check_reports_match_run(server, maven, run, "*/target/surefire-reports/*.xml")
    assert counts["failed"] == 5


def test_maven_finds_a_bug_in_a_skipped_module(server, maven):
    run = check_hidden_bug_is_found(server, maven)
    assert run.executed_keys.count("prefix") == 2  # The check for leaked state repeats it.


def test_maven_finds_a_bug_behind_a_crashed_jvm(server, maven):
    run = run_project(server, maven, ["flake:crash", "bug"], "--retries", "1")
    assert run.exit_code != 0
    assert "forked VM terminated" in get_error_text(run)
    assert set(run.get_attempt_verdicts("bug")) == {"failed"}


OUTSIDE_PARENT = """<project xmlns="http://maven.apache.org/POM/4.0.0">
<modelVersion>4.0.0</modelVersion><groupId>com.example</groupId><artifactId>company</artifactId>
<version>1</version><packaging>pom</packaging>
<build><plugins><plugin><artifactId>maven-surefire-plugin</artifactId><executions><execution>
<id>strict</id><phase>package</phase><goals><goal>test</goal></goals><configuration>
<environmentVariables><CONTRACT_FAILURES>[prefix]</CONTRACT_FAILURES></environmentVariables>
</configuration></execution></executions></plugin></plugins></build></project>"""


def test_maven_runs_an_execution_of_an_outside_parent_after_a_flake(server, tmp_path_factory):
    project = create_project(tmp_path_factory, ["mvn", "--batch-mode", "-pl", "cart", "package"])
    (project.directory.parent / "pom.xml").write_text(OUTSIDE_PARENT)
    parent = "<groupId>com.example</groupId><artifactId>company</artifactId><version>1</version>"
    pom = project.directory / "pom.xml"
    pom.write_text(pom.read_text().replace("<modules>", f"<parent>{parent}</parent><modules>"))
    run = run_project(server, project, ["flake:1"], "--retries", "1")
    assert run.exit_code != 0 and "contract failure <prefix>" in run.stderr, run.stderr


def test_maven_does_not_deploy_after_a_flake(server, maven, tmp_path):
    command = [
        *("mvn", "--batch-mode", "-pl", "cart", "-Dmaven.install.skip", "deploy"),
        f"-DaltDeploymentRepository=local::file:{tmp_path}/repository",
    ]
    run = run_project(server, maven, ["flake:1"], "--retries", "1", command=command)
    assert run.exit_code != 0
    assert "`deploy` did not run" in get_error_text(run)
    assert not (tmp_path / "repository").exists()


def test_gradle_flakes_end_green_and_later_tasks_run(server, gradle):
    project = replace(gradle, command=[*gradle.command, "--continue", "build"])
    run = check_flakes_end_green(server, project)
    assert "> Task :cart:build" in run.stderr
    counts = check_reports_match_run(server, gradle, run, "*/build/test-results/test/*.xml")
    assert counts["failed"] == 5


def test_gradle_finds_a_bug_in_a_skipped_project(server, gradle):
    check_hidden_bug_is_found(server, gradle)


def test_gradle_finds_a_bug_behind_a_crashed_jvm(server, gradle):
    run = run_project(server, gradle, ["flake:crash", "nested"], "--retries", "1")
    assert run.exit_code != 0
    assert "non-zero exit value 3" in get_error_text(run)
    assert set(run.get_attempt_verdicts("nested")) == {"failed"}


@pytest.mark.parametrize(
    ("task", "expected_text"),
    [("audit", "the audit failed"), ("publish", "`:price:publish` did not run")],
)
def test_gradle_flake_does_not_hide_a_later_task(server, gradle, task, expected_text):
    command = [*gradle.command[:-1], f":price:{task}"]
    run = run_project(server, gradle, ["namesake:1"], *RETRIES, command=command)
    assert run.exit_code != 0
    assert expected_text in run.stderr + get_error_text(run)
    assert not (gradle.directory / "price/published").exists()
