#pragma once

#include <map>
#include <optional>
#include <vector>

#include "base/time.h"
#include "controller/messages.h"
#include "io/network.h"

namespace warren::controller {

// What this node has itself observed of the others: where they are, and whether they answer. It
// keeps the loop's links. Questions about this node itself are answered too.
class Contacts {
 public:
  Contacts(Replica self, Heartbeat own, io::Network& network, Instant now);

  // Learns addresses, unless a later incarnation has given its own.
  void introduce(const std::vector<Member>& members, Instant now);
  // Drops the nodes that are neither members nor heard.
  void retain(const State& state, Instant now);
  // False for a message from an earlier incarnation, which is to be ignored.
  bool is_current(Replica sender) const;
  void on_heartbeat(Replica sender, Heartbeat heartbeat, Instant now);
  // From a node that is forgotten or in another generation. It gets a link, but is not reachable.
  void on_stranger(Replica sender, const Heartbeat& heartbeat, bool is_outdated, Instant now);
  // This node has begun a new generation, so what it has heard no longer counts.
  void estrange_all();
  void on_link_up(NodeId node);
  void on_link_down(NodeId node);
  // This loop did not run for `stall`, which is no fault of its peers.
  void excuse(Duration stall, Instant now);
  struct Chores {
    std::vector<NodeId> due_heartbeat;
    std::vector<NodeId> reconnected;
  };
  // Updates the answers below.
  Chores tick(Condition condition, Instant now);
  Instant deadline() const { return heartbeat_at_; }

  const Heartbeat& own_heartbeat() const { return own_; }
  // It was last heard as a forgotten node, or from an older generation.
  bool is_outdated(NodeId node) const { return contacts_.at(node).is_outdated; }
  // Heard lately, linked, and says the same of this node.
  bool is_reachable(NodeId node) const;
  bool was_ever_reachable(NodeId node) const;
  // Reachable, and says that it is leaving or has left.
  bool is_stopping(NodeId node) const;
  bool reaches_majority(const raft::Voters& voters) const;
  // These three are about reachable nodes.
  const Heartbeat& heartbeat_of(NodeId node) const;
  Replica running(NodeId node) const;
  bool is_cut(NodeId one, NodeId other) const { return !hears(one, other) || !hears(other, one); }

 private:
  enum class Link : std::uint8_t { connecting, up, broken };
  struct Contact {
    io::Peer address;
    Incarnation incarnation{};
    Link link = Link::connecting;
    std::optional<Heartbeat> heartbeat;  // Dropped after a silence.
    Instant heard_at;
    Instant reconnect_at;
    bool ever_reachable = false;
    bool heartbeat_due = false;
    bool is_outdated = false;
    Instant kept_until = Instant::min();  // Even if it is no member.
  };

  bool hears(NodeId listener, NodeId speaker) const;
  Contact& locate(const io::Peer& address, Incarnation incarnation, Instant now);
  bool is_inquiry_over(Instant now) const;
  // True if it has reconnected.
  bool tend_link(Contact& contact, Instant now);

  Replica self_;
  Heartbeat own_;
  io::Network& network_;
  std::map<NodeId, Contact> contacts_;
  bool addresses_changed_ = false;
  Instant heartbeat_at_;
  Instant inquire_until_;
};

}  // namespace warren::controller
