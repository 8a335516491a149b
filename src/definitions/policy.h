#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "definitions/pattern.h"
#include "definitions/records.h"

namespace warren::definitions {

// Refuses what RabbitMQ refuses, and what Warren cannot honour.
Status validate_policy(const PolicyRecord& policy);

// One vhost's policies and operator policies. Of those that match a name, the one with the highest
// priority applies, and among equals the first by name.
class PolicySet {
 public:
  void put(PolicyRecord policy);
  void erase(std::string_view name, bool is_operator);
  bool empty() const { return entries_.empty(); }

  const PolicyRecord* find(std::string_view name, bool is_operator) const;
  std::vector<const PolicyRecord*> list() const;
  const PolicyRecord* for_exchange(std::string_view name) const;
  const PolicyRecord* for_queue(const QueueRecord& queue, bool is_operator) const;

 private:
  struct Entry {
    PolicyRecord record;
    std::optional<Pattern> pattern;
    bool for_exchanges = false;
    bool for_classic = false;
    bool for_quorum = false;
  };
  const PolicyRecord* first_match(bool Entry::*kind, std::string_view name, bool is_operator) const;

  std::vector<Entry> entries_;  // In order of precedence.
};

}  // namespace warren::definitions
