#include "fuzz/nodes.h"

#include <algorithm>

namespace warren::fuzz {
namespace {

std::vector<definitions::Request> first_definitions() {
  using namespace definitions;
  return {AddVhost{"/"}, AddUser{{"guest", hash_password("guest", 1)}},
          SetPermissions{{"guest", "/", "^[^!]*$", "^[^!]*$", "^[^!]*$"}},
          SetTopicPermissions{{"guest", "/", "amq.topic", "^[^!]*$", "^[^!]*$"}},
          SetPolicy{{.vhost = "/", .name = "mirror", .definition = {{"ha-mode", "all"}}}}};
}

}  // namespace

class Nodes::Tap final : io::Network {
 public:
  Tap(const io::Environment& real, std::vector<io::Parcel>& traffic)
      : environment{real.clock, *this, real.files, real.log_worker, real.bulk_worker, real.seed},
        network_(real.network),
        traffic_(traffic) {}

  const io::Environment environment;

 private:
  void send(io::Parcel parcel) override {
    if (parcel.from.node != parcel.to.node) traffic_.push_back(parcel);
    network_.send(std::move(parcel));
  }
  void set_peers(const std::vector<io::Peer>& peers) override { network_.set_peers(peers); }
  void reconnect(NodeId node) override { network_.reconnect(node); }

  io::Network& network_;
  std::vector<io::Parcel>& traffic_;
};

Nodes::Nodes(const NodesOptions& options)
    : options_(options), controllers_(options.count), shards_(options.count) {
  constexpr fakes::Latency brief{5us, 20us};
  world_ = std::make_unique<fakes::World>(fakes::WorldOptions{.seed = options.seed,
                                                              .machines = options.count,
                                                              .between_loops = brief,
                                                              .between_machines = brief,
                                                              .disk_job = brief});
}

Nodes::~Nodes() = default;

void Nodes::form() {
  for (Machine machine = 0; machine < count(); ++machine) {
    if (machine > 0) invite(machine);
    WARREN_CHECK(start(machine));
  }
  WARREN_CHECK(await_service(30s));
}

void Nodes::invite(Machine machine) {
  bool is_invited = false;
  world_->call(0, control_shard, [&] {
    controller(0).admit(node_name(machine), fakes::World::host(machine), 1,
                        controller::NodeType::disc, NodeId{machine}, [&](const auto& invitation) {
                          is_invited = static_cast<bool>(controller::Controller::accept_invitation(
                              world_->disk(machine), *invitation));
                        });
  });
  WARREN_CHECK(world_->run_until([&] { return is_invited; }));
}

Status Nodes::start(Machine machine) {
  fakes::FakeDisk& disk = world_->disk(machine);
  const auto id = controller::Controller::identify(disk, node_name(machine), options_.seed);
  WARREN_TRY(id);
  world_->start(machine, *id, 1);
  auto control = controller::Controller::open(tapped(machine, control_shard),
                                              {.name = node_name(machine),
                                               .host = fakes::World::host(machine),
                                               .port = 1,
                                               .on_disk_failed = [](const Error& /*error*/) {}});
  WARREN_TRY(control);
  controllers_[machine] = control->get();
  world_->install(machine, control_shard, std::move(*control));

  WARREN_TRY(storage::Store::prepare(disk, 1, small_store));
  auto opened = shard::Shard::open(tapped(machine, {}),
                                   {.self = controller(machine).self(),
                                    .store = small_store,
                                    .sessions = {.channels_max = 8,
                                                 .message_bytes_max = 32 << 10,
                                                 .transaction_bytes_max = 64 << 10,
                                                 .handshake_timeout = 1s,
                                                 .consumer_timeout = 2s,
                                                 .proxy_protocol = options_.proxy_protocol},
                                    .first_definitions = first_definitions()},
                                   *this);
  WARREN_TRY(opened);
  shards_[machine] = opened->get();
  world_->install(machine, {}, std::move(*opened));
  return {};
}

bool Nodes::await_service(Duration limit) {
  const auto serves = [](const shard::Shard* one) { return one->serving(); };
  return world_->run_until([&] { return std::all_of(shards_.begin(), shards_.end(), serves); },
                           limit);
}

const io::Environment& Nodes::tapped(Machine machine, ShardIndex loop) {
  return taps_.emplace_back(world_->environment(machine, loop), traffic_).environment;
}

}  // namespace warren::fuzz
