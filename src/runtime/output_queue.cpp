#include "runtime/output_queue.h"

#include <array>

namespace warren::runtime {
namespace {

struct ChunkPool {
  Buffer take() {
    if (spare.empty()) return Buffer(chunk_bytes);
    Buffer chunk = std::move(spare.back());
    spare.pop_back();
    return chunk;
  }
  void offer(Buffer& chunk) {
    if (chunk.capacity() == chunk_bytes && spare.size() < spare_max) {
      spare.push_back(std::move(chunk));
    }
  }

  std::size_t chunk_bytes;
  std::size_t spare_max;
  std::vector<Buffer> spare;
};

// A queue starts with a small chunk, because in most turns a connection has little to say.
thread_local ChunkPool small_chunks{.chunk_bytes = 16 << 10, .spare_max = 128};
thread_local ChunkPool large_chunks{.chunk_bytes = 272 << 10, .spare_max = 16};

}  // namespace

void OutputQueue::add_chunk(std::size_t room_bytes) {
  // Thousands of clients that have stopped reading must not each hold a large chunk for a few
  // bytes.
  const bool is_short = size_ + room_bytes < large_chunks.chunk_bytes / 4;
  if (is_short && room_bytes <= small_chunks.chunk_bytes) {
    chunks_.push_back(small_chunks.take());
  } else if (!is_short && room_bytes <= large_chunks.chunk_bytes) {
    chunks_.push_back(large_chunks.take());
  } else {
    chunks_.emplace_back(room_bytes);
  }
}

std::string_view OutputQueue::front() const {
  WARREN_CHECK(!empty());
  auto chunk = chunks_.begin();
  while (chunk->empty()) ++chunk;
  return chunk->view();
}

Transfer OutputQueue::write_to(int socket) {
  constexpr std::size_t chunks_per_write_max = 32;
  std::array<iovec, chunks_per_write_max> parts;
  std::size_t count = 0;
  for (const Buffer& chunk : chunks_) {
    if (count == parts.size()) break;
    if (!chunk.empty()) parts[count++] = {const_cast<char*>(chunk.view().data()), chunk.size()};
  }
  const Transfer sent = count > 0 ? transmit(socket, {parts.data(), count}) : Transfer{};
  drop(sent.bytes);
  return sent;
}

void OutputQueue::drop(std::size_t size) {
  size_ -= size;
  auto chunk = chunks_.begin();
  for (; chunk != chunks_.end(); ++chunk) {
    const std::size_t taken = std::min(size, chunk->size());
    size -= taken;
    chunk->consume(taken);
    if (!chunk->empty()) break;
    small_chunks.offer(*chunk);
    large_chunks.offer(*chunk);
  }
  chunks_.erase(chunks_.begin(), chunk);
}

}  // namespace warren::runtime
