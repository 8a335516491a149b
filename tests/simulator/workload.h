#pragma once

#include <deque>
#include <map>
#include <string>
#include <vector>

#include "simulator/client.h"

namespace warren::sim {

// Random work on queues of every kind: publishing, consuming, deleting and redeclaring, and changes
// to policies and other definitions. It checks promises 1 and 6, and its ledger the clients' part.
class Workload {
 public:
  // With `keeps_mirrors`, no queue depends on one node. `clients` must outlive the cluster.
  Workload(Cluster& cluster, std::deque<Client>& clients, std::uint64_t seed, bool keeps_mirrors);

  Ledger& ledger() { return ledger_; }
  void work_for(Duration duration);
  // The machine that leads some queue, if it still has its disk.
  std::optional<Machine> any_primary();
  // Damage has reached the only copy of the definitions. Nothing is promised after that.
  bool has_lost_definitions() const { return has_lost_definitions_; }

  // Puts back the queues and policies that the end needs, and says what is still amiss.
  std::string find_ailment();
  // Empties every queue, and expects to have seen every confirmed message.
  void drain();

 private:
  struct Kind {
    std::string name;
    amqp::Table arguments;
    bool durable = true;
  };
  struct Place {
    Machine machine;
    ShardIndex shard;
  };

  Place any_place();
  std::optional<Place> serving_place();
  const Kind& any_kind() { return kinds_[random_.below(kinds_.size())]; }
  // Declares the queue again if that shard does not know it.
  std::optional<QueueId> find_or_declare(Place place, const Kind& kind);
  void submit(Place place, definitions::Request request, std::function<void()> on_success = {});

  void work();
  void act_as_client(Client& client);
  void publish(Client& client, const Kind& kind, QueueId queue);
  void change_exchanges(Place place);
  void change_policy(Place place);
  void delete_fleeting_queue(Place place);
  void move_a_queue(Place place);

  void on_shard_turn(Machine machine, ShardIndex shard);
  void expect_whole_archive(Machine machine) const;
  void expect_gone_for_a_reason(QueueId queue, const Kind& kind);
  bool is_empty_everywhere(QueueId queue) const;

  Cluster& cluster_;
  fakes::World& world_;
  std::deque<Client>& clients_;
  Random random_;
  bool keeps_mirrors_;
  Ledger ledger_;
  std::vector<Kind> kinds_;
  std::map<QueueId, const Kind*> queues_;  // All that there have been.

  std::vector<Client*> connected_;
  // Nothing is taken from it before the end, so each copy's length shows what that copy has.
  QueueId archive_{};
  std::pair<std::uint64_t, std::uint64_t> archive_checked_at_;
  bool has_lost_definitions_ = false;
  std::uint64_t names_made_ = 0;
  std::vector<std::string> declared_;
  std::vector<std::string> deleted_;
};

}  // namespace warren::sim
