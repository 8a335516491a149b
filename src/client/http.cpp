#include "client/http.h"

#include <fmt/core.h>

#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/string_body.hpp>

#include "base/base64.h"
#include "client/socket.h"

namespace warren::client {
namespace {

namespace http = boost::beast::http;

class HttpExchange final : private Poller::Watcher {
 public:
  explicit HttpExchange(Poller& poller) : poller_(poller), socket_(poller, *this) {
    constexpr std::uint64_t body_bytes_max = 1 << 30;
    parser_.eager(true);
    parser_.body_limit(body_bytes_max);
  }

  Result<HttpAnswer> run(const Uri& uri, std::string_view head, std::string_view body,
                         Duration patience) {
    WARREN_TRY(socket_.connect(uri));
    socket_.write(head);
    if (!body.empty()) socket_.write_shared(body);
    while (!parser_.is_done()) {
      WARREN_TRY(status_);
      WARREN_TRY(socket_.flush());
      if (read_clock() >= moved_at_ + patience) return Error{"it did not answer in time"};
      WARREN_TRY(poller_.wait(moved_at_ + patience));
    }
    return HttpAnswer{static_cast<int>(parser_.get().result_int()),
                      std::move(parser_.get().body())};
  }

 private:
  void on_ready(bool readable) override {
    moved_at_ = read_clock();
    status_ = socket_.on_ready(readable);
    boost::beast::error_code fault;
    if (!status_ && parser_.is_header_done() && parser_.need_eof()) return parser_.put_eof(fault);
    while (status_ && !fault && !parser_.is_done() && !socket_.input().empty()) {
      const std::string_view input = socket_.input();
      socket_.consume(parser_.put(boost::asio::buffer(input.data(), input.size()), fault));
    }
    if (fault == http::error::need_more && socket_.input().size() < Socket::unit_bytes_max) return;
    if (fault) status_ = Error{"what came back is not HTTP: " + fault.message()};
  }

  Poller& poller_;
  Socket socket_;
  http::response_parser<http::string_body> parser_;
  Status status_;
  Instant moved_at_ = read_clock();
};

}  // namespace

Result<HttpAnswer> fetch(const Uri& uri, std::string_view method, std::string_view target,
                         std::string_view body, Duration patience) {
  auto poller = Poller::create();
  WARREN_TRY(poller);
  const std::string head = fmt::format(
      "{} {} HTTP/1.1\r\nHost: {}\r\nAuthorization: Basic {}\r\nAccept: application/json\r\n"
      "Content-Type: application/json\r\nContent-Length: {}\r\nConnection: close\r\n\r\n",
      method, target, uri.address(), base64_of(uri.user + ':' + uri.password), body.size());
  return HttpExchange(*poller).run(uri, head, body, patience);
}

}  // namespace warren::client
