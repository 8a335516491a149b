#pragma once

#include <optional>

#include "admin/client.h"
#include "cli/invocation.h"

namespace warren::cli {

// Carries out a command that is more than one question to the node: it uses files here, or waits
// for work to finish. Empty for any other command.
std::optional<admin::Answer> run_procedure(const config::Environment& environment,
                                           const config::NodeName& node,
                                           const Invocation& invocation);

}  // namespace warren::cli
