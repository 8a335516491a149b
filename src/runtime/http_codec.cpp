#include "runtime/http_codec.h"

#include <fmt/core.h>

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>
#include <boost/beast/http/basic_parser.hpp>
#include <boost/beast/http/status.hpp>
#include <cctype>

#include "runtime/http_limits.h"

namespace warren::runtime {

namespace http = boost::beast::http;

namespace {

std::string_view phrase_of(std::uint16_t status) {
  return http::obsolete_reason(http::int_to_status(status));
}

void append_header(std::string& head, std::string_view name, std::string_view value) {
  head.append(name).append(": ");
  for (const unsigned char letter : value) {
    head += std::iscntrl(letter) != 0 ? ' ' : static_cast<char>(letter);
  }
  head += "\r\n";
}

}  // namespace

io::HttpResponse http_refusal(std::uint16_t status, std::string_view reason) {
  std::string error = boost::to_lower_copy(std::string(phrase_of(status)));
  std::replace(error.begin(), error.end(), ' ', '_');
  return {status, "application/json",
          fmt::format(R"({{"error":"{}","reason":"{}"}})", error, reason)};
}

std::string http_head_of(const io::HttpResponse& response, bool keeps_alive) {
  std::string head = fmt::format("HTTP/1.1 {} {}\r\n", response.status, phrase_of(response.status));
  if (response.status != 204 && response.status != 304) {
    append_header(head, "Content-Length", std::to_string(response.body.size()));
  }
  if (!response.content_type.empty()) append_header(head, "Content-Type", response.content_type);
  append_header(head, "Connection", keeps_alive ? "keep-alive" : "close");
  for (const auto& [name, value] : response.headers) append_header(head, name, value);
  return head + "\r\n";
}

class HttpReader::Parser final : public http::basic_parser<true> {
 public:
  io::HttpRequest request;

 private:
  using Text = boost::beast::string_view;
  using Fault = boost::beast::error_code;

  void on_request_impl(http::verb /*verb*/, Text method, Text target, int /*version*/,
                       Fault& /*fault*/) override {
    request.method = method;
    request.target = target;
  }
  void on_field_impl(http::field /*field*/, Text name, Text value, Fault& /*fault*/) override {
    if (is_past_head_) return;
    std::string& held = request.headers[boost::to_lower_copy(std::string(name))];
    held.append(held.empty() ? "" : ", ").append(value);
  }
  void on_header_impl(Fault& /*fault*/) override { is_past_head_ = true; }
  std::size_t on_body_impl(Text body, Fault& /*fault*/) override {
    request.body.append(body);
    return body.size();
  }
  std::size_t on_chunk_body_impl(std::uint64_t /*remain*/, Text body, Fault& fault) override {
    return on_body_impl(body, fault);
  }

  void on_response_impl(int /*code*/, Text /*reason*/, int /*version*/, Fault& /*fault*/) override {
  }
  void on_body_init_impl(const boost::optional<std::uint64_t>& /*size*/,
                         Fault& /*fault*/) override {}
  void on_chunk_header_impl(std::uint64_t /*size*/, Text /*extensions*/,
                            Fault& /*fault*/) override {}
  void on_finish_impl(Fault& /*fault*/) override {}

  bool is_past_head_ = false;  // Trailers are dropped.
};

HttpReader::HttpReader(std::uint32_t body_bytes_max)
    : parser_(std::make_unique<Parser>()), body_bytes_max_(body_bytes_max) {
  parser_->header_limit(HttpLimits::head_bytes_max);
  parser_->body_limit(body_bytes_max);
}

HttpReader::~HttpReader() = default;

Result<std::size_t, io::HttpResponse> HttpReader::read(std::string_view bytes) {
  boost::beast::error_code fault;
  const std::size_t used =
      parser_->put(boost::asio::const_buffer(bytes.data(), bytes.size()), fault);
  const bool wants_more = fault == http::error::need_more;
  // Beast sets no limit on the line that starts a chunk, or on trailers.
  if (fault == http::error::header_limit ||
      (wants_more && bytes.size() - used > HttpLimits::head_bytes_max)) {
    return http_refusal(431, fmt::format("the URL and the headers may take at most {} bytes",
                                         HttpLimits::head_bytes_max));
  }
  if (fault == http::error::body_limit) {
    return http_refusal(413, fmt::format("the body may take at most {} bytes", body_bytes_max_));
  }
  if (fault && !wants_more) return http_refusal(400, "this is not HTTP/1.1: " + fault.message());
  if (has_head() && !parser_->chunked() && !request().header("transfer-encoding").empty()) {
    return http_refusal(400, "the only transfer encoding is chunked");
  }
  return used;
}

bool HttpReader::has_head() const {
  return parser_->is_header_done();
}

bool HttpReader::is_done() const {
  return parser_->is_done();
}

std::optional<std::uint64_t> HttpReader::body_bytes() const {
  if (parser_->chunked()) return std::nullopt;
  return parser_->content_length().value_or(0);
}

bool HttpReader::keeps_alive() const {
  return parser_->keep_alive();
}

io::HttpRequest& HttpReader::request() {
  return parser_->request;
}

}  // namespace warren::runtime
