#pragma once

#include <map>
#include <optional>
#include <string>
#include <unordered_map>

#include "definitions/catalog.h"
#include "definitions/request.h"
#include "registry/record_set.h"
#include "registry/registry.h"
#include "replication/primary.h"

namespace warren::registry {

// Turns requests into records of the definitions' log. Its catalog runs ahead of the commits, so
// that many requests can share one sync; no client ever reads it.
class Editor {
 public:
  struct Step {
    Revision revision;
    definitions::Effects effects;
  };

  Editor(const replication::Surroundings& surroundings, replication::Primary& primary,
         definitions::Locator default_locator);

  // Reads what the log holds, a step at each call, so that the shard's queues go on meanwhile.
  // Nothing else works before it is done.
  enum class Loading : std::uint8_t { awaits_disk, under_way, done };
  Loading load();
  const definitions::Catalog& catalog() const { return catalog_; }
  const RecordSet& records() const { return records_; }

  // Placements have changed.
  void recount_primaries() { primaries_.reset(); }

  // Adds the request's effect to `change`, which must be empty and is then to be appended.
  Result<Step, amqp::Error> edit(const definitions::Request& request, io::Address from,
                                 Change& change);

 private:
  QueueId new_queue_id(const definitions::QueueRecord& queue, io::Address from);
  std::vector<NodeId> favoured_nodes(const definitions::QueueRecord& queue,
                                     definitions::Locator locator, NodeId declaring);
  void count_primary(const definitions::QueueRecord& queue, int step);
  void add(const std::vector<definitions::Record>& records, bool durable, Revision& revision,
           Change& change);
  void decode_some();
  definitions::Edit enter(const Revision& revision);

  replication::Surroundings surroundings_;
  replication::Primary& primary_;
  definitions::Locator default_locator_;
  std::optional<std::map<NodeId, std::int64_t>> primaries_;  // Counted when a locator needs it.
  IdSet unread_;
  Fifo<std::pair<MessageId, std::string>> undecoded_;
  std::vector<definitions::Record> uncatalogued_policies_;
  Fifo<definitions::Record> uncatalogued_;
  MessageId next_id_;
  std::uint64_t queues_made_ = 0;
  RecordSet records_;
  definitions::Catalog catalog_;
  struct Stored {
    MessageId id;
    bool is_durable;
  };
  std::unordered_map<std::string, Stored> by_key_;
};

}  // namespace warren::registry
