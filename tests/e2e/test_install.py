"""cairn works away from its checkout: moved, from a Debian package, and from a clone."""
import shutil

import pytest
from support import BUILD_DIR, ROOT, Cairn, execute

CONSUMER = """cmake_minimum_required(VERSION 3.18)
project(consumer C)
find_package(cairn 0.1 REQUIRED)
add_executable(leaky ${SOURCE})
target_link_libraries(leaky PRIVATE cairn::headers)
add_custom_target(profile ALL COMMAND cairn::cairn run -o profile -- $<TARGET_FILE:leaky>)
"""
EXAMPLE = ROOT / "examples" / "leaky.c"
EXAMPLE_LEAK = 200_000 // 25 * 512


def check_profiles(prefix, program, folder):
    cairn = Cairn(prefix / "bin" / "cairn", folder)
    assert cairn.run(program(EXAMPLE)).inclusive("parse_request", "leaked_bytes") == EXAMPLE_LEAK
    assert str(BUILD_DIR) not in cairn.run("cat", "/proc/self/maps").stdout


def install_and_move(folder, name):
    execute(["cmake", "--install", BUILD_DIR, "--prefix", folder / "first"])
    return (folder / "first").rename(folder / name)


@pytest.mark.parametrize("name", ["moved", "a b:c é"])
def test_a_moved_tree_profiles(program, tmp_path, name):
    check_profiles(install_and_move(tmp_path, name), program, tmp_path)


def check_manual(prefix, zsh_folder):
    page = execute(["man", "-w", "cairn-run"],
                   env={"PATH": f"{prefix}/bin:/usr/bin", "MANPATH": None}).stdout.strip()
    assert (prefix / "share/man/man1/cairn-run.1").samefile(page)
    assert (prefix / "share/bash-completion/completions/cairn").exists()
    assert list(prefix.glob("share/zsh/*/*")) == [prefix / "share/zsh" / zsh_folder / "_cairn"]


def test_man_finds_a_moved_trees_pages(tmp_path):
    check_manual(install_and_move(tmp_path, "moved"), "site-functions")


def test_pkg_config_follows_a_moved_tree(tmp_path):
    prefix = install_and_move(tmp_path, "moved")
    for variable, path in [("runtime", "lib/cairn/libcairn.so"), ("cairn", "bin/cairn"),
                           ("includedir", "include")]:
        answer = execute(["pkg-config", f"--variable={variable}", "cairn"],
                         env={"PKG_CONFIG_PATH": prefix / "lib" / "pkgconfig"})
        assert (prefix / path).samefile(answer.stdout.strip())


def test_a_cmake_project_finds_a_moved_tree(cairn, tmp_path):
    prefix = install_and_move(tmp_path, "moved")
    (tmp_path / "CMakeLists.txt").write_text(CONSUMER)
    execute(["cmake", "-B", "build", f"-DCMAKE_PREFIX_PATH={prefix}", f"-DSOURCE={EXAMPLE}"],
            cwd=tmp_path)
    execute(["cmake", "--build", "build"], cwd=tmp_path)
    assert cairn.json("build/profile")["totals"]["leaked_bytes"] >= EXAMPLE_LEAK


@pytest.mark.needs("dpkg-deb")
def test_the_debian_package_profiles(program, tmp_path):
    execute(["cpack", "--config", BUILD_DIR / "CPackConfig.cmake", "-B", tmp_path], cwd=tmp_path,
            timeout=600)
    package, = tmp_path.glob("cairn_*.deb")
    assert "libdw1" in execute(["dpkg-deb", "--field", package, "Depends"]).stdout
    execute(["dpkg-deb", "--extract", package, tmp_path / "root"])
    check_profiles(tmp_path / "root" / "usr", program, tmp_path)
    check_manual(tmp_path / "root" / "usr", "vendor-completions")


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="not a git checkout")
def test_a_clone_builds_installs_and_profiles(program, tmp_path):
    clone = tmp_path / "clone"
    execute(["git", "clone", "--quiet", ROOT.as_uri(), clone])
    execute(["make", "install", f"PREFIX={tmp_path / 'prefix'}", "INSTALL_PACKAGES=no"], cwd=clone,
            env={"MAKEFLAGS": None}, timeout=800)
    shutil.rmtree(clone)
    check_profiles(tmp_path / "prefix", program, tmp_path)
