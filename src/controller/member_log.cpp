#include "controller/member_log.h"

#include "base/log.h"
#include "controller/members.h"

namespace warren::controller {
namespace {

void log_member_change(const Member& before, const Member& after) {
  if (after.presence == Presence::up) {
    if (after.up_since != before.up_since) log::info("node {} is up", after.name);
  } else if (after.stopped_cleanly) {
    if (!before.stopped_cleanly) log::info("node {} has stopped", after.name);
  } else if (before.presence == Presence::up) {
    log::warning("node {} is down", after.name);
  }
  if (after.is_drained != before.is_drained) {
    log::info("node {} is {}", after.name, after.is_drained ? "drained" : "revived");
  }
}

}  // namespace

void log_member_changes(const std::vector<Member>& before, const std::vector<Member>& after) {
  for (const Member& member : before) {
    if (member_with_id(after, member.id) == nullptr) {
      log::info("node {} has left the cluster", member.name);
    }
  }
  for (const Member& member : after) {
    if (const Member* known = member_with_id(before, member.id)) {
      log_member_change(*known, member);
    } else {
      log::info("node {} has joined the cluster", member.name);
    }
  }
}

}  // namespace warren::controller
