#pragma once

#include <array>
#include <set>
#include <string_view>

#include "simulator/cluster.h"

namespace warren::sim {

enum class Fault : std::uint8_t {
  kill,
  power_cut,
  blackout,
  clean_stop,
  pause,
  pause_one_loop,
  isolation,
  cut_link,
  one_way_link,
  reset_links,
  slow_disk,
  hung_disk,
  full_disk,
  damaged_disk,
  lost_disk,
  leave,
  join,
  retype,
  drain,
  clock_leap,
  clock_standstill,
  wall_clock_jump,
};

inline constexpr std::array<std::string_view, 22> fault_names{
    "kill",           "power cut",    "blackout",
    "clean stop",     "pause",        "pause of one loop",
    "isolation",      "cut link",     "one-way link",
    "reset links",    "slow disk",    "hung disk",
    "full disk",      "damaged disk", "lost disk",
    "leave",          "join",         "retype",
    "drain",          "clock leap",   "clock standstill",
    "wall clock jump"};
static_assert(fault_names.size() == raw(Fault::wall_clock_jump) + 1);

// How often each fault has struck.
using FaultCounts = std::array<std::uint64_t, fault_names.size()>;

// Does harm to a cluster, and undoes it. Where a fault calls for an operator, it plays one.
class Faults {
 public:
  Faults(Cluster& cluster, std::uint64_t seed) : cluster_(cluster), random_(seed) {}

  // It does nothing if the fault does not apply to the machine now.
  void strike(Fault fault, Machine victim);
  void mend_some();
  void mend_all();
  // Forgets or replaces the members whose disks are gone. False once there are none.
  bool tend_members();
  void revive_drained();
  // By then, the links that have stalled for good have timed out.
  Instant stalls_end_at() const { return stalls_end_at_; }
  const FaultCounts& counts() const { return counts_; }

 private:
  fakes::World& world() { return cluster_.world(); }
  bool strike_running(Fault fault, Machine victim);
  bool strike_stopped(Fault fault, Machine victim);
  bool damage(Machine victim);
  bool retire(Machine victim, Fault fault);
  bool join(Machine machine);
  // Asks some running node's controller. The answer may never come.
  bool order(const std::function<void(controller::Controller&)>& command);
  std::optional<Machine> any_running();
  bool can_do_without(Machine machine);

  void mend_disk(Machine machine);
  void mend_network();
  void restart(Machine machine);

  Cluster& cluster_;
  Random random_;
  FaultCounts counts_{};
  Instant stalls_end_at_;
  std::set<Machine> full_;
  std::optional<Machine> bad_disk_;  // Damage on two machines could hit every copy of a message.
  // It stays down, and is wiped once the cluster can do without it.
  std::optional<std::pair<Machine, Fault>> retired_;
  Instant missed_at_ = never;
  Instant operator_busy_until_;
};

}  // namespace warren::sim
