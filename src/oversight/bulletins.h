#pragma once

#include <map>
#include <optional>
#include <set>

#include "io/postbox.h"
#include "oversight/alarms.h"
#include "registry/registry.h"
#include "replication/cluster_view.h"
#include "session/sessions.h"

namespace warren::oversight {

// Keeps every shard told of what holds clients back: the nodes' alarms, and the counts of
// connections and channels that have a limit. With neither, it sends nothing.
class Bulletins {
 public:
  Bulletins(controller::Replica self, io::Postbox& postbox, const replication::ClusterView& view,
            const registry::Registry& registry, session::Sessions& sessions);

  // This node's. Tell only one of its shards.
  void set_alarms(Alarms alarms);
  // Of the running nodes that have any.
  std::map<NodeId, Alarms> alarms() const;
  // Those for which publishers are blocked.
  Alarms blocking_alarms() const;

  void on_message(io::Address from, Decoder& decoder);
  void on_link_up(NodeId node);
  void on_members_changed();
  void on_definitions_changed(const definitions::Effects& effects);
  void end_turn();

 private:
  struct Bulletin {
    Incarnation incarnation{};
    bool is_whole = false;  // Otherwise it has only the counts that have changed.
    Alarms alarms;
    session::Headcount::Counts counts;
  };

  void send_whole(std::optional<NodeId> only);
  void send(const Bulletin& bulletin, std::optional<NodeId> only);
  std::uint64_t count_elsewhere(const session::Headcount::Key& key) const;
  void block_publishers();

  const controller::Replica self_;
  io::Postbox& postbox_;
  const replication::ClusterView& view_;
  const registry::Registry& registry_;
  session::Sessions& sessions_;

  Alarms own_alarms_;
  std::set<session::Headcount::Key> limits_;  // Those that the other shards have been told of.
  bool has_spoken_ = false;
  std::map<io::Address, Bulletin> heard_;
};

}  // namespace warren::oversight
