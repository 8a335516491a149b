#include "storage/store.h"

#include <deque>
#include <set>

#include "storage/housekeeper.h"
#include "storage/layout.h"
#include "storage/loader.h"
#include "storage/recovery.h"
#include "storage/wal.h"

namespace warren::storage {
namespace {

constexpr std::size_t draft_ranges_kept_max = 4096;

// Turns changes into records and tickets, and drives the parts that do the IO.
class ShardStore final : public Store, private JobListener {
 public:
  ShardStore(const io::Environment& environment, Recovered recovered, StoreListener& listener)
      : clock_(environment.clock),
        listener_(listener),
        inventory_(std::move(recovered.inventory)),
        has_doubtful_tail_(recovered.has_doubtful_tail),
        wal_(environment, std::move(recovered.segments), std::move(recovered.seal),
             inventory_->sizes, std::move(recovered.start),
             [this](const Status& outcome) { on_written(outcome); }),
        loader_(environment, *inventory_, *this),
        housekeeper_(environment, *inventory_, wal_, std::move(recovered.checkpoints), *this) {}

  std::vector<LogId> logs() const override {
    std::vector<LogId> ids;
    ids.reserve(inventory_->logs.size());
    for (const auto& [id, contents] : inventory_->logs) ids.push_back(id);
    return ids;
  }

  Log& log(LogId id, bool durable) override {
    Contents* contents = inventory_->find(id);
    if (contents == nullptr) {
      contents = &inventory_->create(id, durable);
      if (durable && has_logs_in_doubt() && !erased_in_doubt_.contains(id)) doubt(*contents);
    }
    return handles_.try_emplace(id, *this, *contents).first->second;
  }

  void erase(LogId id) override {
    Contents* contents = inventory_->find(id);
    if (contents == nullptr) return;
    if (contents->birth() != 0) append(*contents, Record::Kind::erase);
    if (has_logs_in_doubt() && contents->durable()) erased_in_doubt_.insert(id);
    note_removals(*contents);
    handles_.erase(id);
    inventory_->logs.erase(id);
  }

  std::optional<Damage> damage(LogId id) const override {
    const Contents* contents = inventory_->find(id);
    return contents != nullptr ? contents->damage() : std::nullopt;
  }

  bool has_logs_in_doubt() const override { return inventory_->logs_in_doubt; }

  void end_doubt(const std::vector<LogId>& may_have_existed) override {
    for (const LogId id : may_have_existed) log(id, true);
    inventory_->logs_in_doubt = false;
    erased_in_doubt_.clear();
    housekeeper_.request_checkpoint();
  }

  bool has_doubtful_tail() const override { return has_doubtful_tail_; }
  bool lacks_space() const override { return wal_.lacks_space() || housekeeper_.lacks_space(); }

  Ticket reached() const override { return reached_; }
  Ticket sync_all() override { return ticket_for({.sync = true}); }

  Ticket close() override {
    inventory_->is_final = true;
    housekeeper_.request_checkpoint();
    return enqueue({.checkpoint = true});
  }

  Instant end_turn() override {
    const Instant now = clock_.now();
    reach_tickets();
    if (failed_) return never;
    const Instant loader_at = loader_.end_turn(now);
    const Instant housekeeper_at = housekeeper_.end_turn(now);
    const Instant wal_at = wal_.end_turn(now, lacks_space());
    return can_reach_next() ? now : std::min({loader_at, housekeeper_at, wal_at});
  }

 private:
  class Handle final : public Log {
   public:
    Handle(ShardStore& store, Contents& contents) : store_(store), contents_(contents) {}

    const IdSet& live() const override { return contents_.live(); }
    const IdSet& staged() const override { return contents_.staged(); }
    const Marks& marks() const override { return contents_.marks(); }
    bool damaged() const override { return contents_.damage().has_value(); }
    Footprint footprint() const override { return contents_.footprint(); }
    Ticket apply(const Change& change) override { return store_.apply(contents_, change); }
    Ticket stage(const Run& run) override { return store_.stage(contents_, run); }
    void unstage(IdRange range) override {
      contents_.unstage(range);
      store_.note_removals(contents_);
    }
    Ticket install(const IdSet& live, Marks marks) override {
      return store_.install(contents_, live, std::move(marks));
    }
    std::optional<Run> read(MessageId id) override { return store_.loader_.read(contents_, id); }

   private:
    ShardStore& store_;
    Contents& contents_;
  };

  struct Needs {
    bool sync = false;
    bool room = false;
  };
  // What a ticket waits for.
  struct Wait {
    RecordNumber synced_end = 0;
    bool room = false;
    bool checkpoint = false;
  };

  Ticket apply(Contents& contents, const Change& change) {
    for (const Run& run : change.added) {
      WARREN_CHECK(run.batch.count > 0 && !contents.first_kept(run.ids()));
      contents.add(run, wal_.next_record());
      draft_run(contents, run);
    }
    for (const IdRange& range : change.removed) {
      if (contents.remove(range)) draft_.ranges.push_back(range);
    }
    if (!change.removed.empty()) note_removals(contents);
    for (const auto& [key, value] : change.noted) contents.mark(key, value);
    for (const auto& [key, value] : change.marked) contents.mark(key, value);
    if (contents.durable()) draft_.marks = change.marked;

    if (!draft_.runs.empty() || !draft_.ranges.empty() || !draft_.marks.empty()) {
      append(contents, Record::Kind::change);
    }
    return ticket_for(
        {.sync = change.needs_sync && contents.durable(), .room = !change.added.empty()});
  }

