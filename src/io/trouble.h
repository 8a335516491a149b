#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "base/result.h"
#include "base/time.h"
#include "io/disk.h"

// What can go wrong with a disk, and what to do about it.
namespace warren::io {

// `code` is an errno value. A FileSystem makes its errors with these two.
Error disk_error(std::string_view what, int code);
// Its trouble is `other` whatever the code, since a failed sync may have dropped the writes.
Error sync_error(std::string_view what, int code);
Error newer_format_error(std::string_view path, std::uint32_t found, std::uint32_t known);

// Whether the same call may succeed later.
bool is_shortage(const Error& error);

// As File::read, but gives zeros for the blocks that the disk cannot read, for checksums to find.
Result<std::size_t> read_around_damage(File& file, std::uint64_t position, std::span<char> into);

// Spaces out the attempts at one job that fails for a shortage.
class Retry {
 public:
  void fail(const Error& shortage, Instant now);
  void succeed() { *this = {}; }

  bool is_failing() const { return trouble_.has_value(); }
  bool lacks_space() const { return trouble_ == Trouble::no_space; }
  bool is_due(Instant now) const { return now >= at_; }
  // When it becomes due, or `never` if it is already.
  Instant wake_at(Instant now) const { return is_due(now) ? never : at_; }

 private:
  std::optional<Trouble> trouble_;
  Duration delay_ = 10ms;
  Instant at_ = Instant::min();
};

}  // namespace warren::io
