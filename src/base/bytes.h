#pragma once

#include <atomic>
#include <cstddef>
#include <string_view>
#include <utility>

#include "base/check.h"

namespace warren {

// A shared slice of one allocation. Copies cost an atomic increment and may cross threads.
class Bytes {
 public:
  Bytes() = default;
  Bytes(const Bytes& other) : block_(other.block_), view_(other.view_) {
    if (block_ != nullptr) block_->owners.fetch_add(1, std::memory_order_relaxed);
  }
  Bytes(Bytes&& other) noexcept
      : block_(std::exchange(other.block_, nullptr)), view_(std::exchange(other.view_, {})) {}
  Bytes& operator=(Bytes other) noexcept {
    std::swap(block_, other.block_);
    std::swap(view_, other.view_);
    return *this;
  }
  ~Bytes() {
    if (block_ != nullptr) release(block_);
  }

  // Uninitialised. Fill it through `writable` before sharing it; it never changes afterwards.
  static Bytes allocate(std::size_t size);
  static Bytes copy_of(std::string_view source);
  char* writable() { return const_cast<char*>(view_.data()); }

  std::string_view view() const { return view_; }
  const char* data() const { return view_.data(); }
  std::size_t size() const { return view_.size(); }
  bool empty() const { return view_.empty(); }
  // The size of the whole allocation that this slice keeps alive.
  std::size_t pinned_bytes() const { return block_ != nullptr ? block_->size : 0; }

  Bytes slice(std::size_t start, std::size_t size) const {
    WARREN_CHECK(start <= view_.size() && size <= view_.size() - start);
    Bytes part = *this;
    part.view_ = view_.substr(start, size);
    return part;
  }
  void remove_prefix(std::size_t size) {
    WARREN_CHECK(size <= view_.size());
    view_.remove_prefix(size);
  }

  friend bool operator==(const Bytes& left, const Bytes& right) {
    return left.view_ == right.view_;
  }

 private:
  struct Block {
    std::atomic<std::size_t> owners;
    std::size_t size;
  };
  static void release(Block* block);

  Block* block_ = nullptr;
  std::string_view view_;
};

}  // namespace warren
