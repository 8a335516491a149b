#include "runtime/entropy.h"

#include <sys/random.h>

#include <cerrno>
#include <cstring>

#include "base/check.h"

namespace warren::runtime {

std::string secure_random_bytes(std::size_t size) {
  std::string bytes(size, '\0');
  for (std::size_t filled = 0; filled < size;) {
    const ssize_t got = ::getrandom(&bytes[filled], size - filled, 0);
    WARREN_CHECK(got >= 0 || errno == EINTR);
    if (got > 0) filled += static_cast<std::size_t>(got);
  }
  return bytes;
}

std::uint64_t secure_random_number() {
  std::uint64_t number = 0;
  std::memcpy(&number, secure_random_bytes(sizeof number).data(), sizeof number);
  return number;
}

}  // namespace warren::runtime
