#include "storage/rig.h"

#include "base/log.h"

namespace warren::storage {

bool SteppedWorker::work() {
  if (jobs_.empty()) return false;
  jobs_.front().work();
  completions_.push_back(std::move(jobs_.front().done));
  jobs_.pop_front();
  return true;
}

bool SteppedWorker::complete() {
  if (completions_.empty()) return false;
  const auto done = std::move(completions_.front());
  completions_.pop_front();
  done();
  return true;
}

Rig::Rig(const StoreOptions& store_options, std::uint64_t seed)
    : disk(seed), options(store_options) {
  log::set_level(log::Level::off);
  WARREN_CHECK(boot());
}

Status Rig::boot(std::uint16_t shard_count) {
  kill();
  WARREN_TRY(Store::prepare(disk, shard_count, options));
  for (std::uint16_t index = 0; index < shard_count; ++index) {
    TestShard& added = *shards_.emplace_back(std::make_unique<TestShard>());
    // The same seed at every boot is the worst case for salts.
    const io::Environment environment{*this, *this, disk, added.log_worker, added.bulk_worker, 7};
    auto store = Store::open(environment, ShardIndex{index}, options, added);
    WARREN_TRY(store);
    added.store = std::move(*store);
  }
  return {};
}

void Rig::cut_power_and_boot(std::uint16_t shard_count) {
  kill();
  disk.power_cut();
  WARREN_CHECK(boot(shard_count));
}

void Rig::run_for(Duration duration) {
  const Instant end = now_ + duration;
  for (;;) {
    Instant next = never;
    bool worked = false;
    for (const auto& each : shards_) {
      next = std::min(next, each->store->end_turn());
      for (SteppedWorker* worker : {&each->log_worker, &each->bulk_worker}) {
        worker->work();
        worked |= worker->complete();
      }
    }
    if (worked) continue;
    if (next > end) break;
    now_ = std::max(now_, next);
  }
  now_ = end;
}

std::optional<Run> Rig::read(LogId id, MessageId message) {
  if (auto run = log(id).read(message)) return run;
  const int loads_before = shard(id).loads[id];
  run_jobs();
  for (int waits = 0; shard(id).loads[id] == loads_before; ++waits) {
    WARREN_CHECK(waits < 1000);
    run_for(10ms);
  }
  return log(id).live().contains(message) ? read(id, message) : std::nullopt;
}

std::vector<std::string> Rig::bodies(LogId id) {
  std::vector<std::string> found;
  MessageId next;
  while (const auto range = log(id).live().first_from(next)) {
    auto run = read(id, range->first);
    if (!run) continue;
    WARREN_CHECK(run->first == range->first);
    const Run live = run->take_front(log(id).live().first_from(range->first)->count);
    for (const MessageView message : live.batch) found.emplace_back(message.body);
    next = live.ids().end();
  }
  return found;
}

std::vector<std::string> Rig::paths_with(std::string_view part) const {
  std::vector<std::string> paths = disk.paths();
  std::erase_if(paths, [&](const std::string& path) { return path.find(part) == path.npos; });
  return paths;
}

Run run_of(MessageId first, const std::vector<std::string>& bodies, bool persistent) {
  std::vector<MessageView> messages;
  messages.reserve(bodies.size());
  for (const std::string& body : bodies) messages.push_back({.routing_key = "k", .body = body});
  return {first, Batch::of(messages), persistent};
}

std::vector<std::string> numbered(std::uint64_t first, std::uint64_t count, std::size_t bytes) {
  std::vector<std::string> bodies;
  for (std::uint64_t number = first; number < first + count; ++number) {
    std::string& body = bodies.emplace_back(std::to_string(number));
    body.resize(std::max(bytes, body.size()), '.');
  }
  return bodies;
}

}  // namespace warren::storage
