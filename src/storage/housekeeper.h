#pragma once

#include <functional>
#include <memory>

#include "io/actor.h"
#include "storage/job_listener.h"
#include "storage/survey.h"
#include "storage/wal.h"

namespace warren::storage {

// Keeps a shard's memory, write-ahead log and message files within bounds, by one job at a time on
// the bulk worker.
class Housekeeper {
 public:
  Housekeeper(const io::Environment& environment, Inventory& inventory, Wal& wal,
              JobListener& listener);

  // Messages in files may have died.
  void note_garbage() { garbage_ = true; }
  Instant end_turn(Instant now);

 private:
  void start_job(Instant now);
  void evict(Shelf shelf, std::uint64_t stamp_end, std::uint64_t bytes_min = 0);
  void watch_for_stale_runs(Instant now);
  bool has_logged_below(RecordNumber end) const;
  void tidy(Instant now);
  void remove_files(std::vector<FileNumber> numbers);
  void compact(Compaction plan);
  void take_checkpoint(Instant now);
  void write_checkpoint_when_synced();
  // Calls `finish` on the loop if `work` succeeds.
  void submit(std::function<Status()> work, std::function<void()> finish);

  io::FileSystem& files_;
  io::Worker& worker_;
  Inventory& inventory_;
  Wal& wal_;
  JobListener& listener_;

  bool busy_ = false;
  bool removing_ = false;  // Files are removed beside the one job.
  std::shared_ptr<const Checkpoint> unwritten_checkpoint_;
  Instant checkpointed_at_;
  Instant doubt_ends_at_;

  // At `stale_at_`, the runs of records below `stale_end_` are a backlog and leave memory.
  Instant stale_at_ = never;
  RecordNumber stale_end_ = 0;

  bool garbage_ = false;
  Instant tidy_at_ = never;  // From then on, tidying goes before other jobs.
  bool tidy_when_idle_;
};

}  // namespace warren::storage
