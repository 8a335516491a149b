#pragma once

#include "management/call.h"

// The web console's files, and the two questions that it asks beyond RabbitMQ's API. Their answers
// are described in docs/console.md.
namespace warren::management {

Handler get_console_file;
Handler preview_policy;
Handler get_failure_impact;

}  // namespace warren::management
