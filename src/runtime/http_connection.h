#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>

#include "runtime/event_loop.h"
#include "runtime/http_codec.h"
#include "runtime/http_server.h"

namespace warren::runtime {

// What the connections to one port share.
struct HttpSite {
  explicit HttpSite(HttpPort opened) : port(std::move(opened)) {}

  const HttpPort port;
  std::atomic<bool> is_open = true;
  std::atomic<std::size_t> connections = 0;
  std::uint64_t previewed_body_bytes = 0;
};

// One client's requests, one at a time: the next is read once the last answer has gone out.
class HttpConnection final : public io::StreamHandler, Watcher {
 public:
  HttpConnection(EventLoop& loop, io::Stream& stream, std::shared_ptr<HttpSite> site);
  ~HttpConnection() override;

  std::size_t on_input(std::string_view bytes) override;
  void on_output_sent() override;
  // Answers, and closes the connection.
  void refuse(const io::HttpResponse& response);

 private:
  enum class Stage : std::uint8_t { idle, head, previewing, body, answering, sending, closed };

  void on_ready(Readiness /*readiness*/) override {}
  void on_timer() override;

  void on_head();
  void ask(io::HttpRequest request, Stage stage);
  void on_answer(const io::HttpResponse& response);
  void admit_large_body();
  void await_body();
  void send(const io::HttpResponse& response, bool keeps_alive);
  void write(std::string_view bytes);
  void forget_request();
  const HttpLimits& limits() const { return site_->port.limits; }

  EventLoop& loop_;
  io::Stream& stream_;
  const std::shared_ptr<HttpSite> site_;
  Stage stage_ = Stage::idle;
  std::optional<HttpReader> reader_;
  bool wants_only_head_ = false;
  bool keeps_alive_ = false;
  std::uint64_t previewed_body_bytes_ = 0;
  std::shared_ptr<HttpConnection*> awaited_;  // An answer counts only while its pointer lives.
};

}  // namespace warren::runtime
