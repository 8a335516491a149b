#pragma once

#include <deque>
#include <vector>

#include "simulation/client.h"

namespace warren::sim {

// One seed's random workload and faults, under the ledger's checks. At the end the faults stop, and
// the cluster must heal by itself and give up every message that it confirmed.
class Chaos {
 public:
  enum class Weather : std::uint8_t {
    one_fault_at_a_time,  // With a full recovery in between, so survivors must see only pauses.
    anything,
  };

  Chaos(std::uint64_t seed, Weather weather);

  // Returns a hash of all that happened.
  std::uint64_t run();
  std::size_t confirmed_count() const { return ledger_.confirmed_count(); }

 private:
  void declare_queues();
  void work_for(Duration duration);
  void work();
  void change_definitions(Machine machine, ShardIndex shard);
  void move_a_queue(Machine through);
  void fault_and_recover();
  void any_fault();
  void heal_network();
  void heal();
  std::string find_ailment();
  void drain();
  Machine any_machine() { return random_.below(cluster_.size()); }

  Random random_;
  Weather weather_;
  std::deque<Client> clients_;  // Before the cluster, whose gateways point to them.
  Cluster cluster_;
  Ledger ledger_;
  fakes::World& world_;
  std::vector<Client*> connected_;
  std::vector<QueueId> queues_;
  QueueId dead_letters_{};
  QueueId rejecting_{};
  Instant stalls_end_at_;
  std::uint64_t names_made_ = 0;
  std::vector<std::string> declared_;
  std::vector<std::string> deleted_;
};

}  // namespace warren::sim
