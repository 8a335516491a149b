#include "session/headcount.h"

namespace warren::session {

Headcount::Seat::Seat(Headcount& headcount, Key key)
    : headcount_(headcount), count_(headcount.counts_.try_emplace(std::move(key)).first) {
  ++count_->second;
  headcount_.changed_.insert(count_->first);
}

Headcount::Seat::~Seat() {
  headcount_.changed_.insert(count_->first);
  if (--count_->second == 0) headcount_.counts_.erase(count_);
}

std::optional<std::uint64_t> Headcount::reached_limit(const definitions::Catalog& catalog,
                                                      const Key& key) const {
  const std::optional<std::uint64_t> most = catalog.limit(key.first, key.second);
  if (most && count_of(counts_, key) + count_elsewhere(key) >= *most) return most;
  return std::nullopt;
}

}  // namespace warren::session
