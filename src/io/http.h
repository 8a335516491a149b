#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "io/stream.h"

namespace warren::io {

struct HttpRequest {
  std::string method;
  std::string target;                                       // As it was sent: path and query.
  std::map<std::string, std::string, std::less<>> headers;  // Their names are in lower case.
  std::string body;
  Endpoints ends;
  // A large body is waiting to be read. Status 100 lets it in, and the request then comes again.
  bool is_preview = false;

  // Empty if there is none.
  std::string_view header(std::string_view name) const {
    const auto found = headers.find(name);
    return found == headers.end() ? std::string_view() : std::string_view(found->second);
  }
};

struct HttpResponse {
  std::uint16_t status = 200;
  std::string content_type;
  std::string body;  // The server leaves it out when it answers HEAD.
  std::vector<std::pair<std::string, std::string>> headers;
};

// Any thread may call it. Only the first call counts, and without one the client gets 503 in time.
using HttpResponder = std::function<void(HttpResponse)>;
using HttpHandler = std::function<void(HttpRequest, HttpResponder)>;

}  // namespace warren::io
