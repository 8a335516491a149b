#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "io/actor.h"
#include "io/stream.h"
#include "queue/gateway.h"
#include "registry/registry.h"
#include "replication/cluster_view.h"
#include "replication/instruction.h"
#include "session/options.h"
#include "storage/store.h"

namespace warren::oversight {
class Bulletins;
class Inquiries;
}  // namespace warren::oversight

namespace warren::shard {

struct ShardOptions {
  controller::Replica self;
  ShardIndex index{};
  std::uint16_t shard_count = 1;
  storage::StoreOptions store;
  std::uint64_t queue_memory_bytes = 512 << 20;
  session::Options sessions;
  // What a new cluster starts with: its first virtual host and user.
  std::vector<definitions::Request> first_definitions;
  // For queues that name none. The node that leads the definitions decides.
  definitions::Locator default_locator = definitions::Locator::client_local;
};

// Called on the shard's loop.
class ShardListener {
 public:
  virtual ~ShardListener() = default;
  // The AMQP port is to be open while every shard admits clients. A shard that loses its lease
  // pauses its clients, and after a few seconds closes them and stops admitting. On a drained node
  // it stops admitting but keeps its clients, and on a witness it never starts.
  virtual void on_admitting(ShardIndex shard, bool admitting) = 0;
  // True while being drained is all that keeps it from admitting clients.
  virtual void on_drained(ShardIndex /*shard*/, bool /*drained*/) {}
  // Publishers are to be blocked while any shard's store lacks space.
  virtual void on_disk_full(ShardIndex /*shard*/, bool /*is_full*/) {}
  // The node must stop.
  virtual void on_disk_failed(const Error& error) = 0;
};

// Everything that one event loop runs: its share of the clients and of the queues' replicas, over
// its own store. Every method belongs to that loop.
class Shard : public io::Actor {
 public:
  // Recovers the shard's store, after storage::Store::prepare. Blocks.
  static Result<std::unique_ptr<Shard>> open(const io::Environment& environment,
                                             ShardOptions options, ShardListener& listener);

  // Speaks AMQP on a new client connection.
  virtual std::unique_ptr<io::StreamHandler> accept(io::Stream& stream) = 0;

  virtual bool serving() const = 0;
  virtual const replication::ClusterView& view() const = 0;
  virtual registry::Registry& registry() = 0;
  virtual queue::Gateway& gateway() = 0;
  virtual oversight::Bulletins& bulletins() = 0;
  virtual oversight::Inquiries& inquiries() = 0;
  // This node's copy of one of this shard's logs, if it has one.
  virtual const storage::Log* stored(LogId log) const = 0;

  // Passes an operator's wish to a queue's primary. It may be lost, and a failover forgets it, so
  // the caller watches the view and repeats it.
  virtual void instruct(QueueId queue, replication::Instruction instruction) = 0;

  // A clean stop is `close_clients` on every shard, then leaving the controller, then `sync`.
  // `done` runs once the clients' last publishes and acks are committed, or after two seconds.
  virtual void close_clients(std::function<void()> done) = 0;
  virtual void sync(std::function<void()> done) = 0;
};

}  // namespace warren::shard
