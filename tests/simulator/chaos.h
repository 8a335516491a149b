#pragma once

#include "simulator/faults.h"
#include "simulator/workload.h"

namespace warren::sim {

// One seed's cluster, work and faults. At the end the faults stop, and the cluster must heal by
// itself and give up every message that it confirmed.
class Chaos {
 public:
  explicit Chaos(std::uint64_t seed);

  // Returns a hash of all that happened.
  std::uint64_t run();
  std::uint64_t confirmed_count() { return workload_.ledger().confirmed_count(); }
  const FaultCounts& fault_counts() const { return faults_.counts(); }
  // It ended early, with the definitions damaged beyond repair.
  bool was_cut_short() const { return workload_.has_lost_definitions(); }

 private:
  bool may_go_on() const;
  Machine any_victim();
  void strike_one_at_a_time();
  void strike_at_will();
  void heal();
  std::string find_ailment();

  Random random_;
  // One fault at a time, with a full recovery in between, so survivors must see only pauses.
  bool is_gentle_;
  std::deque<Client> clients_;  // Before the cluster, whose gateways point to them.
  Cluster cluster_;
  Workload workload_;
  Faults faults_;
};

}  // namespace warren::sim
