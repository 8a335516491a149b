#pragma once

#include <functional>
#include <memory>
#include <thread>
#include <vector>

#include "base/result.h"
#include "io/http.h"
#include "runtime/descriptor.h"
#include "runtime/http_limits.h"
#include "runtime/listen_address.h"

namespace warren::runtime {

class EventLoop;
class TlsService;
struct HttpSite;

struct HttpPort {
  ListenAddress address;
  std::shared_ptr<TlsService> tls;  // Null for plain HTTP.
  HttpLimits limits;
  io::HttpHandler handler;  // Runs on the server's thread.
};

// An open port. Destroying it frees the port at once, and its connections take no further request.
class HttpListener {
 public:
  HttpListener(Descriptor socket, std::shared_ptr<HttpSite> site)
      : socket_(std::move(socket)), site_(std::move(site)) {}
  ~HttpListener();

 private:
  Descriptor socket_;
  std::shared_ptr<HttpSite> site_;
};

// Serves HTTP on a thread of its own, so that no slow client, handshake or large body holds up a
// shard. Any thread may call it, also after `stop`, which drops all tasks.
class HttpServer {
 public:
  static Result<std::unique_ptr<HttpServer>> start();
  explicit HttpServer(std::unique_ptr<EventLoop> loop);
  ~HttpServer();

  Result<std::unique_ptr<HttpListener>> listen(HttpPort port);
  void post(std::function<void()> task);
  void post_after(Duration delay, std::function<void()> task);
  // Closes every connection. Blocks, and is for the thread that owns the server.
  void stop();

 private:
  // Streams count themselves in these, so they last until the loop has no streams.
  std::vector<std::shared_ptr<HttpSite>> sites_;
  std::unique_ptr<EventLoop> loop_;
  std::thread thread_;
};

}  // namespace warren::runtime
