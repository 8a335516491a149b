#include "base/bytes.h"

#include <new>

#include "base/huge_blocks.h"

namespace warren {

Bytes Bytes::allocate(std::size_t size) {
  Bytes bytes;
  const std::size_t whole = sizeof(Block) + size;
  void* memory =
      whole < huge_blocks::bytes_min ? ::operator new(whole) : huge_blocks::allocate(whole);
  bytes.block_ = new (memory) Block{{1}, size};
  bytes.view_ = {reinterpret_cast<const char*>(bytes.block_ + 1), size};
  return bytes;
}

Bytes Bytes::copy_of(std::string_view source) {
  Bytes bytes = allocate(source.size());
  source.copy(bytes.writable(), source.size());
  return bytes;
}

void Bytes::release(Block* block) {
  if (block->owners.fetch_sub(1, std::memory_order_acq_rel) != 1) return;
  const std::size_t whole = sizeof(Block) + block->size;
  if (whole >= huge_blocks::bytes_min) return huge_blocks::release(block, whole);
  ::operator delete(block);
}

}  // namespace warren
