#include "io/trouble.h"

#include <algorithm>
#include <array>
#include <cerrno>
#include <system_error>

#include "base/log.h"

namespace warren::io {
namespace {

constexpr Duration retry_delay_max = 1s;

constexpr std::array<std::pair<int, Trouble>, 8> troubles{{
    {ENOSPC, Trouble::no_space},
    {EDQUOT, Trouble::no_space},
    {EMFILE, Trouble::no_descriptors},
    {ENFILE, Trouble::no_descriptors},
    {EIO, Trouble::unreadable},
    {ENOENT, Trouble::unreadable},
    // These two come from a file system whose own checks have failed.
    {EBADMSG, Trouble::unreadable},
    {EUCLEAN, Trouble::unreadable},
}};

bool is_unreadable(const Result<std::size_t>& read) {
  return !read && read.error().trouble == Trouble::unreadable;
}

}  // namespace

Error disk_error(std::string_view what, int code) {
  const auto* known = std::find_if(troubles.begin(), troubles.end(),
                                   [code](const auto& one) { return one.first == code; });
  return {fmt::format("{}: {}", what, std::generic_category().message(code)),
          known == troubles.end() ? Trouble::other : known->second};
}

Error sync_error(std::string_view what, int code) {
  return {disk_error(what, code).message + ", so what was written may be lost"};
}

Error newer_format_error(std::string_view path, std::uint32_t found, std::uint32_t known) {
  return {fmt::format("{} has format version {}, but this Warren reads only up to {}: "
                      "run a newer Warren",
                      path, found, known),
          Trouble::newer_format};
}

bool is_shortage(const Error& error) {
  return error.trouble == Trouble::no_space || error.trouble == Trouble::no_descriptors;
}

Result<std::size_t> read_around_damage(File& file, std::uint64_t position, std::span<char> into) {
  auto whole = file.read(position, into);
  if (!is_unreadable(whole)) return whole;
  log::error("{}", whole.error().message);
  std::size_t filled = 0;
  while (filled < into.size()) {
    const std::size_t rest_of_block =
        direct_alignment_bytes - (position + filled) % direct_alignment_bytes;
    const auto part = into.subspan(filled, std::min(rest_of_block, into.size() - filled));
    const auto read = file.read(position + filled, part);
    if (is_unreadable(read)) {
      std::fill(part.begin(), part.end(), '\0');
    } else {
      WARREN_TRY(read);
      if (*read < part.size()) return filled + *read;
    }
    filled += part.size();
  }
  return filled;
}

void Retry::fail(const Error& shortage, Instant now) {
  if (!trouble_) log::warning("{}; this is tried again until it works", shortage.message);
  trouble_ = shortage.trouble;
  at_ = now + delay_;
  delay_ = std::min(2 * delay_, retry_delay_max);
}

}  // namespace warren::io
