#pragma once

#include <string>

#include "migrate/target.h"

namespace warren::migrate {

// Fails if the source's AMQP address leads to the target's cluster. Names prove nothing, since a
// migration copies the cluster's and proxies hide the hosts'. So it connects to `vhost` at the
// source and looks for that connection at the target. Otherwise it says whether the source is a
// Warren.
Result<bool> check_distinct(const Options& options, const Target& target, const std::string& vhost);

}  // namespace warren::migrate
