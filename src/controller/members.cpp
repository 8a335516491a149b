#include "controller/members.h"

namespace warren::controller {

const Member* member_with_id(std::span<const Member> members, NodeId id) {
  for (const Member& member : members) {
    if (member.id == id) return &member;
  }
  return nullptr;
}

const Member* member_with_name(std::span<const Member> members, std::string_view name) {
  for (const Member& member : members) {
    if (member.name == name) return &member;
  }
  return nullptr;
}

}  // namespace warren::controller
