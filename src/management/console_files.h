#pragma once

#include <span>
#include <string_view>

namespace warren::management {

struct ConsoleFile {
  std::string_view name;  // Within console/.
  std::string_view etag;  // With its quotes.
  std::string_view bytes;
};

// The build generates its definition: see console/CMakeLists.txt.
std::span<const ConsoleFile> console_files();

}  // namespace warren::management
