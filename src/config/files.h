#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "runtime/descriptor.h"

namespace warren::config {

using runtime::Descriptor;

bool exists(const std::string& path);
// In order of names.
std::vector<std::string> matching_paths(const std::string& pattern);
// "-" is standard input.
Result<std::string> read_file(const std::string& path, std::size_t bytes_max);
// Replaces the file in one step. A new file gets `mode`, less the umask.
Status replace_file(const std::string& path, std::string_view contents, unsigned mode);
// These refuse more than 1 MiB. `path` names the descriptor's file in errors.
Result<std::string> read_small_file(const Descriptor& file, const std::string& path);
Result<std::string> read_small_file(const std::string& path);

}  // namespace warren::config
