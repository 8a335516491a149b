#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/result.h"
#include "io/http.h"

// HTTP/1.1 as bytes. Only the .cpp file knows of Beast.
namespace warren::runtime {

// What the server answers by itself, in the JSON form of the API's refusals.
io::HttpResponse http_refusal(std::uint16_t status, std::string_view reason);

// The status line and the headers.
std::string http_head_of(const io::HttpResponse& response, bool keeps_alive);

// Reads one request.
class HttpReader {
 public:
  explicit HttpReader(std::uint32_t body_bytes_max);
  ~HttpReader();

  // Returns how many bytes it used, or a refusal. One call does not go past the end of the head.
  Result<std::size_t, io::HttpResponse> read(std::string_view bytes);

  bool has_head() const;
  bool is_done() const;
  // These two are known with the head. A chunked body has no size.
  std::optional<std::uint64_t> body_bytes() const;
  bool keeps_alive() const;
  io::HttpRequest& request();

 private:
  class Parser;
  std::unique_ptr<Parser> parser_;
  std::uint32_t body_bytes_max_;
};

}  // namespace warren::runtime
