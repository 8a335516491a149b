#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "management/stats.h"

namespace warren::management {

// The question whose answers give the order for `sort`, if there is one.
std::optional<oversight::AskRanks> ranking_for(std::string_view sort);

// Decides which queues a list shows, and in what order, without building their rows. The
// definitions say which queues there are, so each is listed once whatever its nodes are doing.
class QueueRoster {
 public:
  // On the shard, which it holds only for as long as copying the names takes. The rest is not.
  explicit QueueRoster(const Call& call);

  Checked<void> filter(const Listing& listing);
  // Whether it has taken the sort keys from the definitions and the view, or needs none.
  bool has_keys() const { return has_keys_; }
  void set_keys(const oversight::Replies& ranks);
  // For a tour of `ids`. Queues that it skips keep no key.
  void set_key(QueueId id, Listing::SortKey key);

  std::vector<QueueId> ids() const;
  std::size_t total_count() const { return entries_.size(); }
  std::size_t filtered_count() const { return chosen_.size(); }
  // Equal keys go by vhost and name.
  std::vector<QueueId> ids_within(const Listing::Window& window, bool is_reversed);

 private:
  struct Entry {
    QueueId id{};
    std::uint32_t vhost = 0;  // Its place among the vhosts.
    std::uint32_t name_start = 0;
    std::uint32_t name_size = 0;
  };

  std::string_view name_of(const Entry& entry) const {
    return std::string_view(names_).substr(entry.name_start, entry.name_size);
  }

  std::vector<Entry> entries_;
  std::string names_;
  std::vector<Listing::SortKey> keys_;  // By entry. Empty if the order is that of names.
  std::vector<std::uint32_t> chosen_;   // The entries that pass the filter.
  std::size_t next_to_key_ = 0;
  bool sorts_by_name_;
  bool has_keys_ = true;
};

}  // namespace warren::management
