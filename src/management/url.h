#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"

namespace warren::management {

using Words = std::map<std::string, std::string, std::less<>>;

// A request's target, percent-decoded.
struct Target {
  std::vector<std::string> segments;  // A slash at the end adds none.
  Words query;                        // Without the parameters that are empty.
};

Result<Target> parse_target(std::string_view text);
// Escapes all but letters, digits and "-._~".
std::string percent_encoded(std::string_view text);
std::optional<std::string> find_word(const Words& words, std::string_view name);

}  // namespace warren::management
