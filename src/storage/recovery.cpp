#include "storage/recovery.h"

#include <algorithm>

#include "base/log.h"
#include "base/random.h"
#include "storage/record.h"
#include "storage/relocation.h"

namespace warren::storage {
namespace {

// Rebuilds an inventory from a shard's files, which it does not change.
class Replay {
 public:
  Replay(io::FileSystem& files, Inventory& inventory) : files_(files), inventory_(inventory) {}

  Status run(const std::optional<Checkpoint>& checkpoint, const std::optional<Seal>& seal) {
    auto names = files_.list(inventory_.folder);
    WARREN_TRY(names);
    names_ = std::move(*names);
    list_message_files();
    if (checkpoint) {
      WARREN_TRY(restore(*checkpoint));
      WARREN_TRY(replay_segments(checkpoint->is_final));
      replay_last_frame(seal);
      has_doubtful_tail_ &= !checkpoint->is_final;
    } else {
      do_without_checkpoint();
    }
    for (auto& [id, contents] : inventory_.logs) conclude(contents);
    inventory_.logs_in_doubt |= records_lost_;
    return {};
  }

  // After every frame that was seen, whole or not.
  const WalStart& end() const { return end_; }
  bool has_doubtful_tail() const { return has_doubtful_tail_; }

 private:
  bool has(const std::string& name) const {
    return std::binary_search(names_.begin(), names_.end(), name);
  }

  // Those that the checkpoint does not name are dead, and the housekeeper removes them.
  void list_message_files() {
    for (const std::string& name : names_) {
      if (const auto number = message_file_number(name)) {
        inventory_.files[*number] = {};
        inventory_.next_file = std::max(inventory_.next_file, *number + 1);
      }
    }
  }

  void do_without_checkpoint() {
    log::error(
        "the checkpoint in {} is lost, and with it this shard's queues; their message files are "
        "left there",
        inventory_.folder);
    inventory_.files.clear();
    inventory_.first_own_file = inventory_.next_file;
    records_lost_ = true;
    end_.salt = ~inventory_.next_file;  // Unlike the first boot's, even if the seed is the same.
  }

  Status restore(const Checkpoint& checkpoint) {
    tail_ = checkpoint.tail;
    end_ = {tail_.salt, tail_.first_unapplied, {{tail_.first_segment, 0}}};
    inventory_.logs_in_doubt = checkpoint.logs_in_doubt;
    inventory_.first_own_file = checkpoint.first_own_file;
    inventory_.next_file = std::max(inventory_.next_file, checkpoint.first_own_file);
    auto& present = inventory_.files;
    present.erase(present.begin(), present.lower_bound(checkpoint.first_own_file));
    std::map<FileNumber, std::uint64_t> sizes;
    for (const auto& [number, bytes] : checkpoint.file_bytes) {
      inventory_.next_file = std::max(inventory_.next_file, number + 1);
      if (!present.contains(number)) continue;
      present[number].bytes = bytes;
      const auto size = size_of(number);
      if (!size && size.error().trouble != Trouble::unreadable) return size.error();
      if (size) sizes[number] = *size;
    }
    for (const LogImage& image : checkpoint.logs) {
      Contents& contents = inventory_.create(image.id, true);
      contents.restore(image);
      for (const auto& [ids, extent] : image.spans) {
        const bool has_index = extent.index_position < sizes[extent.file] &&
                               extent.index_bytes <= sizes[extent.file] - extent.index_position;
        if (has_index) contents.spans(Tier::stored).place(ids, extent);
      }
    }
    return {};
  }

  Result<std::uint64_t> size_of(FileNumber number) {
    const auto file =
        files_.open(message_file_path(inventory_.folder, number), io::FileMode::existing);
    WARREN_TRY(file);
    return (*file)->size();
  }

  void note_lost_records() {
    if (std::exchange(records_lost_, true)) return;
    log::error("the write-ahead log in {} is damaged: any durable queue there may lack messages",
               inventory_.folder);
  }

  Status replay_segments(bool is_final) {
    for (std::size_t index = 0; index < segment_file_count; ++index) {
      const std::uint64_t segment = tail_.first_segment + index;
      if (has(segment_file_name(segment))) {
        WARREN_TRY(read_segment(files_, inventory_.folder, tail_.salt, segment,
                                [&](FoundFrame frame) { on_frame(std::move(frame), segment); }));
      } else if (!is_final) {
        note_lost_records();
      }
    }
    return {};
  }

  // A frame is written only once the one before it is synced, or in place of one that failed.
  void on_frame(FoundFrame frame, std::uint64_t segment) {
    if (last_ && last_->end <= frame.first_record) replay(*last_);
    if (frame.first_record > end_.next_record) note_lost_records();
    while (end_.segments.back().number != segment) {
      end_.segments.push_back({end_.segments.back().number + 1, frame.first_record});
    }
    end_.position = frame.end_position;
    last_ = std::move(frame);
  }

  void replay_last_frame(const std::optional<Seal>& seal) {
    const RecordNumber sealed_end =
        std::max(tail_.first_unapplied, seal && seal->salt == tail_.salt ? seal->synced_end : 0);
    const bool is_torn = last_ && !last_->is_whole && last_->end > sealed_end;
    if (last_ && !is_torn) replay(*last_);
    if (sealed_end > end_.next_record) note_lost_records();
    has_doubtful_tail_ = is_torn || !seal;
    end_.next_record = std::max({end_.next_record, sealed_end, last_ ? last_->end : 0});
    last_.reset();
  }

  void replay(const FoundFrame& frame) {
    RecordNumber number = frame.first_record;
    for (const auto& [record, runs] : frame.records) {
      if (number >= tail_.first_unapplied) {
        apply(record, number, runs);
      } else if (number >= tail_.first_unfiled) {
        hold(record, number, runs);
      }
      end_.next_record = std::max(end_.next_record, ++number);
    }
  }

