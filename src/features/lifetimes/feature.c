#include "features/lifetimes/feature.h"

const struct feature feature_lifetimes = {
    .metrics = {"short_lived_count", "regrown_bytes"},
    .views = {{"lifetimes", "how long blocks live, and where they are freed",
               .run = lifetimes_view}},
    .json = {{"lifetimes", .run = lifetimes_json}},
    .page = {{"lifetimes", .run = lifetimes_page}},
};
