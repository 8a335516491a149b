#pragma once

#include "definitions/access.h"
#include "management/changes.h"

namespace warren::management {

// The queue that the path names, if the user has that access. Nobody reads an exclusive queue.
inline Checked<const definitions::QueueRecord*> queue_to(definitions::Access access,
                                                         const Call& call) {
  const definitions::Queue* queue = call.catalog().queue(call["vhost"], call["name"]);
  if (queue == nullptr) return not_found();
  auto allowed = check_access(call.catalog(), call.user.name, call["vhost"],
                              definitions::ResourceKind::queue, call["name"], access);
  if (allowed && access == definitions::Access::read) allowed = check_owner(queue->record, {});
  if (!allowed) return problem_of(allowed.error());
  return &queue->record;
}

}  // namespace warren::management
