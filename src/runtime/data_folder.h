#pragma once

#include <memory>
#include <string>

#include "base/result.h"
#include "io/disk.h"

namespace warren::runtime {

// The file system under `path`, which is created if it is missing. What it creates is private to
// the user. The folder itself is locked while the result lives (no file is added for that), so a
// second opening fails. Within it, "" and "." name the folder itself. A `truncate` that grows a
// file sets the space aside, so that writing there works on a full disk.
Result<std::unique_ptr<io::FileSystem>> open_data_folder(const std::string& path);

}  // namespace warren::runtime
