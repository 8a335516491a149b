#pragma once

#include <cstdint>

#include "base/log.h"

// What each of the log's outputs shows, and how. Any thread may call these at any time.
namespace warren::log {

enum class Output : std::uint8_t { console, file };
enum class Format : std::uint8_t { text, json };

void set_level(Output output, Level level);
void set_format(Output output, Format format);
// Opens the file's path anew, as is needed once the file has been renamed. After an error, lines
// still go to the old file.
Status reopen_file();

}  // namespace warren::log
