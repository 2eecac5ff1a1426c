#!/bin/sh
# A suite runs one program on six inputs, and one of the runs loses memory. The failure in the JUnit file
# must name that process, by its arguments or its pid, and none of the clean ones.
# shellcheck source=tests/cases/common.sh
. "$(dirname "$0")/../common.sh"
cat > case.c <<'END'
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
void *volatile sink;

int main(int argc, char **argv) {
    if (argc != 2) return 1;
    printf("%s %d\n", argv[1], getpid());
    sink = malloc(4);
    if (!strstr(argv[1], "delta")) free(sink);
    sink = NULL;
    return 0;
}
END
cc -O2 -g case.c -o parser
cat > suite.sh <<'END'
for input in alpha bravo charlie delta echo foxtrot; do ./parser $input.json; done
END
status=0; "$cairn" run --quiet -o profile --process parser --junit result.xml -- sh suite.sh > runs 2> out || status=$?
[ $status = 23 ] || fail "status $status, not 23"
named=$(python3 - 2> /dev/null <<'END'
import re
import xml.etree.ElementTree as xml

failed = [case for case in xml.parse("result.xml").iter("testcase") if case.find("failure") is not None]
text = " ".join(xml.tostring(case, encoding="unicode") for case in failed)
text = re.sub(r"case\.c:\d+", "", text)  # a line number is no pid
runs = [line.split() for line in open("runs")]
print(*(name for name, pid in runs if name in text or re.search(rf"(?<!\d){pid}(?!\d)", text)))
END
) || fail "result.xml is unreadable, not a JUnit file"
[ "$named" = delta.json ] || fail "the JUnit failure names the runs [$named], not [delta.json]"
