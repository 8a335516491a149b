#pragma once

#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "fakes/fake_disk.h"
#include "storage/store.h"

namespace warren::storage {

// Runs a job's two halves only when told to, so that a test can act between them.
class SteppedWorker final : public io::Worker {
 public:
  void submit(std::function<void()> work, std::function<void()> done) override {
    jobs_.push_back({std::move(work), std::move(done)});
  }
  // Each is false if there was nothing to do.
  bool work();
  bool complete();

 private:
  struct Job {
    std::function<void()> work;
    std::function<void()> done;
  };
  std::deque<Job> jobs_;
  std::deque<std::function<void()>> completions_;
};

// One shard's store, with its workers and what it has told its listener.
struct TestShard final : StoreListener {
  void on_reached(Ticket ticket) override { reached = ticket; }
  void on_loaded(LogId log) override { ++loads[log]; }
  void on_damaged(LogId log, const IdSet& ids) override { lost[log].add(ids); }
  void on_disk_failed(const Error& error) override { failure = error.message; }

  Ticket reached{};
  std::map<LogId, int> loads;
  std::map<LogId, IdSet> lost;
  std::string failure;

  SteppedWorker log_worker;
  SteppedWorker bulk_worker;
  std::unique_ptr<Store> store;
};

// A node's stores on a fake disk, in a time that passes only when told to.
class Rig : private io::Clock, private io::Network {
 public:
  static constexpr StoreOptions small{.memory_bytes_max = 64 << 10, .segment_bytes = 32 << 10};

  explicit Rig(const StoreOptions& store_options = small, std::uint64_t seed = 1);

  Status boot(std::uint16_t shard_count = 1);
  // Ends the process. What it wrote stays in the page cache.
  void kill() { shards_.clear(); }
  void cut_power_and_boot(std::uint16_t shard_count = 1);

  std::size_t shard_count() const { return shards_.size(); }
  TestShard& shard(LogId log = {}) { return *shards_[raw(shard_of(log, shards_.size()))]; }
  Store& store(LogId log = {}) { return *shard(log).store; }
  Log& log(LogId id) { return store(id).log(id, true); }

  void pass(Duration duration) { now_ += duration; }
  // Runs every job, and every timer that is due within `duration`.
  void run_for(Duration duration);
  void run_jobs() { run_for(0s); }
  // Waits for the disk if it must. Empty if the message turns out to be lost.
  std::optional<Run> read(LogId id, MessageId message);
  // The bodies of the live messages, in order.
  std::vector<std::string> bodies(LogId id);
  std::vector<std::string> paths_with(std::string_view part) const;

  fakes::FakeDisk disk;
  StoreOptions options;

 private:
  Instant now() const override { return now_; }
  WallMillis wall_millis() const override { return 0; }
  void send(io::Parcel /*parcel*/) override {}
  void set_peers(const std::vector<io::Peer>& /*peers*/) override {}
  void reconnect(NodeId /*node*/) override {}

  Instant now_{1h};
  std::vector<std::unique_ptr<TestShard>> shards_;
};

constexpr MessageId id_at(std::uint64_t offset, std::uint8_t lane = 0) {
  return MessageId::first_of(lane, Epoch{1}) + offset;
}
Run run_of(MessageId first, const std::vector<std::string>& bodies, bool persistent = true);
// Bodies of `bytes` each, which start with their numbers.
std::vector<std::string> numbered(std::uint64_t first, std::uint64_t count,
                                  std::size_t bytes = 100);

}  // namespace warren::storage
