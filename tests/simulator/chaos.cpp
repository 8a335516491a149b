#include "simulator/chaos.h"

#include <gtest/gtest.h>

#include "base/log.h"

namespace warren::sim {
namespace {

constexpr std::size_t machines_max = 5;
constexpr int rounds = 14;

template <class T, std::size_t size>
T any_of(const std::array<T, size>& choices, Random& random) {
  return choices.at(random.below(size));
}

ClusterOptions random_options(std::uint64_t seed, bool is_gentle, Random& random) {
  using controller::NodeType;
  const std::size_t nodes = is_gentle ? any_of<std::size_t, 5>({3, 3, 3, 4, 5}, random)
                                      : any_of<std::size_t, 8>({1, 2, 2, 3, 3, 3, 4, 5}, random);
  std::vector<NodeType> types(nodes - 1, NodeType::disc);
  if (random.one_in(2)) {
    for (NodeType& type : types) {
      if (!random.one_in(3)) type = NodeType::ram;
    }
  }
  if (nodes >= 3 && random.one_in(5)) types.back() = NodeType::witness;
  return {.seed = seed,
          .nodes = nodes,
          .spares = is_gentle || nodes == machines_max ? 0 : random.below(2),
          .types = types,
          .shard_count = any_of<std::uint16_t, 5>({1, 1, 2, 2, 4}, random),
          .store = {.memory_bytes_max = random.one_in(2) ? 8U << 10 : 1U << 20,
                    .segment_bytes = random.one_in(2) ? 32U << 10 : 128U << 10},
          .queue_memory_bytes = random.one_in(2) ? 4U << 10 : 1U << 20,
          .network = {50us, random.one_in(4) ? 5ms : 500us}};
}

}  // namespace

Chaos::Chaos(std::uint64_t seed)
    : random_(seed),
      is_gentle_(random_.one_in(5)),
      cluster_(random_options(seed, is_gentle_, random_)),
      workload_(cluster_, clients_, random_.next(), is_gentle_),
      faults_(cluster_, random_.next()) {}

bool Chaos::may_go_on() const {
  return !testing::Test::HasFailure() && !was_cut_short();
}

std::uint64_t Chaos::run() {
  fakes::World& world = cluster_.world();
  if (is_gentle_) {
    strike_one_at_a_time();
  } else {
    strike_at_will();
  }
  // A link that nothing has used since it stalled is still to time out.
  if (may_go_on() && world.now() < faults_.stalls_end_at()) {
    world.run_for(faults_.stalls_end_at() - world.now());
  }
  if (may_go_on()) workload_.drain();
  return world.trace_hash();
}

Machine Chaos::any_victim() {
  const Machine any = random_.below(cluster_.size());
  return random_.one_in(2) ? any : workload_.any_primary().value_or(any);
}

void Chaos::strike_one_at_a_time() {
  static constexpr std::array single_faults{Fault::kill,  Fault::power_cut,   Fault::clean_stop,
                                            Fault::pause, Fault::isolation,   Fault::hung_disk,
                                            Fault::drain, Fault::reset_links, Fault::clock_leap};
  workload_.ledger().expect_only_pauses();
  for (int round = 0; round < 3 && may_go_on(); ++round) {
    workload_.work_for(random_.between(10ms, 80ms));
    faults_.strike(any_of(single_faults, random_), any_victim());
    workload_.work_for(random_.between(1ms, random_.one_in(2) ? 15s : 100ms));
    heal();
  }
}

// A seed draws a few kinds of fault, so that each meets the others and itself often.
void Chaos::strike_at_will() {
  std::vector<Fault> kinds{random_.one_in(2) ? Fault::kill : Fault::power_cut};
  for (std::uint64_t left = 2 + random_.below(8); left > 0; --left) {
    kinds.push_back(static_cast<Fault>(random_.below(fault_names.size())));
  }
  for (int round = 0; round < rounds && may_go_on(); ++round) {
    const Duration long_rest = random_.one_in(6) ? 15s : 5s;
    workload_.work_for(random_.between(1ms, random_.one_in(3) ? long_rest : 60ms));
    faults_.mend_some();
    faults_.strike(kinds[random_.below(kinds.size())], any_victim());
  }
  if (may_go_on()) heal();
}

// Promise 7.
void Chaos::heal() {
  log::debug("healing");
  faults_.mend_all();
  // A node may still be marked down for a silence that has just ended.
  for (int calm = 0, waited = 0; calm < 8 && may_go_on(); ++waited) {
    cluster_.world().run_for(250ms);
    const std::string ailment = find_ailment();
    ASSERT_TRUE(waited < 300 || ailment.empty()) << "the cluster has not healed: " << ailment;
    calm = ailment.empty() ? calm + 1 : 0;
  }
}

std::string Chaos::find_ailment() {
  cluster_.start_stopped();
  faults_.revive_drained();
  if (faults_.tend_members()) return "a member without a disk cannot be forgotten or replaced";
  for (Machine machine = 0; machine < cluster_.size(); ++machine) {
    if (cluster_.is_blank(machine)) continue;
    if (!cluster_.view().is_running(cluster_.replica(machine)))
      return Cluster::name(machine) + " is not up";
    if (!cluster_.serves(machine) && !cluster_.is_witness(machine))
      return Cluster::name(machine) + " does not serve";
  }
  return workload_.find_ailment();
}

}  // namespace warren::sim
