#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>

#include "definitions/catalog.h"

namespace warren::session {

// How many connections and channels each vhost and user has on this shard, for their limits.
class Headcount {
 public:
  using Key = std::pair<definitions::Limit, std::string>;
  using Counts = std::map<Key, std::uint64_t>;

  // Counts as one for as long as it lives.
  class Seat {
   public:
    Seat(Headcount& headcount, Key key);
    Seat(const Seat&) = delete;
    Seat& operator=(const Seat&) = delete;
    ~Seat();

   private:
    Headcount& headcount_;
    Counts::iterator count_;
  };

  // The limit, if there is one and the cluster has no room under it.
  std::optional<std::uint64_t> reached_limit(const definitions::Catalog& catalog,
                                             const Key& key) const;

  const Counts& counts() const { return counts_; }
  std::set<Key> take_changed() { return std::exchange(changed_, {}); }

  // What the cluster's other shards have last reported.
  std::function<std::uint64_t(const Key&)> count_elsewhere = [](const Key&) { return 0; };

 private:
  Counts counts_;
  std::set<Key> changed_;
};

inline std::uint64_t count_of(const Headcount::Counts& counts, const Headcount::Key& key) {
  const auto found = counts.find(key);
  return found == counts.end() ? 0 : found->second;
}

}  // namespace warren::session
