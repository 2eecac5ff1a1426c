/* commands.h: a tree of processes, grouped by the programs that they ran. */
#pragma once
#include "report/summary/summary.h"

/* Prints nothing unless several programs have figures. */
summary_section commands_section;
