#pragma once

#include <cstddef>
#include <utility>
#include <vector>

namespace warren {

// A queue that costs no memory until it is used, unlike std::deque: every idle log has several.
template <class T>
class Fifo {
 public:
  bool empty() const { return items_.empty(); }
  std::size_t size() const { return items_.size() - head_; }
  T& front() { return items_[head_]; }
  const T& front() const { return items_[head_]; }
  T& back() { return items_.back(); }
  auto begin() const { return items_.begin() + static_cast<std::ptrdiff_t>(head_); }
  auto end() const { return items_.end(); }

  void push(T item) { items_.push_back(std::move(item)); }

  T pop() {
    T item = std::move(items_[head_++]);
    if (head_ * 2 >= items_.size()) {
      items_.erase(items_.cbegin(), begin());
      head_ = 0;
      if (items_.empty() && items_.capacity() > idle_capacity_max) items_.shrink_to_fit();
    }
    return item;
  }

 private:
  static constexpr std::size_t idle_capacity_max = 64;

  std::vector<T> items_;
  std::size_t head_ = 0;
};

}  // namespace warren
