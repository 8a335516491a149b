#include "base/bytes.h"

#include <new>

namespace warren {

Bytes Bytes::allocate(std::size_t size) {
  Bytes bytes;
  bytes.block_ = new (::operator new(sizeof(Block) + size)) Block{{1}, size};
  bytes.view_ = {reinterpret_cast<const char*>(bytes.block_ + 1), size};
  return bytes;
}

Bytes Bytes::copy_of(std::string_view source) {
  Bytes bytes = allocate(source.size());
  source.copy(bytes.writable(), source.size());
  return bytes;
}

void Bytes::release(Block* block) {
  if (block->owners.fetch_sub(1, std::memory_order_acq_rel) == 1) ::operator delete(block);
}

}  // namespace warren
