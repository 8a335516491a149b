#pragma once

#include <vector>

#include "controller/view.h"

namespace warren::controller {

// One line for each member that has come, gone, or been drained or revived.
void log_member_changes(const std::vector<Member>& before, const std::vector<Member>& after);

}  // namespace warren::controller
