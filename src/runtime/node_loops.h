#pragma once

#include <atomic>
#include <latch>
#include <map>
#include <thread>

#include "runtime/event_loop.h"
#include "runtime/links.h"
#include "runtime/loops.h"
#include "runtime/peer_server.h"
#include "runtime/worker_thread.h"

namespace warren::runtime {

// An event loop with all that an actor needs around it.
class NodeLoop final : public Loop {
 public:
  NodeLoop(io::Address self, const Mailboxes& mailboxes, const TlsContext& tls,
           io::FileSystem& files);

  const io::Environment& environment() const override { return environment_; }
  void post(std::function<void()> function) override { events_.post(std::move(function)); }
  void host(std::unique_ptr<io::Actor> actor) override { events_.host(std::move(actor)); }

  EventLoop& events() { return events_; }
  Links& links() { return links_; }
  std::atomic<std::size_t>& client_count() { return client_count_; }

  // Once stopped, the loop destroys nothing until every loop has arrived at `all_quiet`.
  void start(std::latch& all_quiet);
  bool running() const { return thread_.joinable(); }
  void join() { thread_.join(); }

 private:
  const std::string name_;
  std::atomic<std::size_t> client_count_ = 0;
  EventLoop events_;
  Links links_;
  WorkerThread log_worker_;
  WorkerThread bulk_worker_;
  const io::Environment environment_;
  std::thread thread_;
};

class NodeLoops final : public Loops, private LinkTaker {
 public:
  NodeLoops(LoopsOptions options, PeerServer& peer_server)
      : options_(options), peer_server_(peer_server) {}
  ~NodeLoops() override { stop(); }
  // Throws if the system has no threads or descriptors left.
  void launch(io::FileSystem& files);

  std::uint16_t shard_count() const override { return options_.shard_count; }
  NodeLoop& loop(ShardIndex shard) override { return *loops_.at(shard); }
  void stop() override;

 private:
  NodeId node() const override { return options_.self; }
  void take_link(io::Address from, WireConnection connection) override;

  const LoopsOptions options_;
  PeerServer& peer_server_;
  std::latch all_quiet_{options_.shard_count + 1};
  Mailboxes mailboxes_;
  std::map<ShardIndex, std::unique_ptr<NodeLoop>> loops_;
  bool stopped_ = false;
};

}  // namespace warren::runtime
