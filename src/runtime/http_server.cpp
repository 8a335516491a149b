#include "runtime/http_server.h"

#include <fcntl.h>
#include <fmt/core.h>

#include <cerrno>
#include <system_error>

#include "runtime/acceptor.h"
#include "runtime/client_stream.h"
#include "runtime/http_connection.h"
#include "runtime/named_thread.h"
#include "runtime/sockets.h"

namespace warren::runtime {
namespace {

class DelayedTask final : public LoopSocket {
 public:
  DelayedTask(EventLoop& loop, Duration delay, std::function<void()> task)
      : LoopSocket(loop), task_(std::move(task)) {
    start_timer(delay);
  }

 private:
  void on_ready(Readiness /*readiness*/) override {}
  void on_timer() override {
    retire();
    task_();
  }

  std::function<void()> task_;
};

void take_http_client(EventLoop& loop, const std::shared_ptr<HttpSite>& site, Descriptor socket) {
  // So many more are told why they are refused. The rest are just closed.
  constexpr std::size_t refusals_max = 32;
  if (!site->is_open || site->connections >= HttpLimits::connections_max + refusals_max) return;
  const bool is_refused = ++site->connections > HttpLimits::connections_max;
  loop.add<ClientStream>(site->connections)
      .start(std::move(socket), site->port.tls, [&loop, site, is_refused](io::Stream& stream) {
        auto connection = std::make_unique<HttpConnection>(loop, stream, site);
        if (is_refused) {
          connection->refuse(http_refusal(
              503, fmt::format("this port has {} connections", HttpLimits::connections_max)));
        }
        return connection;
      });
}

}  // namespace

HttpListener::~HttpListener() {
  site_->is_open = false;
  ::shutdown(socket_.get(), SHUT_RDWR);
}

Result<std::unique_ptr<HttpServer>> HttpServer::start() {
  try {
    return std::make_unique<HttpServer>(std::make_unique<EventLoop>());
  } catch (const std::runtime_error& error) {
    return Error{fmt::format("cannot start the HTTP server: {}", error.what())};
  }
}

HttpServer::HttpServer(std::unique_ptr<EventLoop> loop)
    : loop_(std::move(loop)), thread_(start_thread("http", [this] {
        loop_->run();
        loop_->tear_down();
      })) {}

HttpServer::~HttpServer() {
  stop();
}

Result<std::unique_ptr<HttpListener>> HttpServer::listen(HttpPort port) {
  auto socket = listen_on(port.address);
  WARREN_TRY(socket);
  Descriptor kept(::fcntl(socket->get(), F_DUPFD_CLOEXEC, 0));
  if (!kept) return listen_error(port.address, errno_text(errno));
  const auto site = std::make_shared<HttpSite>(std::move(port));
  post([this, site, watched = std::make_shared<Descriptor>(std::move(*socket))] {
    std::erase_if(sites_, [](const auto& old) { return !old->is_open && old->connections == 0; });
    sites_.push_back(site);
    loop_->add<Acceptor>(std::move(*watched), [this, site](Descriptor accepted) {
      take_http_client(*loop_, site, std::move(accepted));
    });
  });
  return std::make_unique<HttpListener>(std::move(kept), site);
}

void HttpServer::post(std::function<void()> task) {
  loop_->post(std::move(task));
}

void HttpServer::post_after(Duration delay, std::function<void()> task) {
  post([this, delay, delayed = std::move(task)] { loop_->add<DelayedTask>(delay, delayed); });
}

void HttpServer::stop() {
  if (!thread_.joinable()) return;
  loop_->request_stop();
  thread_.join();
}

}  // namespace warren::runtime
