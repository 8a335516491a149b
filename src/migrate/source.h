#pragma once

#include "migrate/api.h"
#include "migrate/findings.h"
#include "migrate/job.h"
#include "migrate/options.h"

namespace warren::migrate {

// What the source's HTTP API tells.
struct Source {
  json::value definitions;  // An object.
  Jobs jobs;                // For the chosen queues.
};

// Adds to `notes` what no export holds.
Result<Source> read_source(const Api& api, const Options& options, Findings& notes);

// Brings `jobs` up to date: drops the queues that are gone, adds new ones, and reads their unacked
// messages anew.
Status relist_queues(const Api& api, const Options& options, Jobs& jobs);

// One of the lists of a definitions file, made if it is missing.
json::array& entries_of(json::value& definitions, std::string_view list);

// "queue 'orders' in vhost '/'"
std::string describe(const QueueName& queue);
QueueName queue_named_in(const json::value& row);

}  // namespace warren::migrate
