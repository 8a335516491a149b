#include "config/files.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cerrno>

#include "config/text.h"

namespace warren::config {

Descriptor::~Descriptor() {
  if (number_ >= 0) ::close(number_);
}

bool exists(const std::string& path) {
  return ::access(path.c_str(), F_OK) == 0;
}

Result<std::string> read_small_file(const Descriptor& file, const std::string& path) {
  constexpr std::size_t file_bytes_max = 1 << 20;
  std::string contents;
  std::array<char, 4096> block{};
  while (contents.size() <= file_bytes_max) {
    const ssize_t count = ::read(file.get(), block.data(), block.size());
    if (count == 0) return contents;
    if (count < 0) return system_error("cannot read " + path);
    contents.append(block.data(), count);
  }
  return Error{path + " is larger than 1 MiB"};
}

Result<std::string> read_small_file(const std::string& path) {
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) return system_error("cannot read " + path);
  return read_small_file(file, path);
}

}  // namespace warren::config
