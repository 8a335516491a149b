#pragma once

#include <string>
#include <vector>

namespace warren::server {

// `warren server`: runs one node until it is stopped. Returns the process's exit code. Call it
// before the process has a second thread.
int run(const std::vector<std::string>& arguments);

}  // namespace warren::server
