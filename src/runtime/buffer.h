#pragma once

#include <algorithm>
#include <cstring>
#include <memory>
#include <span>
#include <string_view>
#include <utility>

#include "base/check.h"

namespace warren::runtime {

// Bytes that are added at the back and taken from the front. Room that is never used is never
// touched, so it costs no memory.
class Buffer {
 public:
  Buffer() = default;
  explicit Buffer(std::size_t capacity) : data_(new char[capacity]), capacity_(capacity) {}
  Buffer(Buffer&& other) noexcept { swap(other); }
  Buffer& operator=(Buffer other) noexcept {
    swap(other);
    return *this;
  }

  std::size_t capacity() const { return capacity_; }
  std::size_t size() const { return end_ - begin_; }
  bool empty() const { return begin_ == end_; }
  std::string_view view() const { return {data_.get() + begin_, size()}; }
  std::span<char> room() { return {data_.get() + end_, capacity_ - end_}; }

  // Takes in bytes that were written to `room`.
  void grow(std::size_t size) {
    WARREN_CHECK(size <= capacity_ - end_);
    end_ += size;
  }
  void append(std::string_view bytes) {
    reserve(bytes.size());
    grow(bytes.copy(room().data(), bytes.size()));
  }
  void consume(std::size_t size) {
    WARREN_CHECK(size <= end_ - begin_);
    begin_ += size;
    if (empty()) begin_ = end_ = 0;
  }

  void reserve(std::size_t room_bytes) {
    if (room_bytes <= capacity_ - end_) return;
    if (room_bytes <= capacity_ - size()) {
      std::memmove(data_.get(), view().data(), size());
      end_ -= std::exchange(begin_, 0);
      return;
    }
    Buffer larger(std::max(size() + room_bytes, 2 * capacity_));
    larger.grow(view().copy(larger.data_.get(), size()));
    swap(larger);
  }

 private:
  void swap(Buffer& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(capacity_, other.capacity_);
    std::swap(begin_, other.begin_);
    std::swap(end_, other.end_);
  }

  std::unique_ptr<char[]> data_;
  std::size_t capacity_ = 0;
  std::size_t begin_ = 0;
  std::size_t end_ = 0;
};

}  // namespace warren::runtime
