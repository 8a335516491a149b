#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <string_view>

#include "definitions/catalog.h"
#include "publishing/scan.h"

namespace warren::publishing {

// The rights that some publishes have relied on. A transaction must still have them at its commit.
class Claims {
 public:
  void add(const definitions::ExchangeRecord& exchange, std::string_view key, const Scan& scan);
  Verdict check(const definitions::Catalog& catalog, std::string_view user,
                std::string_view vhost) const;
  std::uint64_t memory_bytes() const { return memory_bytes_; }

 private:
  using Texts = std::set<std::string, std::less<>>;

  void insert(Texts& texts, std::string_view text);

  std::map<std::string, Texts, std::less<>> keys_by_exchange_;  // Only topic exchanges have keys.
  Texts user_ids_;
  std::uint64_t memory_bytes_ = 0;
};

}  // namespace warren::publishing
