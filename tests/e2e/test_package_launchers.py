"""Runs test runners behind npm, npx, pnpm, Yarn and Bundler."""

import json
import os
import subprocess

import pytest
from harness import make_clean_environment
from plugin_projects import FIXTURES, create_small_project
from runner_contract import run_project
from upload_helpers import write_file

MANAGER_MODULES = FIXTURES / "package_managers/node_modules"
PROGRAMS = {
    "pnpm": MANAGER_MODULES / "pnpm/pnpm",
    "cross-env": MANAGER_MODULES / ".bin/cross-env",
    "yarn": MANAGER_MODULES / "yarn/bin/yarn.js",
}


def create_package(tmp_path, scripts, runner="mocha", programs=PROGRAMS):
    project = create_small_project(tmp_path / "my shop", runner)
    write_file(project.directory / "package.json", json.dumps({"name": "shop", "scripts": scripts}))
    (tmp_path / "bin").mkdir()
    (tmp_path / "temporary $files").mkdir()
    for name, path in programs.items():
        (tmp_path / "bin" / name).symlink_to(path)
    project.env = {
        "PATH": f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}",
        "TMPDIR": str(tmp_path / "temporary $files"),
        "YARN_ENABLE_TELEMETRY": "0",
        "npm_config_update_notifier": "false",
        "pnpm_config_verify_deps_before_run": "false",
    }
    return project


def check_flake_ends_green(server, project, command):
    run = run_project(server, project, ["flake:1"], "--retries", "auto", command=command)
    assert run.exit_code == 0, run.stderr
    assert run.get_attempt_verdicts("flake") == ["failed", "passed"]
    return run


def make_logging_step(key):
    return f"sh -c 'echo {key} >> \"$CONTRACT_LOG\"'"


@pytest.mark.parametrize("manager", ["npm", "pnpm", "yarn"])
def test_the_other_steps_of_a_script_run_once(server, tmp_path, manager):
    scripts = {
        "pretest": make_logging_step("pre"),
        "test": f"{make_logging_step('lint')} && {manager} run unit",
        "unit": 'MODE=a cross-env NAME="b $HOME" mocha test/*.js',
        "posttest": make_logging_step("post"),
    }
    run = check_flake_ends_green(server, create_package(tmp_path, scripts), [manager, "test"])
    assert run.executed_keys == ["pre", "lint", "flake", "bug", "flake", "flake", "bug", "post"]


@pytest.mark.parametrize("launcher", [["npx"], ["pnpm", "exec"], ["yarn"]], ids=" ".join)
def test_an_installed_tool_is_retried(server, tmp_path, launcher):
    check_flake_ends_green(server, create_package(tmp_path, {}), [*launcher, "mocha"])


def test_a_script_of_modern_yarn_is_retried(server, tmp_path):
    scripts = {"test": "node --test", "posttest": make_logging_step("post")}
    programs = {"yarn": MANAGER_MODULES / "@yarnpkg/cli-dist/bin/yarn.js"}
    project = create_package(tmp_path, scripts, "node", programs)
    project.env |= {"YARN_GLOBAL_FOLDER": str(tmp_path / "yarn"), "YARN_NODE_LINKER": "pnp"}
    write_file(project.directory / "yarn.lock", "")
    env = make_clean_environment(**project.env)
    subprocess.run(["yarn", "install"], cwd=project.directory, env=env, check=True, timeout=300)
    run = check_flake_ends_green(server, project, ["yarn", "test"])
    assert "post" not in run.executed_keys


def test_rspec_is_retried_behind_bundler(server, tmp_path):
    project = create_small_project(tmp_path / "shop", "rspec")
    write_file(project.directory / "Gemfile", "gem 'rspec'\n")
    check_flake_ends_green(server, project, ["bundle", "exec", "rspec"])


def test_a_script_may_assign_node_options(server, tmp_path):
    project = create_package(tmp_path, {"test": "NODE_OPTIONS=--no-warnings node --test"}, "node")
    check_flake_ends_green(server, project, ["npm", "test"])


def test_a_step_that_fails_after_the_retries_keeps_the_job_red(server, tmp_path):
    project = create_package(tmp_path, {"test": "node --test && false"}, "node")
    run = run_project(server, project, ["flake:1"], "--retries", "auto", command=["npm", "test"])
    assert (run.exit_code, run.receipt["status"], len(run.run["jobs"])) == (1, "failed", 1)
    assert "sh -c false` exited with code 1" in run.stderr
    assert run.get_attempt_verdicts("flake") == ["failed", "passed"]


@pytest.mark.parametrize(
    ("script", "reason"),
    [
        ("mocha || exit 1", "`||` needs a shell"),
        ("mocha && true", "mocha is not the last step of its script"),
    ],
)
def test_a_script_that_cannot_be_extended_is_only_recorded(server, tmp_path, script, reason):
    project = create_package(tmp_path, {"test": script})
    flags = ("--retries", "auto", "--results", "report.out")
    run = run_project(server, project, ["flake:1"], *flags, command=["npm", "test"])
    assert (run.exit_code, run.executed_keys) == (1, ["flake", "bug"])
    assert run.get_attempt_verdicts("flake") == ["failed"]
    assert reason in run.stderr
