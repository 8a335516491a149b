#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "base/ids.h"
#include "base/result.h"
#include "io/actor.h"
#include "message/change.h"
#include "message/id_set.h"

namespace warren::storage {

// A place in a store's stream of writes. It has been reached once Store::reached() is not below it;
// the zero ticket always has.
enum class Ticket : std::uint64_t {};

// What a log has lost to damage on this node's disk.
struct Damage {
  std::uint64_t lost_count = 0;  // Of live messages.
  bool may_lack_more = false;    // Records were lost, and it is not known what they held.
};

struct Footprint {
  std::uint64_t persistent_count = 0;
  // These three take in whole runs, of which some messages may be gone.
  std::uint64_t resident_count = 0;
  std::uint64_t resident_body_bytes = 0;
  std::uint64_t memory_bytes = 0;
};

// This node's copy of one log. Changes show at once; the tickets say when they are safe. After a
// crash a durable log holds the result of some prefix of its changes, which includes every change
// whose ticket was reached, less its transient and staged messages.
class Log {
 public:
  virtual ~Log() = default;

  virtual const IdSet& live() const = 0;
  virtual const IdSet& staged() const = 0;
  virtual const Marks& marks() const = 0;
  // Something that it had promised to keep is gone. The next `install` clears this.
  virtual bool damaged() const = 0;
  // For reports. It walks the runs that are in memory.
  virtual Footprint footprint() const = 0;

  // Added ids are new to the log; removed ones need not be live. With `needs_sync` on a durable
  // log, the ticket is reached when this change and all before it are on disk. Otherwise it is
  // zero, unless the store is short of memory and makes the writer wait for a spill.
  virtual Ticket apply(const Change& change) = 0;

  // Keeps messages for a coming `install`, without making them live. They may come in any order,
  // and may have been live before; none is live or staged now. The ticket paces the sender.
  virtual Ticket stage(const Run& run) = 0;
  virtual void unstage(IdRange range) = 0;
  // In one step, makes `live` the live set, all of which is live or staged now, drops every other
  // message and replaces the marks. For a durable log the ticket is reached when that is on disk.
  virtual Ticket install(const IdSet& live, Marks marks) = 0;

  // A run that starts at `id`, which is live. It may go on into ids that are not. When it has to
  // come from disk the result is empty, and StoreListener::on_loaded says when to ask again.
  // Reading in order makes the store read ahead.
  virtual std::optional<Run> read(MessageId id) = 0;
};

// Called from a worker's completion or Store::end_turn, never from inside a call to a Log.
class StoreListener {
 public:
  virtual ~StoreListener() = default;
  virtual void on_reached(Ticket ticket) = 0;
  virtual void on_loaded(LogId log) = 0;
  // These messages failed their checksum. They are no longer live or staged, and the log is
  // damaged.
  virtual void on_damaged(LogId log, const IdSet& lost) = 0;
  // A sync failed, or something else that waiting cannot cure. No further ticket will be reached.
  virtual void on_disk_failed(const Error& error) = 0;
};

struct StoreOptions {
  // For message bytes. Beyond it, those on disk are forgotten and transient ones are spilled.
  std::uint64_t memory_bytes_max = 64 << 20;
  std::uint64_t segment_bytes = 16 << 20;
  // The write-ahead log may then take all its space before it needs it, which makes commits
  // steadier.
  bool has_ample_disk = true;
};

// All the logs of one shard, over one write-ahead log. Lives on that shard.
class Store {
 public:
  // Call once per boot, before any `open`. It refuses files of a newer format. If the node last ran
  // with another number of shards, it copies each log to the shard that `shard_of` now gives it.
  static Status prepare(io::FileSystem& files, std::uint16_t shard_count,
                        const StoreOptions& options = {});
  // `prepare` has been called on this data folder, in some boot, and its work is still there.
  static bool exists(io::FileSystem& files);
  // Recovers the shard's logs. Blocks.
  static Result<std::unique_ptr<Store>> open(const io::Environment& environment, ShardIndex shard,
                                             const StoreOptions& options, StoreListener& listener);
  virtual ~Store() = default;

  // The ids of all logs, recovered or made since, in order.
  virtual std::vector<LogId> logs() const = 0;
  // Finds the log, or makes an empty one at no cost in IO. It stays valid until `erase`. Nothing of
  // a log that is not durable is ever recovered. `durable` matters only when the log is made. While
  // the logs are in doubt, a durable one starts out damaged.
  virtual Log& log(LogId id, bool durable) = 0;
  // If there is such a log, deletes it and in time its files. The id may be used again.
  virtual void erase(LogId id) = 0;

  // Empty unless there is such a log and it is damaged.
  virtual std::optional<Damage> damage(LogId id) const = 0;
  // Records have been lost, so a log that the store does not know may have existed.
  virtual bool has_logs_in_doubt() const = 0;
  // Ends that. Those of these durable logs that it does not know are made, and damaged.
  virtual void end_doubt(const std::vector<LogId>& may_have_existed) = 0;
  // Recovery dropped a last write that seemed cut short by a power cut. If it had been synced and
  // then damaged, a log lacks what it promised to keep. So another copy is to be preferred.
  virtual bool has_doubtful_tail() const = 0;

  // The disk is full. Changes that add no message still go through, and free space. The others use
  // up a reserve of about a segment; after that, tickets wait for space.
  virtual bool lacks_space() const = 0;

  virtual Ticket reached() const = 0;
  // Reached when every change so far, to any durable log, is on disk.
  virtual Ticket sync_all() = 0;
  // As `sync_all`, for a clean stop: no later ticket is reached. In return, recovery can tell
  // exactly what any damage has taken.
  virtual Ticket close() = 0;
  // Starts the turn's one write and sync, if one is needed and none is running. Changes that need
  // no sync go with the next that does, or after a few milliseconds. Returns when to call again.
  virtual Instant end_turn() = 0;
};

}  // namespace warren::storage
