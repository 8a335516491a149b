#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/result.h"

namespace warren::config {

// Owns a file descriptor. False if there is none.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor();

  explicit operator bool() const { return number_ >= 0; }
  int get() const { return number_; }

 private:
  int number_;
};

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
