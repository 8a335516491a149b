#include "storage/housekeeper.h"

namespace warren::storage {
namespace {

constexpr Duration tidy_delay = 1s;
constexpr Duration stale_age = 2s;
// Loads wait behind a removal, and a purge may leave thousands of files.
constexpr std::size_t removed_files_max = 16;
// A log whose every record was lost is found damaged only once the node asks for it. Checkpoints
// pass the doubt on for this long, in case the node stops again before it has.
constexpr Duration doubt_duration = 60s;

}  // namespace

Housekeeper::Housekeeper(const io::Environment& environment, Inventory& inventory, Wal& wal,
                         JobListener& listener)
    : files_(environment.files),
      worker_(environment.bulk_worker),
      inventory_(inventory),
      wal_(wal),
      listener_(listener),
      checkpointed_at_(environment.clock.now()),
      doubt_ends_at_(inventory.logs_in_doubt ? checkpointed_at_ + doubt_duration : never),
      tidy_when_idle_(!inventory.files.empty()) {}

Instant Housekeeper::end_turn(Instant now) {
  if (std::exchange(garbage_, false)) tidy_at_ = std::min(tidy_at_, now + tidy_delay);
  watch_for_stale_runs(now);
  if (!busy_ && now >= tidy_at_) tidy(now);
  if (!busy_) start_job(now);
  write_checkpoint_when_synced();
  return busy_ ? never : std::min({tidy_at_, stale_at_, doubt_ends_at_});
}

void Housekeeper::start_job(Instant now) {
  const Memory& memory = inventory_.memory;
  if (wal_.retirement_is_due()) {
    if (has_logged_below(wal_.oldest_segment_end())) {
      evict(Shelf::logged, wal_.oldest_segment_end());
    } else {
      take_checkpoint(now);
    }
  } else if (memory.unfiled_bytes() > inventory_.sizes.evict_from_bytes) {
    const bool mostly_logged = memory.bytes_on(Shelf::logged) > memory.bytes_on(Shelf::unlogged);
    evict(mostly_logged ? Shelf::logged : Shelf::unlogged, 0,
          memory.unfiled_bytes() - inventory_.sizes.evict_to_bytes);
  } else if (now >= stale_at_) {
    evict(Shelf::logged, stale_end_);
  } else if (now >= doubt_ends_at_) {
    doubt_ends_at_ = never;
    inventory_.logs_in_doubt = false;
    take_checkpoint(now);
  } else if (tidy_when_idle_ && !removing_) {
    tidy(now);
  }
}

void Housekeeper::watch_for_stale_runs(Instant now) {
  if (stale_at_ != never && has_logged_below(stale_end_)) return;
  const bool worth_a_file =
      inventory_.memory.bytes_on(Shelf::logged) > inventory_.sizes.stale_bytes;
  stale_at_ = worth_a_file ? now + stale_age : never;
  stale_end_ = wal_.next_record();
}

bool Housekeeper::has_logged_below(RecordNumber end) const {
  const Memory::List& logged = inventory_.memory.on(Shelf::logged);
  return !logged.empty() && logged.front().stamp < end;
}

void Housekeeper::evict(Shelf shelf, std::uint64_t stamp_end, std::uint64_t bytes_min) {
  const auto job = std::make_shared<Eviction>(inventory_, shelf, stamp_end, bytes_min);
  busy_ = true;
  submit([job, &files = files_] { return job->run(files); },
         [this, job] {
           busy_ = false;
           job->finish(inventory_);
           // Tidying gets a turn after each eviction, or constant load would starve it.
           tidy_at_ = Instant::min();
         });
}

void Housekeeper::tidy(Instant now) {
  tidy_at_ = never;
  const Survey survey(inventory_);
  std::vector<FileNumber> removable = survey.dead_files();
  const bool checkpoint_frees_files = 0 < std::erase_if(removable, [this](FileNumber number) {
                                        return inventory_.files.at(number).in_checkpoint;
                                      });
  const bool checkpoint_is_old = now >= checkpointed_at_ + tidy_delay;
  Compaction plan = survey.plan_compaction(Tier::stored);
  if (plan.empty()) plan = survey.plan_compaction(Tier::spilled);
  tidy_when_idle_ = !removable.empty() || checkpoint_frees_files || !plan.empty();

  if (!removable.empty() && !removing_) remove_files(std::move(removable));
  if (checkpoint_frees_files && (plan.empty() || checkpoint_is_old)) {
    take_checkpoint(now);
  } else if (!plan.empty()) {
    compact(std::move(plan));
  }
}

// Loads that still read these files are ahead in the worker's queue.
void Housekeeper::remove_files(std::vector<FileNumber> numbers) {
  numbers.resize(std::min(numbers.size(), removed_files_max));
  for (const FileNumber number : numbers) inventory_.files.erase(number);
  removing_ = true;
  submit(
      [numbers = std::move(numbers), folder = inventory_.folder, &files = files_]() -> Status {
        for (const FileNumber number : numbers) {
          WARREN_TRY(files.remove(message_file_path(folder, number)));
        }
        return {};
      },
      [this] { removing_ = false; });
}

void Housekeeper::compact(Compaction plan) {
  const auto job = std::make_shared<Compaction>(std::move(plan));
  busy_ = true;
  submit([job, &files = files_] { return job->run(files); },
         [this, job] {
           busy_ = false;
           for (const Loss& loss : job->finish(inventory_)) listener_.on_lost(loss);
         });
}

void Housekeeper::take_checkpoint(Instant now) {
  const Memory::List& logged = inventory_.memory.on(Shelf::logged);
  const RecordNumber first_unfiled = logged.empty() ? wal_.next_record() : logged.front().stamp;
  unwritten_checkpoint_ = std::make_shared<Checkpoint>(
      inventory_.checkpoint({.salt = wal_.salt(),
                             .first_segment = wal_.segment_of(first_unfiled),
                             .first_unfiled = first_unfiled,
                             .first_unapplied = wal_.next_record()}));
  checkpointed_at_ = now;
  busy_ = true;
  wal_.hurry();
}

// The checkpoint lists messages whose bytes are only in the write-ahead log.
void Housekeeper::write_checkpoint_when_synced() {
  if (!unwritten_checkpoint_ || wal_.synced_end() < unwritten_checkpoint_->tail.first_unapplied) {
    return;
  }
  const auto checkpoint = std::exchange(unwritten_checkpoint_, nullptr);
  submit([checkpoint, folder = inventory_.folder,
          &files = files_] { return write_checkpoint(files, folder, *checkpoint); },
         [this, checkpoint] {
           busy_ = false;
           inventory_.note_written(*checkpoint);
           wal_.retire_below(checkpoint->tail.first_segment);
         });
}

void Housekeeper::submit(std::function<Status()> work, std::function<void()> finish) {
  const auto outcome = std::make_shared<Status>();
  worker_.submit([outcome, work = std::move(work)] { *outcome = work(); },
                 [this, outcome, finish = std::move(finish)] {
                   if (!*outcome) return listener_.on_failed(outcome->error());
                   finish();
                 });
}

}  // namespace warren::storage