  Contents* log_of(const Record& record) {
    Contents* contents = inventory_.find(record.log);
    return contents != nullptr && contents->birth() == record.birth ? contents : nullptr;
  }

  void hold(const Record& record, RecordNumber number, const std::vector<Run>& runs) {
    Contents* contents = log_of(record);
    if (contents == nullptr) return;
    for (const Run& run : runs) {
      if (contents->first_kept(run.ids())) contents->hold(run, number);
    }
  }

  void apply(const Record& record, RecordNumber number, const std::vector<Run>& runs) {
    Contents* found = log_of(record);
    Contents& contents = found != nullptr ? *found : inventory_.create(record.log, true);
    contents.set_birth(record.birth);
    switch (record.kind) {
      case Record::Kind::change:
        for (const Run& run : runs) contents.add(run, number);
        for (const IdRange& range : record.ranges) contents.remove(range);
        for (const auto& [key, value] : record.marks) contents.mark(key, value);
        return;
      case Record::Kind::stage:
        for (const Run& run : runs) contents.stage(run, number);
        return;
      case Record::Kind::install:
        return contents.install(IdSet(record.ranges), {record.marks.begin(), record.marks.end()});
      case Record::Kind::lose:
        return contents.lose(IdSet(record.ranges));
      case Record::Kind::doubt:
        return contents.doubt();
      case Record::Kind::repeat:
        return hold(record, number, runs);
      case Record::Kind::erase:
        inventory_.logs.erase(record.log);
        return;
    }
  }

  // Drops what is staged, and whatever is live but nowhere to be found.
  void conclude(Contents& contents) {
    for (const IdRange& range : contents.staged().ranges()) contents.unstage(range);
    IdSet lost;
    for (const IdRange& range : contents.live()) {
      for_each_gap(contents.spans(Tier::stored), range, [&](IdRange unfiled) {
        for_each_gap(contents.residents(), unfiled, [&](IdRange ids) { lost.add(ids); });
      });
    }
    if (!lost.empty()) contents.lose(lost);
    if (records_lost_) contents.doubt();
  }

  io::FileSystem& files_;
  Inventory& inventory_;
  std::vector<std::string> names_;
  WalTail tail_;
  WalStart end_;
  std::optional<FoundFrame> last_;  // Not replayed until it is known whether it was synced.
  bool records_lost_ = false;       // And it is not known whose they were.
  bool has_doubtful_tail_ = false;
};

// Writes the checkpoint with which the write-ahead log starts anew or goes on.
Result<WalStart> restart_wal(io::FileSystem& files, Inventory& inventory,
                             CheckpointFiles& checkpoints, WalStart start, std::uint64_t seed) {
  Eviction eviction(inventory, Shelf::logged, start.next_record, 0);
  const Status evicted = eviction.run(files);
  RecordNumber first_unfiled = start.next_record;
  if (evicted) {
    eviction.finish(inventory);
    start = {.salt = Random(seed ^ start.salt).next(), .next_record = start.next_record};
  } else {
    if (!io::is_shortage(evicted.error())) return evicted.error();
    first_unfiled = inventory.memory.on(Shelf::logged).front().stamp;
    // A killed process may have left its last frame in the page cache.
    auto segments = SegmentWriter::open(files, inventory.folder, inventory.sizes);
    WARREN_TRY(segments);
    WARREN_TRY(segments->sync_all());
  }
  const Checkpoint checkpoint =
      inventory.checkpoint({.salt = start.salt,
                            .first_segment = start.segments.front().number,
                            .first_unfiled = first_unfiled,
                            .first_unapplied = start.next_record});
  WARREN_TRY(checkpoints.write(checkpoint));
  inventory.note_written(checkpoint);
  if (evicted) WARREN_TRY(empty_segment_files(files, inventory.folder, inventory.sizes));
  return start;
}

}  // namespace

Status create_shard(io::FileSystem& files, const std::string& folder, const Sizes& sizes,
                    const Checkpoint& checkpoint) {
  WARREN_TRY(SegmentWriter::open(files, folder, sizes));
  auto seal = SealFile::open(files, folder);
  WARREN_TRY(seal);
  WARREN_TRY(seal->write({}));
  WARREN_TRY(seal->sync());
  auto checkpoints = CheckpointFiles::open(files, folder, sizes);
  WARREN_TRY(checkpoints);
  return checkpoints->write(checkpoint);
}

Result<Recovered> recover(io::FileSystem& files, const std::string& folder, const Sizes& sizes,
                          std::uint64_t seed) {
  WARREN_TRY(files.make_folder(folder));
  auto checkpoints = CheckpointFiles::open(files, folder, sizes);
  WARREN_TRY(checkpoints);
  const auto checkpoint = checkpoints->read();
  WARREN_TRY(checkpoint);
  auto seal_file = SealFile::open(files, folder);
  WARREN_TRY(seal_file);
  const auto seal = seal_file->read();
  WARREN_TRY(seal);

  auto inventory = std::make_unique<Inventory>(folder, sizes);
  Replay replay(files, *inventory);
  WARREN_TRY(replay.run(*checkpoint, *seal));
  auto start = restart_wal(files, *inventory, *checkpoints, replay.end(), seed);
  WARREN_TRY(start);
  WARREN_TRY(seal_file->write({start->salt, start->next_record}));
  auto segments = SegmentWriter::open(files, folder, sizes);
  WARREN_TRY(segments);
  return Recovered{std::move(inventory),  std::move(*checkpoints), std::move(*segments),
                   std::move(*seal_file), std::move(*start),       replay.has_doubtful_tail()};
}

}  // namespace warren::storage
