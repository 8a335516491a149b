#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "simulator/cluster.h"

namespace warren::sim {

class Client;

// Numbers messages in the order of their publication, from zero.
using Serial = std::uint64_t;

// What clients have seen of every message. It fails the test as soon as that breaks a promise.
class Ledger {
 public:
  explicit Ledger(Cluster& cluster) : cluster_(cluster) {}

  // Promise 5 is for faults that come one at a time and leave the other nodes connected.
  void expect_only_pauses() { expects_only_pauses_ = true; }

  // A message of a source may turn up in a target, more than once.
  void on_dead_letter_source(QueueId queue) { sources_.insert(queue); }
  void on_dead_letter_target(QueueId queue) { targets_.insert(queue); }
  void on_deletion_asked(QueueId queue) { doomed_.insert(queue); }
  bool is_doomed(QueueId queue) const { return doomed_.contains(queue); }
  // It has been deleted, with its messages.
  void on_queue_gone(QueueId queue) { gone_.insert(queue); }

  Serial on_publish(const Client& client, QueueId queue, bool persistent, std::uint8_t priority,
                    std::size_t body_bytes);
  std::string body_of(Serial serial) const;
  void on_confirm(Serial serial);
  void on_nack(const Client& client, Serial serial, bool queue_is_down);
  void on_consumer_ended(const Client& client) const;
  Serial on_delivery(const Client& client, QueueId queue, MessageId id, std::string_view body,
                     bool redelivered);
  void on_settle(const Client& client, QueueId queue, Serial serial, queue::Settlement settlement);

  std::uint64_t confirmed_count() const;
  std::uint64_t confirmed_count(QueueId queue) const;
  // For the end, when all queues have been drained.
  void expect_nothing_lost() const;

 private:
  struct Entry {
    const Client* publisher;
    QueueId queue;
    bool persistent;
    std::uint8_t priority;
    std::size_t body_bytes;
    std::uint64_t cold_starts;
    bool is_confirmed = false;
    bool is_refused = false;
    bool is_acked = false;
    std::optional<MessageId> id;
    std::vector<const Client*> takers;  // Those who hold it, or have settled it for good.
  };
  // From one publisher to one consumer, at one priority.
  using Stream = std::tuple<const Client*, const Client*, queue::ConsumerId, std::uint8_t>;

  // A message may be lost, and so published twice, if it is transient and its queue has started
  // cold, or if all copies of its queue were on spoiled disks.
  bool may_be_forgotten(const Entry& entry) const;
  bool may_be_lost(const Entry& entry) const;

  Cluster& cluster_;
  bool expects_only_pauses_ = false;
  std::set<QueueId> sources_;
  std::set<QueueId> targets_;
  std::set<QueueId> doomed_;
  std::set<QueueId> gone_;
  std::map<QueueId, std::uint64_t> confirmed_;
  std::vector<Entry> entries_;
  std::map<std::pair<QueueId, MessageId>, int> unmarked_deliveries_;
  std::map<Stream, Serial> last_first_delivery_;
};

}  // namespace warren::sim
