#include "base/huge_blocks.h"

#include <map>
#include <memory>
#include <mutex>
#include <new>
#include <utility>

namespace warren::huge_blocks {
namespace {

constexpr std::size_t step_bytes = 1 << 20;
constexpr std::size_t spare_bytes_max = 72 << 20;

struct Spares {
  std::mutex mutex;
  std::multimap<std::size_t, std::unique_ptr<char[]>> by_capacity;
  std::size_t bytes = 0;
  bool were_wanted = false;
};

// Never destroyed, as a block may outlive any static.
Spares& spares() {
  static Spares& all = *new Spares;
  return all;
}

std::size_t capacity_for(std::size_t size) {
  return (size / step_bytes + 1) * step_bytes;
}

}  // namespace

void* allocate(std::size_t size) {
  Spares& all = spares();
  const std::size_t capacity = capacity_for(size);
  const std::lock_guard lock(all.mutex);
  auto spare = all.by_capacity.extract(capacity);
  if (!spare) return new char[capacity];
  all.bytes -= capacity;
  all.were_wanted = true;
  return spare.mapped().release();
}

void release(void* block, std::size_t size) {
  std::unique_ptr<char[]> owned(static_cast<char*>(block));
  Spares& all = spares();
  const std::size_t capacity = capacity_for(size);
  const std::lock_guard lock(all.mutex);
  if (all.bytes + capacity > spare_bytes_max) return;
  all.bytes += capacity;
  all.by_capacity.emplace(capacity, std::move(owned));
}

void trim(bool at_once) {
  Spares& all = spares();
  const std::lock_guard lock(all.mutex);
  if (std::exchange(all.were_wanted, false) && !at_once) return;
  all.by_capacity.clear();
  all.bytes = 0;
}

}  // namespace warren::huge_blocks
