#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "admin/json.h"
#include "io/http.h"
#include "management/host.h"
#include "management/listing.h"
#include "management/problem.h"
#include "management/user.h"

namespace warren::management {

// A request that has found its route and been let in. One thread uses it at a time. Only its first
// answer is sent, and JSON is filtered, sorted and written out off the shard.
class Call : public std::enable_shared_from_this<Call> {
 public:
  Call(Host& on, io::HttpRequest asked, io::HttpResponder respond)
      : host(on), request(std::move(asked)), respond_(std::move(respond)) {}

  // The part of the path that the route calls {name}. It is empty if the route has none.
  std::string operator[](std::string_view name) const { return find(name).value_or(""); }
  std::optional<std::string> find(std::string_view name) const { return find_word(parts, name); }
  std::optional<std::string> option(std::string_view name) const { return find_word(query, name); }
  bool flag(std::string_view name) const { return option(name) == "true"; }

  // These three belong to the first shard.
  admin::Broker broker() const { return host.broker(); }
  const definitions::Catalog& catalog() const { return broker().registry.catalog(); }
  // The path's {vhost}, or else all that the user enters, in order.
  std::vector<std::string> vhosts() const;

  void answer(io::HttpResponse response);
  void answer_json(json::value document, std::uint16_t status = 200);  // Honours `columns`.
  void answer_list(json::array rows);                                  // Honours all of `listing`.
  void refuse(const Problem& problem);

  Host& host;
  io::HttpRequest request;
  Words parts;
  Words query;
  Listing listing;
  json::value body;  // An object. It is empty if the request has no body, or its route takes none.
  User user;         // Nobody, on a route that is open to anyone.

 private:
  io::HttpResponder respond_;
};

using CallPointer = std::shared_ptr<Call>;
using Handler = void(const CallPointer& call);

// Bytes that are not UTF-8 become U+FFFD.
io::HttpResponse json_response(std::string text, std::uint16_t status = 200);
io::HttpResponse response_of(const Problem& problem);

}  // namespace warren::management
