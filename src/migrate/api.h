#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "admin/json.h"
#include "base/time.h"
#include "client/uri.h"

namespace warren::migrate {

namespace json = boost::json;

// One broker's HTTP API. Paths are below /api/, and errors name the broker by its role.
class Api {
 public:
  enum class Role : std::uint8_t { source, target };

  Api(const client::Uri& uri, Role role, Duration patience)
      : uri_(uri), role_(role), patience_(patience) {}

  // Null for an answer without a body.
  Result<json::value> call(std::string_view method, std::string_view path,
                           std::string_view body = "") const;
  Result<json::array> list(std::string_view path) const;

 private:
  Error failure(std::string_view cause) const;

  const client::Uri& uri_;
  Role role_;
  Duration patience_;
};

// These read what another broker wrote, so a field may be missing or of any type.
const json::value& field_in(const json::value& object, std::string_view key);
const json::array& list_in(const json::value& object, std::string_view key);
std::string text_in(const json::value& object, std::string_view key);
std::optional<std::uint64_t> count_in(const json::value& object, std::string_view key);

}  // namespace warren::migrate
