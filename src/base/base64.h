#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace warren {

std::string base64_of(std::string_view bytes);
// Skips white space. Empty if the text is not base64.
std::optional<std::string> bytes_of_base64(std::string_view text);

}  // namespace warren
