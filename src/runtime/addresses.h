#pragma once

#include <set>
#include <string>

#include "base/result.h"

namespace warren::runtime {

// Every IP address that the host's name stands for, as text. Blocks.
Result<std::set<std::string>> addresses_of(const std::string& host);

}  // namespace warren::runtime
