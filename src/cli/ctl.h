#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace warren::cli {

// `warren ctl`, under the name `program`. Returns the process's exit code.
int run_ctl(std::string_view program, const std::vector<std::string>& words);

}  // namespace warren::cli
