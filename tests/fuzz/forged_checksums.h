#pragma once

namespace warren::fuzz {

// While one exists, all bytes have the same checksum. So files that are written then still pass
// their checks after any mutation, however deeply the format nests its checksums.
class ForgedChecksums {
 public:
  ForgedChecksums();
  ForgedChecksums(const ForgedChecksums&) = delete;
  ForgedChecksums& operator=(const ForgedChecksums&) = delete;
  ~ForgedChecksums();
};

}  // namespace warren::fuzz
