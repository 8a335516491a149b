#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <string_view>

#include "base/time.h"
#include "definitions/catalog.h"

namespace warren::management {

// The console's logins on this node. A page has to send its token itself, so unlike a cookie it
// never goes with another site's request. Belongs to the first shard.
class Logins {
 public:
  static constexpr std::size_t per_user_max = 100;  // Another ends the user's oldest.

  // Returns the token.
  std::string begin(const definitions::UserRecord& user, Instant now, Duration lifetime);
  void end(std::string_view token);
  // Null once the login has ended or expired, or its user has gone or has another password.
  const definitions::UserRecord* user_of(std::string_view token,
                                         const definitions::Catalog& catalog, Instant now) const;

 private:
  struct Login {
    std::string user;
    definitions::PasswordHash password;
    Instant expires_at;
  };

  std::map<std::string, Login> by_digest_;
};

}  // namespace warren::management
