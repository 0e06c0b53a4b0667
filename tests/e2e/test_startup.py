"""Tests which shared libraries the executable loads."""

import re

from harness import run_testscope


def list_loaded_libraries(*arguments):
    result = run_testscope(*arguments, env={"LD_DEBUG": "files"}, check=False)
    return set(re.findall(r"calling init: \S*/(lib[\w+-]+)\.so", result.stderr))


def test_local_command_loads_neither_libcurl_nor_libpq(tmp_path):
    libraries = list_loaded_libraries("token", "create", "--data", tmp_path)
    assert libraries & {"libsqlite3", "libcurl", "libpq"} == {"libsqlite3"}


def test_command_with_a_server_loads_only_libcurl(server):
    libraries = list_loaded_libraries("quarantine", "list", "--server", server.url)
    assert libraries & {"libcurl", "libpq"} == {"libcurl"}


def test_unloadable_library_exits_3(tmp_path, server):
    (tmp_path / "libcurl.so.4").write_text("not a library")
    env = {"LD_LIBRARY_PATH": str(tmp_path)}
    result = run_testscope("gate", "--server", server.url, "--commit", "abc", env=env, check=False)
    assert (result.returncode, "cannot load libcurl.so.4" in result.stderr) == (3, True), result
