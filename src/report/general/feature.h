/* feature.h: the views that serve any metric, whatever its event, and those of cairn's own
 * counters. */
#pragma once
#include "report/feature.h"

view_printer summary_view, sites_view, top_down_view, bottom_up_view, functions_view, lines_view,
    modules_view, threads_view, processes_view, commands_view, metrics_view, stats_view, log_view;
/* A table of sites for each event that no feature covers. */
summary_section other_events_section;
/* Prints nothing unless several programs have figures. */
summary_section commands_section;
