#include "runtime/node_loops.h"

#include <fmt/core.h>

#include "runtime/entropy.h"
#include "runtime/named_thread.h"

namespace warren::runtime {

NodeLoop::NodeLoop(io::Address self, const Mailboxes& mailboxes, const TlsContext& tls,
                   io::FileSystem& files)
    : name_(self.shard == control_shard ? "control" : fmt::format("shard-{}", raw(self.shard))),
      links_(events_, self, mailboxes, tls),
      log_worker_(name_ + "-log", *events_.mailbox()),
      bulk_worker_(name_ + "-bulk", *events_.mailbox()),
      environment_{events_.clock(), links_,       files,
                   log_worker_,     bulk_worker_, secure_random_number()} {}

void NodeLoop::start(std::latch& all_quiet) {
  thread_ = start_thread(name_, [this, &all_quiet] {
    events_.run();
    log_worker_.stop();
    bulk_worker_.stop();
    all_quiet.arrive_and_wait();
    links_.close();
    events_.tear_down();
  });
}

void NodeLoops::launch(io::FileSystem& files) {
  for (std::uint16_t i = 0; i <= shard_count(); ++i) {
    const ShardIndex shard = i < shard_count() ? ShardIndex{i} : control_shard;
    auto made = std::make_unique<NodeLoop>(io::Address{node(), shard}, mailboxes_,
                                           peer_server_.tls(), files);
    mailboxes_[shard] = made->events().mailbox();
    loops_[shard] = std::move(made);
  }
  for (const auto& entry : loops_) entry.second->start(all_quiet_);
  peer_server_.give_links_to(*this);
}

void NodeLoops::stop() {
  if (std::exchange(stopped_, true)) return;
  peer_server_.stop_giving_links_to(*this);
  std::vector<NodeLoop*> running;
  for (const auto& entry : loops_) {
    if (entry.second->running()) running.push_back(entry.second.get());
  }
  all_quiet_.count_down(shard_count() + 1 - std::ssize(running));  // `launch` may have failed.
  for (NodeLoop* each : running) each->events().request_stop();
  for (NodeLoop* each : running) each->join();
}

void NodeLoops::take_link(io::Address from, WireConnection connection) {
  NodeLoop& target =
      loop(from.shard == control_shard ? control_shard
                                       : static_cast<ShardIndex>(raw(from.shard) % shard_count()));
  target.post([&target, from, taken = std::make_shared<WireConnection>(std::move(connection))] {
    target.links().accept(from, std::move(*taken));
  });
  for (const auto& entry : loops_) {
    entry.second->post([&each = *entry.second, from] { each.links().hurry(from.node); });
  }
}

Result<std::unique_ptr<Loops>> Loops::start(LoopsOptions options, io::FileSystem& files,
                                            PeerPort& peer_port) {
  if (options.shard_count == 0 || options.shard_count == raw(control_shard)) {
    return Error{fmt::format("a node cannot have {} shards", options.shard_count)};
  }
  try {
    auto loops = std::make_unique<NodeLoops>(options, dynamic_cast<PeerServer&>(peer_port));
    loops->launch(files);
    return loops;
  } catch (const std::runtime_error& failure) {
    return Error{fmt::format("cannot start {} shards: {}", options.shard_count, failure.what())};
  }
}

}  // namespace warren::runtime
