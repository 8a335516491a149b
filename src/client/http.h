#pragma once

#include <string>
#include <string_view>

#include "base/result.h"
#include "base/time.h"
#include "client/uri.h"

namespace warren::client {

struct HttpAnswer {
  int status = 0;
  std::string body;
};

// One request on a connection of its own, with the URI's login. `body` is JSON. It blocks, and
// gives up once nothing has moved for `patience`.
Result<HttpAnswer> fetch(const Uri& uri, std::string_view method, std::string_view target,
                         std::string_view body, Duration patience);

}  // namespace warren::client
