/* examples.h: the examples in the help of `cairn run`, written for each system. */
#pragma once
#include "cli/command.h"

extern const struct example run_examples[];
