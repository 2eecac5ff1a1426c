/* snapshots.h: cairn_snapshot, of cairn/cairn.h. */
#pragma once
#include "runtime/core/requests.h"

request_handler snapshots_request;
