#include "management/user.h"

#include "definitions/access.h"

namespace warren::management {

User user_of(const definitions::Catalog& catalog, const definitions::UserRecord& record) {
  User user{.name = record.name, .tags = record.tags};
  Roles& is = user.is;
  is.administrator = has_tag(record, "administrator");
  is.monitoring = is.administrator || has_tag(record, "monitoring");
  is.policymaker = is.administrator || has_tag(record, "policymaker");
  is.management = is.monitoring || is.policymaker || has_tag(record, "management");
  for (const auto* vhost : catalog.vhosts()) {
    if (catalog.permission(user.name, vhost->name) == nullptr) continue;
    user.permitted_vhosts.insert(vhost->name);
  }
  return user;
}

}  // namespace warren::management
