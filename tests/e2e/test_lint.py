"""The project's own linters refuse what they should, and nothing else."""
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


def includes(*headers):
    return "".join(f'#include "{header}"\n' for header in headers)


@pytest.mark.parametrize("files, complaint", [
    ({"src/report/a.c": includes("model/b.h"), "src/model/b.h": ""}, ""),
    ({"src/model/a.c": includes("report/b.h"), "src/report/b.h": ""},
     "src/model/a.c includes report/b.h"),
    ({"src/model/a.c": includes("../report/b.h"), "src/report/b.h": ""}, "includes report/b.h"),
    ({"src/model/a.c": "#include <report/b.h>\n", "src/report/b.h": ""}, "includes report/b.h"),
    ({"src/runtime/core/a.c": includes("base/b.h"), "src/base/b.h": ""}, "includes base/b.h"),
    ({"src/runtime/os/a.c": includes("b.h"), "src/runtime/hooks/linux/b.h": ""},
     "includes runtime/hooks/linux/b.h"),
    ({"src/export/a.c": includes("features/x/b.h"), "src/features/x/b.h": ""}, ""),
    ({"src/export/a.c": includes("features/x/b.h"), "src/features/x/b.h": includes("report/c.h"),
      "src/report/c.h": ""}, "src/export/a.c includes features/x/b.h includes report/c.h"),
    ({"src/features/x/a.c": includes("features/y/b.h"), "src/features/y/b.h": ""}, ""),
    ({"src/features/x/a.c": includes("features/y/b.h"), "src/features/x/a.h": "",
      "src/features/y/b.h": "", "src/features/y/b.c": includes("features/x/a.h")}, "cycle"),
    ({"src/misc/a.c": ""}, "src/misc/a.c: move it"),
    ({f"web/src/{number}.js": "" for number in range(30)}, ""),
    ({f"web/src/{number}.js": "" for number in range(31)}, "web/src: 31 files"),
])
def test_folders_keep_their_order_and_size(tmp_path, files, complaint):
    for path, text in files.items():
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).write_text(text)
    result = execute([ROOT / "scripts" / "lint-layout", tmp_path], status=int(bool(complaint)))
    assert complaint in result.stdout and bool(result.stdout) == bool(complaint)
