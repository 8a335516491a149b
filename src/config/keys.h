#pragma once

#include <vector>

#include "base/result.h"
#include "config/conf_file.h"
#include "config/settings.h"

namespace warren::config {

// Gives entries of rabbitmq.conf their effect, or adds a notice that they have none. Of several
// with one key only the last counts.
Status apply_entries(const std::vector<Entry>& entries, Settings& settings);

}  // namespace warren::config
