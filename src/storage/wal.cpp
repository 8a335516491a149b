#include "storage/wal.h"

#include "base/codec.h"

namespace warren::storage {
namespace {

// How long records that nobody waits for may gather.
constexpr Duration unhurried_delay = 5ms;

}  // namespace

Wal::Wal(SegmentWriter writer, io::Worker& worker, const Sizes& sizes, std::uint64_t salt,
         RecordNumber next_record, std::function<void(const Status&)> on_written)
    : worker_(worker),
      sizes_(sizes),
      salt_(salt),
      on_written_(std::move(on_written)),
      gathering_{.first_record = next_record},
      synced_end_(next_record),
      segments_{{0, next_record}},
      writer_(std::move(writer)) {}

void Wal::append(const Record& record, std::span<Bytes> packed) {
  Encoder encoder(gathering_.records);
  encoder(record);
  ++gathering_.record_count;
  for (Bytes& part : packed) {
    gathering_.packed_bytes += part.size();
    gathering_.packed.push_back(std::move(part));
  }
  if (gathering_.bytes() > std::min(sizes_.growth_bytes, sizes_.evict_to_bytes)) hurry();
}

Instant Wal::end_turn(Instant now) {
  if (gathering_.record_count == 0) return never;
  write_at_ = std::min(write_at_, now + unhurried_delay);
  if (busy_) return never;
  if (!hurried_ && now < write_at_) return write_at_;
  start_write();
  return never;
}

bool Wal::is_behind() const {
  return gathering_.bytes() > sizes_.evict_to_bytes ||
         (segments_.size() == segment_file_count && position_ >= sizes_.segment_bytes);
}

std::uint64_t Wal::segment_of(RecordNumber record) const {
  auto segment = segments_.rbegin();
  while (segment->first_record > record) ++segment;
  return segment->number;
}

void Wal::retire_below(std::uint64_t segment) {
  while (segments_.front().number < segment) segments_.pop_front();
}

void Wal::start_write() {
  // A frame is never split. If it is huge, or no file is free, its segment just grows.
  const std::uint64_t size = gathering_.bytes_on_disk();
  if (position_ > 0 && position_ + size > sizes_.segment_bytes &&
      segments_.size() < segment_file_count) {
    segments_.push_back({segments_.back().number + 1, gathering_.first_record});
    position_ = 0;
  }
  writing_ = std::exchange(gathering_, {.first_record = next_record()});
  hurried_ = false;
  write_at_ = never;
  busy_ = true;
  worker_.submit(
      [this, segment = segments_.back().number, position = position_] {
        outcome_ = writer_.write(writing_, salt_, segment, position);
        writing_ = {};
      },
      [this] { finish_write(); });
  position_ += size;
}

void Wal::finish_write() {
  if (outcome_) {
    busy_ = false;
    synced_end_ = gathering_.first_record;
  }
  on_written_(outcome_);
}

}  // namespace warren::storage
