#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "message/batch.h"

namespace warren {

// A log's contents are its live messages and its marks: small facts that its primary wants the next
// one to know, such as each publisher's last sequence number. Only primaries interpret them.
struct MarkKey {
  std::uint8_t kind = 0;
  std::uint64_t high = 0;
  std::uint64_t low = 0;
  friend auto operator<=>(const MarkKey&, const MarkKey&) = default;
};
using Marks = std::map<MarkKey, std::string>;

// One step of a log, applied whole or not at all, in the order of these fields.
struct Change {
  std::vector<Run> added;
  std::vector<IdRange> removed;
  // Marks that are only about transient messages. A restart may forget them, so they cost no write.
  std::vector<std::pair<MarkKey, std::string>> noted;
  std::vector<std::pair<MarkKey, std::string>> marked;  // An empty value erases the mark.
  // Whether a durable log must have this on disk before it counts. Acks need not: losing one only
  // causes a redelivery.
  bool needs_sync = false;

  bool empty() const { return added.empty() && removed.empty() && noted.empty() && marked.empty(); }
};

}  // namespace warren
