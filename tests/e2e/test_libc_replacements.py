"""Programs that replace parts of libc themselves run under cairn as they do without it."""
import pytest

from support import execute


@pytest.mark.parametrize("sanitizer", ["address", "thread", "leak"])
def test_a_sanitized_child_runs(cairn, tmp_path, sanitizer):
    source = tmp_path / "guest.c"
    source.write_text("""#include <pthread.h>
        #include <stdio.h>
        #include <stdlib.h>
        static void *work(void *unused) { return malloc(4321); }
        int main(void) {
            pthread_t thread;
            void *block;
            pthread_create(&thread, NULL, work, NULL);
            pthread_join(thread, &block);
            free(block);
            return puts("done") < 0;
        }""")
    execute(["gcc", "-g", "-pthread", f"-fsanitize={sanitizer}", source, "-o", tmp_path / "guest"])
    # Without address randomisation, which older sanitizers cannot always fit around.
    run = cairn.run("setarch", "-R", "./guest")
    assert run.stdout == "done\n"
    assert run.inclusive("work", "freed_bytes") == 4321


def test_valgrind_has_nothing_to_say_of_cairn(cairn):
    run = cairn.run("valgrind", "-q", "--log-fd=1", "/bin/true")
    assert run.stdout == ""


def test_the_runtime_calls_no_string_function_that_could_be_replaced(cairn):
    imports = execute(["nm", "-D", "--undefined-only", cairn.runtime]).stdout.split()
    assert "environ" in " ".join(imports)
    assert [name for name in imports if name.startswith(("str", "mem", "stp", "bcmp"))] == []
