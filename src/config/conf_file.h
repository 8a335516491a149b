#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"

namespace warren::config {

// One `key = value` line.
struct Entry {
  std::string place;  // "file:line"
  std::string key;
  std::string value;
  bool comment_touches_value = false;  // As in `pass#word`, which may not be meant as a comment.
  bool is_single_quoted = false;

  Error error(std::string_view problem) const;
};

// `#` starts a comment, except within a value in single or double quotes.
Result<std::vector<Entry>> parse_conf(std::string_view text, const std::string& path);
Result<std::vector<Entry>> read_conf_file(const std::string& path);

}  // namespace warren::config
