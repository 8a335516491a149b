#pragma once

#include "admin/client.h"

namespace warren::cli {

// The commands of rabbitmq-plugins, on this machine's enabled_plugins file.
admin::Answer manage_plugins(const config::Environment& environment, const config::NodeName& node,
                             const admin::Request& request);

}  // namespace warren::cli
