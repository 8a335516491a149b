#pragma once

#include <optional>
#include <string_view>

#include "management/call.h"
#include "management/routes.h"

// Who is asking, and whether they may.
namespace warren::management {

std::optional<std::string_view> bearer_token_of(const io::HttpRequest& request);
// Whether a browser could have added the request's credentials by itself.
bool has_ambient_credentials(const Call& call, const Route& route);

// These two belong to the first shard.
Checked<User> identify(const Call& call, const Route& route);
Checked<void> check_rights(const Call& call, const Route& route);

}  // namespace warren::management
