#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "runtime/buffer.h"
#include "runtime/sockets.h"

namespace warren::runtime {

// Bytes that wait for a socket, in chunks that the thread reuses. An empty queue holds no chunk.
class OutputQueue {
 public:
  std::size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }

  std::span<char> prepare(std::size_t size) {
    if (chunks_.empty() || chunks_.back().room().size() < size) add_chunk(size);
    return chunks_.back().room();
  }
  void commit(std::size_t size) {
    if (size == 0) return;
    chunks_.back().grow(size);
    size_ += size;
  }
  void append(std::string_view bytes) {
    commit(bytes.copy(prepare(bytes.size()).data(), bytes.size()));
  }

  // The first bytes that lie together. Only if it is not empty.
  std::string_view front() const;
  void drop(std::size_t size);

  // Makes at most one system call.
  Transfer write_to(int socket);
  void clear() { drop(size_); }

 private:
  void add_chunk(std::size_t room_bytes);

  std::vector<Buffer> chunks_;
  std::size_t size_ = 0;
};

}  // namespace warren::runtime
