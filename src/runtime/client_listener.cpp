#include "runtime/client_listener.h"

#include <fcntl.h>

#include <cerrno>
#include <mutex>

#include "runtime/acceptor.h"
#include "runtime/client_stream.h"
#include "runtime/node_loops.h"
#include "runtime/sockets.h"

namespace warren::runtime {
namespace {

// Gives each connection to the shard that has fewest; ties go round. Runs on the control loop.
class Dispatcher : public std::enable_shared_from_this<Dispatcher> {
 public:
  Dispatcher(NodeLoops& loops, HandlerFactory make_handler)
      : loops_(loops), make_handler_(std::move(make_handler)) {}

  void dispatch(Descriptor socket, const std::shared_ptr<TlsService>& tls) {
    const ShardIndex shard = choose_shard();
    NodeLoop& target = loops_.loop(shard);
    ++target.client_count();
    target.post([self = shared_from_this(), &target, shard, tls,
                 accepted = std::make_shared<Descriptor>(std::move(socket))] {
      auto& stream = target.events().add<ClientStream>(target.client_count());
      stream.start(std::move(*accepted), tls, [self, shard](io::Stream& started) {
        return self->make_handler_(shard, started);
      });
    });
  }

 private:
  ShardIndex choose_shard() {
    const auto after = [this](ShardIndex shard) {
      return static_cast<ShardIndex>((raw(shard) + 1) % loops_.shard_count());
    };
    ShardIndex best = next_;
    for (ShardIndex shard = after(next_); shard != next_; shard = after(shard)) {
      if (loops_.loop(shard).client_count() < loops_.loop(best).client_count()) best = shard;
    }
    next_ = after(best);
    return best;
  }

  NodeLoops& loops_;
  const HandlerFactory make_handler_;
  ShardIndex next_{};
};

// Keeps a second descriptor for each listening socket. Shutting that down frees the port at once,
// from any thread, and the acceptor then retires by itself.
class ReopeningListener final : public ClientListener {
 public:
  ReopeningListener(NodeLoops& loops, const std::vector<ListenAddress>& addresses,
                    HandlerFactory make_handler, const TlsPorts& tls)
      : accepting_loop_(loops.loop(control_shard).events()),
        dispatcher_(std::make_shared<Dispatcher>(loops, std::move(make_handler))) {
    for (const ListenAddress& address : addresses) ports_.push_back({address, nullptr});
    for (const ListenAddress& address : tls.addresses) ports_.push_back({address, tls.service});
  }
  ~ReopeningListener() override { close(); }

  Status open() override {
    const std::lock_guard lock(mutex_);
    if (!listening_.empty()) return {};
    std::vector<Descriptor> kept;
    auto watched = std::make_shared<std::vector<Descriptor>>();
    for (const Port& port : ports_) {
      auto socket = listen_on(port.address);
      WARREN_TRY(socket);
      if (!kept.emplace_back(::fcntl(socket->get(), F_DUPFD_CLOEXEC, 0))) {
        return listen_error(port.address, errno_text(errno));
      }
      watched->push_back(std::move(*socket));
    }
    listening_ = std::move(kept);
    accepting_loop_.post(
        [&loop = accepting_loop_, dispatcher = dispatcher_, watched, ports = ports_] {
          for (std::size_t at = 0; at < ports.size(); ++at) {
            loop.add<Acceptor>(
                std::move((*watched)[at]),
                [dispatcher, tls = ports[at].tls](Descriptor accepted) {
                  dispatcher->dispatch(std::move(accepted), tls);
                },
                CallerRank::clients);
          }
        });
    return {};
  }

  void close() override {
    const std::lock_guard lock(mutex_);
    for (const Descriptor& socket : listening_) ::shutdown(socket.get(), SHUT_RDWR);
    listening_.clear();
  }

  std::vector<std::uint16_t> ports() const override {
    const std::lock_guard lock(mutex_);
    std::vector<std::uint16_t> bound;
    bound.reserve(listening_.size());
    for (const Descriptor& socket : listening_) {
      bound.push_back(endpoints_of(socket.get()).local_port);
    }
    return bound;
  }

 private:
  struct Port {
    ListenAddress address;
    std::shared_ptr<TlsService> tls;  // Null for a plain port.
  };

  EventLoop& accepting_loop_;
  std::vector<Port> ports_;
  const std::shared_ptr<Dispatcher> dispatcher_;
  mutable std::mutex mutex_;
  std::vector<Descriptor> listening_;
};

}  // namespace

std::unique_ptr<ClientListener> ClientListener::create(Loops& loops,
                                                       const std::vector<ListenAddress>& addresses,
                                                       HandlerFactory make_handler,
                                                       const TlsPorts& tls) {
  return std::make_unique<ReopeningListener>(dynamic_cast<NodeLoops&>(loops), addresses,
                                             std::move(make_handler), tls);
}

}  // namespace warren::runtime
