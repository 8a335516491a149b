#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "runtime/descriptor.h"
#include "runtime/loops.h"
#include "runtime/peer_port.h"

namespace warren::runtime {

inline constexpr const char* test_cookie = "the cookie";
inline constexpr const char* loopback = "127.0.0.1";
// Reached only when a test fails.
inline constexpr Duration patience = 30s;

[[nodiscard]] bool eventually(const std::function<bool()>& condition);
// Runs `function` on the loop and waits for it.
void run_on(Loop& loop, const std::function<void()>& function);
// Returns once the loop has finished a turn that began after this call.
void let_turns_pass(Loop& loop);
std::string patterned_bytes(std::size_t size, std::uint64_t seed);

template <class T, class E>
T must(Result<T, E> result) {
  if (!result) throw std::runtime_error(result.error().message);
  return std::move(*result);
}

// A list that any thread may add to and read.
template <class T>
class Record {
 public:
  void add(T item) {
    const std::lock_guard lock(mutex_);
    items_.push_back(std::move(item));
  }
  std::vector<T> items() const {
    const std::lock_guard lock(mutex_);
    return items_;
  }
  std::size_t size() const {
    const std::lock_guard lock(mutex_);
    return items_.size();
  }
  [[nodiscard]] bool reaches(std::size_t count) const {
    return eventually([&] { return size() >= count; });
  }

 private:
  mutable std::mutex mutex_;
  std::vector<T> items_;
};

// Gathers the log's lines while it lives. Make it before any loop.
struct LogCapture {
  LogCapture();
  ~LogCapture();
  Record<std::string> lines;
};

struct ScratchFolder {
  ScratchFolder();
  ~ScratchFolder();
  std::string path;
};

// What one loop's actor has been told.
struct Seen {
  Record<io::Parcel> parcels;
  Record<NodeId> ups;
  Record<NodeId> downs;
};

class RecordingActor : public io::Actor {
 public:
  explicit RecordingActor(Seen& seen) : seen_(seen) {}
  void on_parcel(io::Parcel parcel) override { seen_.parcels.add(std::move(parcel)); }
  void on_link_up(NodeId node) override { seen_.ups.add(node); }
  void on_link_down(NodeId node) override { seen_.downs.add(node); }
  Instant end_turn() override { return never; }

 private:
  Seen& seen_;
};

// A peer port on loopback, and a broker's loops that can stop and start behind it.
class TestNode {
 public:
  explicit TestNode(std::uint64_t id, std::uint16_t shard_count = 1,
                    const std::string& cookie = test_cookie);

  // Each loop gets a RecordingActor.
  void start();
  void start_without_actors();
  void stop() { loops_.reset(); }

  NodeId id() const { return id_; }
  io::Peer peer() const { return {id_, loopback, port_->port()}; }
  Loops& loops() { return *loops_; }
  Loop& loop(ShardIndex shard = {}) { return loops_->loop(shard); }
  Seen& seen(ShardIndex shard = {}) {
    return shard == control_shard ? seen_.back() : seen_[raw(shard)];
  }

  void set_peers(const std::vector<io::Peer>& peers, ShardIndex shard = {});
  void send(io::Address to, const std::string& fields, const std::vector<Bytes>& attachments = {},
            ShardIndex from = {});

 private:
  NodeId id_;
  std::uint16_t shard_count_;
  std::vector<Seen> seen_;
  ScratchFolder folder_;
  std::unique_ptr<io::FileSystem> files_;
  std::unique_ptr<PeerPort> port_;
  std::unique_ptr<Loops> loops_;
};

// A plain blocking TCP client.
class TestClient {
 public:
  explicit TestClient(std::uint16_t port, const std::string& host = loopback);

  bool connected() const { return static_cast<bool>(socket_); }
  int socket() const { return socket_.get(); }
  void write(std::string_view bytes);
  // Returns less only if the connection ends.
  std::string read(std::size_t size);
  // Waits for the end of the connection, and says whether it was an orderly one.
  bool ends_in_order();
  void close() { socket_ = {}; }
  void reset();

 private:
  Descriptor socket_;
};

}  // namespace warren::runtime
