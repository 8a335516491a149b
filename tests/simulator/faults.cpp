#include "simulator/faults.h"

#include <gtest/gtest.h>

#include "base/log.h"
#include "controller/timing.h"

namespace warren::sim {

using controller::Controller;
using controller::NodeType;

void Faults::strike(Fault fault, Machine victim) {
  log::debug("fault: {} on {}", fault_names.at(raw(fault)), Cluster::name(victim));
  if (world().is_running(victim) ? strike_running(fault, victim) : strike_stopped(fault, victim))
    ++counts_.at(raw(fault));
}

bool Faults::strike_running(Fault fault, Machine victim) {
  const Machine other =
      (victim + 1 + random_.below(std::max<std::size_t>(cluster_.size(), 2) - 1)) % cluster_.size();
  const NodeId node = cluster_.replica(victim).node;
  switch (fault) {
    case Fault::kill:
      world().kill(victim);
      break;
    case Fault::power_cut:
      world().cut_power(victim);
      break;
    case Fault::blackout:
      for (Machine machine = 0; machine < cluster_.size(); ++machine) {
        if (!world().is_running(machine)) continue;
        world().cut_power(machine);
        world().after(random_.between(1ms, 50ms), [this, machine] { restart(machine); });
      }
      break;
    case Fault::clean_stop:
      cluster_.begin_stop(victim);
      break;
    case Fault::pause:
      world().pause(victim);
      break;
    case Fault::pause_one_loop:
      world().pause(victim, random_.one_in(3) ? control_shard : ShardIndex{});
      break;
    case Fault::isolation:
      world().isolate(victim);
      break;
    case Fault::cut_link:
      world().partition(victim, other);
      break;
    case Fault::one_way_link:
      world().block(victim, other);
      break;
    case Fault::reset_links:
      world().break_links(victim, other);
      break;
    case Fault::slow_disk:
      world().set_disk_latency(victim, {1ms, random_.one_in(2) ? 100ms : 2s});
      break;
    case Fault::hung_disk:
      world().set_disk_hung(victim, true);
      break;
    case Fault::full_disk:
      full_.insert(victim);
      world().disk(victim).set_capacity(world().disk(victim).bytes_used() + random_.below(8192));
      world().disk(victim).fail_writes(random_.one_in(4));  // As on a copy-on-write file system.
      break;
    case Fault::damaged_disk:
      return damage(victim);
    case Fault::lost_disk:
    case Fault::leave:
      return retire(victim, fault);
    case Fault::join:
      return join(cluster_.size() - 1);
    case Fault::retype:
      cluster_.begin_stop(victim);
      world().after(500ms, [this, victim] {
        if (!world().is_running(victim)) strike(Fault::retype, victim);
      });
      return false;
    case Fault::drain:
      return order([node, is_drained = !random_.one_in(3)](Controller& controller) {
        controller.set_drained(node, is_drained, [](const Status& /*unused*/) {});
      });
    case Fault::clock_leap:
      world().step_clock(victim, random_.between(1s, random_.one_in(3) ? 1h : 5s));
      break;
    case Fault::clock_standstill:
      cluster_.distrust_clocks();
      world().step_clock(victim, -random_.between(1s, 10s));
      break;
    case Fault::wall_clock_jump:
      world().step_wall_clock(victim, random_.between(-1h, 1h));
      break;
  }
  return true;
}

bool Faults::strike_stopped(Fault fault, Machine victim) {
  if (cluster_.is_blank(victim)) return fault == Fault::join && join(victim);
  if (fault == Fault::damaged_disk) return damage(victim);
  const controller::Member* member = cluster_.member(victim);
  if (fault != Fault::retype || member == nullptr) return false;
  const NodeType type = member->type == NodeType::disc ? NodeType::ram : NodeType::disc;
  return order([node = member->id, type](Controller& controller) {
    controller.change_type(node, type, [](const Status& /*unused*/) {});
  });
}

// A node with damaged controller files refuses to start, which is as good as a lost disk.
bool Faults::damage(Machine victim) {
  if (bad_disk_.value_or(victim) != victim) return false;
  bad_disk_ = victim;
  cluster_.on_damaged(victim);
  fakes::FakeDisk& disk = world().disk(victim);
  std::vector<std::string> paths = disk.paths();
  std::erase_if(paths, [](const std::string& path) { return !path.starts_with("store/"); });
  for (std::uint64_t left = 1 + random_.below(8); left > 0 && !paths.empty(); --left) {
    const std::string& path = paths[random_.below(paths.size())];
    const std::uint64_t size = *(*disk.open(path, io::FileMode::existing))->size();
    const std::uint64_t position = random_.below(std::max<std::uint64_t>(size, 1));
    if (disk.flip_byte(path, position)) log::debug("damaged byte {} of {}", position, path);
  }
  return true;
}

bool Faults::retire(Machine victim, Fault fault) {
  if (retired_) return false;
  retired_.emplace(victim, fault);
  // Until the leader has missed it, it may still hand this node another's share of the majority.
  missed_at_ = never;
  world().after(100ms, [this, victim] {
    if (!world().is_running(victim)) missed_at_ = world().now() + controller::silence_max + 500ms;
  });
  if (fault == Fault::leave) {
    cluster_.begin_stop(victim);
  } else {
    world().cut_power(victim);
  }
  return false;  // It counts once the disk is wiped.
}

std::optional<Machine> Faults::any_running() {
  for (int attempt = 0; attempt < 20; ++attempt) {
    const Machine machine = random_.below(cluster_.size());
    if (world().is_running(machine)) return machine;
  }
  return std::nullopt;
}

bool Faults::order(const std::function<void(Controller&)>& command) {
  const std::optional<Machine> through = any_running();
  if (through) {
    world().post(*through, control_shard,
                 [this, command, through] { command(cluster_.controller(*through)); });
  }
  return through.has_value();
}

bool Faults::join(Machine machine) {
  const std::optional<Machine> through = any_running();
  if (!through || !cluster_.is_blank(machine) || world().now() < operator_busy_until_) return false;
  operator_busy_until_ = world().now() + controller::change_timeout + 1s;
  mend_disk(machine);
  static constexpr std::array types{NodeType::disc, NodeType::disc, NodeType::ram,
                                    NodeType::witness};
  cluster_.begin_join(machine, *through, types.at(random_.below(types.size())));
  return true;
}

// Otherwise only a forced boot would help, and nothing is promised after that.
bool Faults::can_do_without(Machine machine) {
  const NodeId node = cluster_.replica(machine).node;
  const replication::ClusterView& view = cluster_.view();
  if (world().is_running(machine) || world().now() < missed_at_ ||
      !view.has_ended(cluster_.replica(machine)) || view.definition_holders() == std::vector{node})
    return false;
  for (Machine other = 0; other < cluster_.size(); ++other) {
    if (cluster_.is_blank(other) && cluster_.member(other) != nullptr) return false;
  }
  for (Machine other = 0; other < cluster_.size(); ++other) {
    if (!cluster_.serves(other) || !cluster_.are_clocks_steady()) continue;
    const controller::ClusterStatus status = cluster_.controller(other).status();
    if (status.leader != cluster_.replica(other).node || !status.has_majority) continue;
    return status.voters.size() >= 3 ||
           std::count(status.voters.begin(), status.voters.end(), node) == 0;
  }
  return false;
}

bool Faults::tend_members() {
  bool has_work = false;
  for (Machine machine = 0; machine < cluster_.size(); ++machine) {
    const controller::Member* member = cluster_.member(machine);
    if (!cluster_.is_blank(machine) || member == nullptr) continue;
    has_work = true;
    if (world().now() < operator_busy_until_ || (random_.one_in(2) && join(machine))) continue;
    order([node = member->id](Controller& controller) {
      controller.forget(node, [](const Status& /*unused*/) {});
    });
  }
  return has_work;
}

void Faults::revive_drained() {
  for (const controller::Member& member : cluster_.view().members()) {
    if (!member.is_drained) continue;
    order([node = member.id](Controller& controller) {
      controller.set_drained(node, false, [](const Status& /*unused*/) {});
    });
  }
}

void Faults::mend_disk(Machine machine) {
  full_.erase(machine);
  world().disk(machine).set_capacity(UINT64_MAX);
  world().disk(machine).fail_writes(false);
  world().set_disk_hung(machine, false);
  world().set_disk_latency(machine, fakes::WorldOptions{}.disk_job);
}

void Faults::mend_network() {
  const auto healing = static_cast<fakes::Healing>(random_.below(3));
  world().heal_all(healing);
  if (healing == fakes::Healing::stall) stalls_end_at_ = world().now() + fakes::stall_max + 1s;
}

void Faults::restart(Machine machine) {
  if (world().is_running(machine) || cluster_.is_blank(machine) ||
      (retired_ && retired_->first == machine))
    return;
  const Status started = cluster_.try_start(
      machine, random_.one_in(6) ? 1 + random_.below(3) : cluster_.shard_count(machine));
  EXPECT_TRUE(started || full_.contains(machine))
      << Cluster::name(machine) << " cannot start: " << started.error().message;
}

void Faults::mend_some() {
  if (retired_ && !cluster_.is_blank(retired_->first) && can_do_without(retired_->first)) {
    cluster_.wipe(retired_->first);
    ++counts_.at(raw(retired_->second));
    retired_.reset();
  } else if (random_.one_in(6)) {
    retired_.reset();
  }
  if (random_.one_in(2)) tend_members();
  if (random_.one_in(3)) mend_network();
  for (Machine machine = 0; machine < cluster_.size(); ++machine) {
    if (random_.one_in(3)) mend_disk(machine);
    if (random_.one_in(2)) continue;
    world().resume(machine);
    restart(machine);
  }
}

void Faults::mend_all() {
  retired_.reset();
  mend_network();
  for (Machine machine = 0; machine < cluster_.size(); ++machine) {
    mend_disk(machine);
    world().step_clock(machine, 0s);
    world().resume(machine);
  }
  cluster_.start_stopped();
}

}  // namespace warren::sim
