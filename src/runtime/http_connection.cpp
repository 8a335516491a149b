#include "runtime/http_connection.h"

#include <fmt/core.h>

#include <utility>

namespace warren::runtime {

HttpConnection::HttpConnection(EventLoop& loop, io::Stream& stream, std::shared_ptr<HttpSite> site)
    : Watcher(loop.reactor()), loop_(loop), stream_(stream), site_(std::move(site)) {
  start_timer(limits().request_timeout);
}

HttpConnection::~HttpConnection() {
  forget_request();
}

std::size_t HttpConnection::on_input(std::string_view bytes) {
  if (stage_ == Stage::idle) {
    reader_.emplace(limits().body_bytes_max);
    stage_ = Stage::head;
    start_timer(limits().request_timeout);
  }
  if (stage_ == Stage::body && previewed_body_bytes_ > 0) start_timer(limits().idle_timeout);
  std::size_t used = 0;
  while ((stage_ == Stage::head || stage_ == Stage::body) && used < bytes.size()) {
    const auto read = reader_->read(bytes.substr(used));
    if (!read) refuse(read.error());
    if (!read || *read == 0) break;
    used += *read;
    if (stage_ == Stage::head && reader_->has_head()) on_head();
    if (stage_ == Stage::body && reader_->is_done()) {
      ask(std::move(reader_->request()), Stage::answering);
    }
  }
  return used;
}

void HttpConnection::on_head() {
  wants_only_head_ = reader_->request().method == "HEAD";
  if (!site_->is_open) return refuse(http_refusal(503, "this port has been closed"));
  if (reader_->body_bytes().value_or(UINT64_MAX) <= HttpLimits::unpreviewed_body_bytes_max) {
    return await_body();
  }
  io::HttpRequest preview = reader_->request();
  preview.is_preview = true;
  ask(std::move(preview), Stage::previewing);
}

void HttpConnection::ask(io::HttpRequest request, Stage stage) {
  stage_ = stage;
  stream_.pause_input();
  start_timer(HttpLimits::answer_timeout);
  request.ends = stream_.endpoints();
  awaited_ = std::make_shared<HttpConnection*>(this);
  site_->port.handler(
      std::move(request),
      [mailbox = loop_.mailbox(), awaited = std::weak_ptr(awaited_)](io::HttpResponse response) {
        mailbox->put([awaited, answer = std::move(response)] {
          if (const auto connection = awaited.lock()) (*connection)->on_answer(answer);
        });
      });
}

void HttpConnection::on_answer(const io::HttpResponse& response) {
  awaited_.reset();
  if (stage_ == Stage::previewing) {
    return response.status == 100 ? admit_large_body() : refuse(response);
  }
  send(response, reader_->keeps_alive());
}

void HttpConnection::admit_large_body() {
  const std::uint64_t bytes = reader_->body_bytes().value_or(limits().body_bytes_max);
  if (site_->previewed_body_bytes + bytes > HttpLimits::full_bodies_max * limits().body_bytes_max) {
    return refuse(http_refusal(503, "too many large requests are under way; try again"));
  }
  previewed_body_bytes_ = bytes;
  site_->previewed_body_bytes += bytes;
  start_timer(limits().idle_timeout);
  stream_.resume_input();
  await_body();
}

void HttpConnection::await_body() {
  stage_ = Stage::body;
  if (reader_->is_done() || reader_->request().header("expect").empty()) return;
  write("HTTP/1.1 100 Continue\r\n\r\n");
}

void HttpConnection::refuse(const io::HttpResponse& response) {
  send(response, false);
}

void HttpConnection::send(const io::HttpResponse& response, bool keeps_alive) {
  write(http_head_of(response, keeps_alive));
  if (!wants_only_head_) write(response.body);
  forget_request();
  keeps_alive_ = keeps_alive;
  stage_ = Stage::sending;
  stream_.pause_input();
  start_timer(limits().idle_timeout);
}

void HttpConnection::write(std::string_view bytes) {
  constexpr std::size_t piece_bytes_max = 64 << 10;
  while (!bytes.empty()) {
    const std::size_t size = std::min(bytes.size(), piece_bytes_max);
    stream_.commit(bytes.copy(stream_.prepare(size).data(), size));
    bytes.remove_prefix(size);
  }
}

void HttpConnection::forget_request() {
  site_->previewed_body_bytes -= std::exchange(previewed_body_bytes_, 0);
  wants_only_head_ = false;
  reader_.reset();
  awaited_.reset();
}

void HttpConnection::on_output_sent() {
  if (stage_ != Stage::sending) return;
  start_timer(limits().idle_timeout);
  if (stream_.unsent_bytes() > 0) return;
  stage_ = keeps_alive_ ? Stage::idle : Stage::closed;
  return keeps_alive_ ? stream_.resume_input() : stream_.close();
}

void HttpConnection::on_timer() {
  if (stage_ == Stage::head || stage_ == Stage::body) {
    return refuse(http_refusal(408, "the request did not arrive in time"));
  }
  if (stage_ == Stage::previewing || stage_ == Stage::answering) {
    return refuse(http_refusal(
        503, fmt::format("the cluster did not answer within {} s; a change may still take effect",
                         HttpLimits::answer_timeout / 1s)));
  }
  stage_ = Stage::closed;
  stream_.close();
}

}  // namespace warren::runtime
