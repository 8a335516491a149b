#pragma once

#include <cstdint>
#include <map>
#include <optional>

#include "storage/message_file.h"

namespace warren::storage {

// Every message in `ids` that the log keeps in this tier is in `extent`, unless it is in memory.
struct Span {
  IdRange ids;
  Extent extent;
};

// Says which extent holds each of a log's messages. A span may take in ids that its extent lacks,
// so there is about one for each extent and lane, however many holes removals have left.
class SpanMap {
 public:
  struct Entry {
    Span span;
    // At least this many of its messages are kept. Zero asks for a recount.
    std::uint64_t kept = 0;

    IdRange ids() const { return span.ids; }
    std::uint64_t kept_bytes() const { return kept * span.extent.bytes_per_message; }
  };
  using Entries = std::map<MessageId, Entry>;

  const Entries& entries() const { return entries_; }
  const Span* find(MessageId id) const;
  std::optional<IdRange> first_within(IdRange range) const;

  void place(IdRange ids, const Extent& extent);
  void erase(IdRange ids);

  // These ids were kept and no longer are.
  void discount(IdRange ids);
  void discount_all();
  // Asks `count_kept` about each span that needs it, and erases those that keep nothing.
  template <class Count>
  void recount(Count count_kept) {
    for (auto& [first, entry] : entries_) {
      if (entry.kept == 0) entry.kept = count_kept(entry.ids());
    }
    std::erase_if(entries_, [](const auto& entry) { return entry.second.kept == 0; });
  }

 private:
  Entries entries_;
};

}  // namespace warren::storage
