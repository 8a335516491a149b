#pragma once

#include <cstdint>
#include <string>

#include "base/ids.h"
#include "io/disk.h"

// Which folder holds which shard. Both functions block.
namespace warren::storage {

// Store::prepare.
Status prepare_layout(io::FileSystem& files, std::uint16_t shard_count);
Result<std::string> find_shard_folder(io::FileSystem& files, ShardIndex shard);

bool has_layout(io::FileSystem& files);

}  // namespace warren::storage
