#pragma once

#include <cstdint>
#include <string>

#include "base/ids.h"
#include "io/disk.h"
#include "storage/sizes.h"

// Which folder holds which shard. These functions block.
namespace warren::storage {

// Store::prepare.
Status prepare_layout(io::FileSystem& files, std::uint16_t shard_count, const Sizes& sizes);
Result<std::string> find_shard_folder(io::FileSystem& files, ShardIndex shard);

bool has_layout(io::FileSystem& files);

}  // namespace warren::storage
