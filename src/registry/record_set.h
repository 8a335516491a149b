#pragma once

#include <array>
#include <cstddef>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "definitions/records.h"
#include "message/id_set.h"

namespace warren::registry {

// In the definitions' log, each record is the body of one message, and is replaced by removing that
// message and adding another. So definitions are copied, stored and recovered as any queue is.
struct Revision {
  std::vector<IdRange> removed;
  std::vector<std::pair<MessageId, std::string>> added;
};

// The encoded records behind a catalog, by their ids in the log.
class RecordSet {
 public:
  const IdSet& ids() const { return ids_; }
  // Returns the same step for the catalog.
  definitions::Edit apply(const Revision& revision);
  // What turns a set with these ids into this one.
  Revision difference_from(const IdSet& other) const;

 private:
  // Neighbours share an allocation, since every shard keeps every record.
  struct Page {
    static constexpr std::size_t slots = 32;

    std::string_view at(std::size_t slot) const;  // Empty if there is no record.
    void set(std::size_t slot, std::string_view record);

    std::string bytes;
    std::array<std::size_t, slots> ends{};
  };

  // The first id of its page, and its slot there.
  static std::pair<MessageId, std::size_t> place_of(MessageId id);
  definitions::Record take(MessageId id);

  IdSet ids_;
  std::map<MessageId, Page> pages_;
};

definitions::Record decode_record(std::string_view bytes);

}  // namespace warren::registry