  Ticket stage(Contents& contents, const Run& run) {
    WARREN_CHECK(run.batch.count > 0 && !contents.first_kept(run.ids()));
    contents.stage(run, wal_.next_record());
    draft_run(contents, run);
    if (contents.needs_record(run)) append(contents, Record::Kind::stage);
    return ticket_for({.sync = contents.needs_record(run), .room = true});
  }

  Ticket install(Contents& contents, const IdSet& live, Marks marks) {
    for (const IdRange& range : live) {
      for_each_gap(contents.live(), range,
                   [&](IdRange ids) { WARREN_CHECK(contents.staged().first_within(ids) == ids); });
    }
    contents.install(live, std::move(marks));
    note_removals(contents);
    if (!contents.durable()) return {};
    draft_.ranges = contents.recorded_live();
    draft_.marks.assign(contents.marks().begin(), contents.marks().end());
    append(contents, Record::Kind::install);
    return sync_all();
  }

  void lose(Contents& contents, const IdSet& lost) {
    contents.lose(lost);
    note_removals(contents);
    if (!contents.durable()) return;
    draft_.ranges = lost.ranges();
    append(contents, Record::Kind::lose);
    wal_.hurry();
  }

  void doubt(Contents& contents) {
    contents.doubt();
    append(contents, Record::Kind::doubt);
    wal_.hurry();
  }

  void note_removals(const Contents& contents) {
    if (contents.has_spans()) housekeeper_.note_garbage();
  }

  void draft_run(const Contents& contents, const Run& run) {
    if (!contents.needs_record(run)) return;
    draft_.runs.push_back(RunHead::of(run));
    draft_packed_.push_back(run.batch.bytes);
  }

  // Appends the draft, and empties it.
  void append(Contents& contents, Record::Kind kind) {
    if (contents.birth() == 0) contents.set_birth(wal_.next_record());
    draft_.log = contents.key().id;
    draft_.birth = contents.birth();
    draft_.kind = kind;
    wal_.append(draft_, draft_packed_);
    draft_.runs.clear();
    draft_.ranges.clear();
    if (draft_.ranges.capacity() > draft_ranges_kept_max) draft_.ranges.shrink_to_fit();
    draft_.marks.clear();
    draft_packed_.clear();
  }

  bool has_room() const {
    if (wal_.is_behind()) return false;
    const std::uint64_t bytes = inventory_->memory.unfiled_bytes();
    if (lacks_space()) return bytes <= inventory_->sizes.hold_back_when_full_bytes;
    return bytes <= inventory_->sizes.hold_back_bytes && !wal_.is_out_of_segments();
  }

  bool is_over(const Wait& wait) const {
    return !failed_ && wait.synced_end <= wal_.synced_end() && (!wait.room || has_room()) &&
           (!wait.checkpoint || housekeeper_.has_checkpointed());
  }

  Ticket ticket_for(Needs needs) {
    const RecordNumber end = inventory_->is_final ? UINT64_MAX : wal_.next_record();
    const Wait wait{needs.sync ? end : 0, needs.room && !has_room()};
    if ((!needs.sync && !wait.room) || is_over(wait)) return {};
    if (needs.sync) wal_.hurry();
    return enqueue(wait);
  }

  Ticket enqueue(Wait wait) {
    waits_.push_back(wait);
    return Ticket{raw(reached_) + waits_.size()};
  }

  bool can_reach_next() const { return !waits_.empty() && is_over(waits_.front()); }

  void reach_tickets() {
    if (!can_reach_next()) return;
    for (; can_reach_next(); waits_.pop_front()) reached_ = successor(reached_);
    listener_.on_reached(reached_);
  }

  void on_written(const Status& outcome) {
    if (!outcome) return on_failed(outcome.error());
    reach_tickets();
  }

  void on_loaded(LogKey key) override { listener_.on_loaded(key.id); }

  void on_lost(const Loss& loss) override {
    Contents* contents = inventory_->find(loss.log);
    if (contents == nullptr) return;
    lose(*contents, loss.ids);
    listener_.on_damaged(loss.log.id, loss.ids);
  }

  void on_failed(const Error& error) override {
    if (!std::exchange(failed_, true)) listener_.on_disk_failed(error);
  }

  io::Clock& clock_;
  StoreListener& listener_;
  std::unique_ptr<Inventory> inventory_;
  std::map<LogId, Handle> handles_;
  const bool has_doubtful_tail_;
  std::set<LogId> erased_in_doubt_;

  Wal wal_;
  Loader loader_;
  Housekeeper housekeeper_;

  // The record being put together. Reused, so that it rarely allocates.
  Record draft_;
  std::vector<Bytes> draft_packed_;

  Ticket reached_{};
  std::deque<Wait> waits_;  // One for each ticket after `reached_`.
  bool failed_ = false;
};

}  // namespace

bool Store::exists(io::FileSystem& files) {
  return has_layout(files);
}

Status Store::prepare(io::FileSystem& files, std::uint16_t shard_count,
                      const StoreOptions& options) {
  return prepare_layout(files, shard_count, Sizes(options));
}

Result<std::unique_ptr<Store>> Store::open(const io::Environment& environment, ShardIndex shard,
                                           const StoreOptions& options, StoreListener& listener) {
  const auto folder = find_shard_folder(environment.files, shard);
  WARREN_TRY(folder);
  auto recovered = recover(environment.files, *folder, Sizes(options), environment.seed);
  WARREN_TRY(recovered);
  return std::make_unique<ShardStore>(environment, std::move(*recovered), listener);
}

}  // namespace warren::storage
