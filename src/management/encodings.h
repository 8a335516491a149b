#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/result.h"

namespace warren::management {

bool is_utf8(std::string_view bytes);
// Each byte that is not part of a character becomes U+FFFD.
std::string as_utf8(std::string bytes);

// The part named "file" of a multipart/form-data body.
Result<std::string_view> uploaded_file(std::string_view content_type, std::string_view body);

}  // namespace warren::management
