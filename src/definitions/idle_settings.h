#pragma once

#include <optional>
#include <string_view>

// Settings that are accepted but change nothing. The answer is empty for one that has an effect.
namespace warren::definitions {

std::optional<std::string_view> why_policy_key_is_idle(std::string_view key);
std::optional<std::string_view> why_argument_is_idle(std::string_view argument);

}  // namespace warren::definitions
