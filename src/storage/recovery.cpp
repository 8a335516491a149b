#include "storage/recovery.h"

#include <algorithm>

#include "base/codec.h"
#include "base/log.h"
#include "base/random.h"
#include "storage/record.h"
#include "storage/relocation.h"

namespace warren::storage {
namespace {

// Rebuilds an inventory from a shard's folder, which it does not change.
class Replay {
 public:
  Replay(io::FileSystem& files, Inventory& inventory) : files_(files), inventory_(inventory) {}

  Status run() {
    auto names = files_.list(inventory_.folder);
    WARREN_TRY(names);
    names_ = std::move(*names);
    list_message_files();
    WARREN_TRY(has(checkpoint_file_name) ? load_checkpoint() : expect_no_data());
    for (auto& [id, contents] : inventory_.logs) conclude(contents);
    inventory_.logs_in_doubt |= records_lost_;
    return {};
  }

  std::uint64_t old_salt() const { return tail_.salt; }
  RecordNumber next_record() const { return next_record_; }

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

  Status expect_no_data() {
    bool has_data = !inventory_.files.empty();
    if (has(segment_file_name(0))) {
      auto file =
          files_.open(inventory_.folder + "/" + segment_file_name(0), io::FileMode::existing);
      WARREN_TRY(file);
      const auto size = (*file)->size();
      WARREN_TRY(size);
      has_data |= *size > 0;
    }
    if (has_data) do_without_checkpoint();
    return {};
  }

  void do_without_checkpoint() {
    log::error("{}/{} is lost, and with it this shard's queues; their message files are left there",
               inventory_.folder, checkpoint_file_name);
    inventory_.files.clear();
    inventory_.first_own_file = inventory_.next_file;
    records_lost_ = true;
    tail_.salt = ~inventory_.next_file;  // Unlike the first boot's, even if the seed is the same.
  }

  Status load_checkpoint() {
    const auto checkpoint = read_checkpoint(files_, inventory_.folder);
    WARREN_TRY(checkpoint);
    if (!*checkpoint) {
      do_without_checkpoint();
      return {};
    }
    restore(**checkpoint);
    for (std::size_t index = 0; index < segment_file_count; ++index) {
      const std::uint64_t segment = tail_.first_segment + index;
      if (!has(segment_file_name(segment))) {
        note_lost_records();
        continue;
      }
      WARREN_TRY(read_segment(files_, inventory_.folder, tail_.salt, segment,
                              [this](FoundFrame frame) { replay(std::move(frame)); }));
    }
    return {};
  }

  void restore(const Checkpoint& checkpoint) {
    tail_ = checkpoint.tail;
    next_record_ = tail_.first_unapplied;
    inventory_.logs_in_doubt = checkpoint.logs_in_doubt;
    inventory_.first_own_file = checkpoint.first_own_file;
    inventory_.next_file = std::max(inventory_.next_file, checkpoint.first_own_file);
    auto& present = inventory_.files;
    present.erase(present.begin(), present.lower_bound(checkpoint.first_own_file));
    for (const auto& [number, bytes] : checkpoint.file_bytes) {
      if (present.contains(number)) present[number].bytes = bytes;
      inventory_.next_file = std::max(inventory_.next_file, number + 1);
    }
    for (const LogImage& image : checkpoint.logs) {
      Contents& contents = inventory_.create(image.id, true);
      contents.restore(image);
      for (const Span& span : image.spans) {
        if (!present.contains(span.extent.file)) continue;
        contents.spans(Tier::stored).place(span.ids, span.extent);
      }
    }
  }

  void note_lost_records() {
    if (std::exchange(records_lost_, true)) return;
    log::error("the write-ahead log in {} is damaged: any durable queue there may lack messages",
               inventory_.folder);
  }

  void replay(FoundFrame frame) {
    // A frame is written only once the one before it is synced.
    if (frame.first_record > next_record_) note_lost_records();
    const RecordNumber end = frame.first_record + frame.record_count;
    if (!frame.intact || end <= tail_.first_unfiled) return;
    next_record_ = std::max(next_record_, end);

    Decoder decoder(frame.records);
    Record record;
    std::vector<Run> runs;
    for (RecordNumber number = frame.first_record; number < end; ++number) {
      decoder(record);
      runs.clear();
      for (const RunHead& head : record.runs) {
        if (auto run = head.take_run(frame.packed)) runs.push_back(std::move(*run));
      }
      if (!decoder.ok() || runs.size() != record.runs.size()) return note_lost_records();
      if (number >= tail_.first_unapplied) {
        apply(record, number, runs);
      } else if (number >= tail_.first_unfiled) {
        hold(record, number, runs);
      }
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
    if (!lost.empty()) {
      log::error("{} messages of log {} are missing from {}", lost.count(), raw(contents.key().id),
                 inventory_.folder);
    }
    if (!lost.empty() || records_lost_) contents.lose(lost);
  }

  io::FileSystem& files_;
  Inventory& inventory_;
  std::vector<std::string> names_;
  WalTail tail_;
  RecordNumber next_record_ = 1;
  bool records_lost_ = false;  // And it is not known whose they were.
};

}  // namespace

Result<Recovered> recover(io::FileSystem& files, const std::string& folder, const Sizes& sizes,
                          std::uint64_t seed) {
  WARREN_TRY(files.make_folder(folder));
  auto inventory = std::make_unique<Inventory>(folder, sizes);
  Replay replay(files, *inventory);
  WARREN_TRY(replay.run());

  Eviction eviction(*inventory, Shelf::logged, replay.next_record(), 0);
  WARREN_TRY(eviction.run(files));
  eviction.finish(*inventory);

  auto segments = SegmentWriter::open(files, folder, sizes);
  WARREN_TRY(segments);
  const WalTail tail{.salt = Random(seed ^ replay.old_salt()).next(),
                     .first_unfiled = replay.next_record(),
                     .first_unapplied = replay.next_record()};
  const Checkpoint checkpoint = inventory->checkpoint(tail);
  WARREN_TRY(write_checkpoint(files, folder, checkpoint));
  inventory->note_written(checkpoint);
  return Recovered{std::move(inventory), std::move(*segments), tail};
}

}  // namespace warren::storage
