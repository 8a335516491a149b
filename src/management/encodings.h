#pragma once

#include <string>
#include <string_view>

namespace warren::management {

bool is_utf8(std::string_view bytes);
// Each byte that is not part of a character becomes U+FFFD.
std::string as_utf8(std::string bytes);

}  // namespace warren::management
