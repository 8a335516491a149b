#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "definitions/catalog.h"

namespace warren::management {

// What a user's tags amount to.
struct Roles {
  bool management = false;  // Each of the others implies it.
  bool policymaker = false;
  bool monitoring = false;
  bool administrator = false;  // Implies all the others.
};

// Who is asking, as the definitions stood when the request came.
struct User {
  std::string name;
  std::vector<std::string> tags;
  Roles is;
  std::set<std::string, std::less<>> permitted_vhosts;

  // May know of the vhost and of its totals.
  bool sees(std::string_view vhost) const {
    return is.monitoring || permitted_vhosts.contains(vhost);
  }
  // May look at what is declared in it.
  bool enters(std::string_view vhost) const {
    return is.administrator || permitted_vhosts.contains(vhost);
  }
  // May look at that user's connections and channels.
  bool watches(std::string_view user) const { return is.monitoring || user == name; }
};

User user_of(const definitions::Catalog& catalog, const definitions::UserRecord& record);

}  // namespace warren::management
