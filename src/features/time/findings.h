/* findings.h: the findings of the events CPUTIME, REALTIME and BLOCKTIME. */
#pragma once
#include "report/findings.h"

finder find_slow;
finding_adviser advise_hot, advise_waiting, advise_slow;
