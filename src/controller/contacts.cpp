#include "controller/contacts.h"

#include <algorithm>
#include <utility>

#include "base/contains.h"
#include "controller/timing.h"
#include "raft/timing.h"

namespace warren::controller {

Contacts::Contacts(Replica self, Heartbeat own, io::Network& network, Instant now)
    : self_(self), own_(std::move(own)), network_(network), inquire_until_(now + inquiry_timeout) {}

Contacts::Contact& Contacts::locate(const io::Peer& address, Incarnation incarnation, Instant now) {
  Contact& contact = contacts_[address.node];
  if (contact.address != address) {
    contact.address = address;
    contact.link = Link::connecting;
    contact.reconnect_at = now + reconnect_interval;
    addresses_changed_ = true;
  }
  if (contact.incarnation != incarnation) contact.heartbeat.reset();
  contact.incarnation = incarnation;
  return contact;
}

void Contacts::introduce(const std::vector<Member>& members, Instant now) {
  for (const Member& member : members) {
    if (member.id == self_.node || !is_current(replica_of(member))) continue;
    locate({member.id, member.host, member.port}, member.incarnation, now);
  }
}

void Contacts::retain(const State& state, Instant now) {
  const auto dropped = std::erase_if(contacts_, [&](const auto& known) {
    return !known.second.heartbeat && now >= known.second.kept_until &&
           state.member(known.first) == nullptr;
  });
  if (dropped > 0) addresses_changed_ = true;
}

bool Contacts::is_current(Replica sender) const {
  const auto found = contacts_.find(sender.node);
  return found == contacts_.end() || sender.incarnation >= found->second.incarnation;
}

void Contacts::on_heartbeat(Replica sender, Heartbeat heartbeat, Instant now) {
  Contact& contact = locate({sender.node, heartbeat.host, heartbeat.port}, sender.incarnation, now);
  // It is back, so there is no need to sit out the network's own back-off.
  if (!contact.heartbeat && contact.link == Link::broken) contact.reconnect_at = now;
  contact.heartbeat = std::move(heartbeat);
  contact.heard_at = now;
  contact.heartbeat_due |= std::exchange(contact.is_outdated, false);
}

void Contacts::on_stranger(Replica sender, const Heartbeat& heartbeat, bool is_outdated,
                           Instant now) {
  // A copy of an old data folder starts in an incarnation that has been used.
  const Incarnation highest = std::max(sender.incarnation, contacts_[sender.node].incarnation);
  Contact& contact = locate({sender.node, heartbeat.host, heartbeat.port}, highest, now);
  if (now >= contact.kept_until) {
    contact.heartbeat_due = true;
    if (contact.link == Link::broken) contact.reconnect_at = now;
  }
  contact.heartbeat.reset();
  contact.is_outdated = is_outdated;
  contact.kept_until = now + silence_max;
}

void Contacts::estrange_all() {
  for (auto& [node, contact] : contacts_) contact.heartbeat.reset();
  inquire_until_ = Instant::min();
}

// A peer that has finished its own inquiry answers for the rest.
bool Contacts::is_inquiry_over(Instant now) const {
  bool all_answered = true;
  for (const auto& [node, contact] : contacts_) {
    if (contact.heartbeat && !contact.heartbeat->is_inquiring) return true;
    const bool refuses = contact.link == Link::broken && now >= contact.kept_until;
    all_answered &= contact.heartbeat || contact.is_outdated || refuses;
  }
  return all_answered || now >= inquire_until_;
}

void Contacts::on_link_up(NodeId node) {
  const auto found = contacts_.find(node);
  if (found == contacts_.end()) return;
  found->second.link = Link::up;
  found->second.heartbeat_due = true;
  found->second.reconnect_at = never;
}

void Contacts::on_link_down(NodeId node) {
  const auto found = contacts_.find(node);
  if (found != contacts_.end()) found->second.link = Link::broken;
}

void Contacts::excuse(Duration stall, Instant now) {
  for (auto& [node, contact] : contacts_) {
    contact.heard_at = std::min(contact.heard_at + stall, now);
  }
}

Contacts::Chores Contacts::tick(Condition condition, Instant now) {
  if (std::exchange(addresses_changed_, false)) {
    std::vector<io::Peer> peers;
    for (const auto& [node, contact] : contacts_) peers.push_back(contact.address);
    network_.set_peers(peers);
  }
  Chores chores;
  std::vector<NodeId> heard;
  for (auto& [node, contact] : contacts_) {
    if (now - contact.heard_at >= silence_max) contact.heartbeat.reset();
    if (contact.heartbeat && contact.link == Link::up) heard.push_back(node);
    if (tend_link(contact, now)) chores.reconnected.push_back(node);
  }
  const bool all_due = now >= heartbeat_at_ || heard != own_.hears || condition != own_.condition;
  heartbeat_at_ = raft::next_heartbeat(now);
  own_.hears = std::move(heard);
  own_.condition = condition;
  own_.is_inquiring = own_.is_inquiring && !is_inquiry_over(now);

  for (auto& [node, contact] : contacts_) {
    if (std::exchange(contact.heartbeat_due, false) || all_due)
      chores.due_heartbeat.push_back(node);
  }
  return chores;
}

bool Contacts::tend_link(Contact& contact, Instant now) {
  if (is_reachable(contact.address.node)) {
    contact.ever_reachable = true;
    contact.reconnect_at = never;
  } else if (contact.reconnect_at == never) {
    contact.reconnect_at = now + reconnect_interval;
  } else if (now >= contact.reconnect_at) {
    contact.reconnect_at = now + reconnect_interval;
    network_.reconnect(contact.address.node);
    return true;
  }
  return false;
}

bool Contacts::is_reachable(NodeId node) const {
  if (node == self_.node) return true;
  const auto found = contacts_.find(node);
  return found != contacts_.end() && found->second.link == Link::up && found->second.heartbeat &&
         hears(node, self_.node);
}

bool Contacts::was_ever_reachable(NodeId node) const {
  const auto found = contacts_.find(node);
  return node == self_.node || (found != contacts_.end() && found->second.ever_reachable);
}

bool Contacts::is_stopping(NodeId node) const {
  return is_reachable(node) && heartbeat_of(node).condition >= Condition::leaving;
}

bool Contacts::reaches_majority(const raft::Voters& voters) const {
  return voters.majority([this](NodeId node) { return is_reachable(node); });
}

const Heartbeat& Contacts::heartbeat_of(NodeId node) const {
  return node == self_.node ? own_ : contacts_.at(node).heartbeat.value();
}

Replica Contacts::running(NodeId node) const {
  return node == self_.node ? self_ : Replica{node, contacts_.at(node).incarnation};
}

bool Contacts::hears(NodeId listener, NodeId speaker) const {
  const std::vector<NodeId>& heard = heartbeat_of(listener).hears;
  return contains(heard, speaker);
}

}  // namespace warren::controller
