#pragma once

#include <memory>

#include "admin/operations.h"

namespace warren::admin {

// Rows have the columns that were asked for, and "state". Queues are asked only if a count is
// wanted; one that has not answered when the call expires is "unresponsive".
void list_queues(const Broker& broker, const std::shared_ptr<Call>& call);

}  // namespace warren::admin
