#pragma once

#include <string>
#include <vector>

namespace warren::cli {

// `warren local`: runs a cluster on loopback until Ctrl-C. Returns the process's exit code.
int run_local(const std::vector<std::string>& words);

}  // namespace warren::cli
