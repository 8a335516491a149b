#pragma once

#include <span>
#include <string_view>

#include "controller/view.h"

namespace warren::controller {

// Both are null if there is no such member.
const Member* member_with_id(std::span<const Member> members, NodeId id);
const Member* member_with_name(std::span<const Member> members, std::string_view name);

}  // namespace warren::controller
