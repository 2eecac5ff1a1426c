/* feature.h: the parts of the lifetimes feature that its descriptor lists. */
#pragma once
#include "features/lifetimes/places.h"
#include "report/feature.h"

view_printer lifetimes_view;
json_writer lifetimes_json;
page_writer lifetimes_page;
