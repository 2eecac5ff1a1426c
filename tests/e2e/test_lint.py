"""The project's own linter refuses what it should, and nothing else."""
import pytest
from support import ROOT, execute


@pytest.mark.parametrize("path, line, status", [
    ("src/model/a.c", "#ifdef _WIN32", 1),
    ("src/model/a.c", "#  elif defined(__cplusplus) && \\\n    __aarch64__", 1),
    ("src/chaos/a.c", "#if !__GLIBC_PREREQ(2, 34)", 1),
    ("include/cairn/a.h", "#ifndef MADV_COLLAPSE", 1),
    ("src/runtime/os/linux/a.c", "#ifdef __GLIBC__", 0),
    ("src/launch/attach/arch/a.c", "#ifdef __x86_64__", 0),
    ("include/cairn/a.h", "#ifndef CAIRN_A_H /* on Linux too */", 0),
    ("src/model/a.c", "#if defined(__clang__) || __has_attribute(cold)", 0),
])
def test_platform_conditionals_stay_in_os_and_arch(tmp_path, path, line, status):
    (tmp_path / path).parent.mkdir(parents=True)
    (tmp_path / path).write_text(f"int a;\n{line}\n#endif\n")
    result = execute([ROOT / "scripts" / "lint-conditionals", path], cwd=tmp_path, status=status)
    assert result.stdout.startswith(f"{path}:") == bool(status)
