#pragma once

#include <string>

#include "definitions/catalog.h"

namespace warren::admin {

// RabbitMQ's definitions file, as JSON text: everything but exclusive queues, their bindings and
// the standard exchanges. It holds password hashes.
std::string export_definitions(const definitions::Catalog& catalog);
// What lies within one vhost, which exists, without its name.
std::string export_vhost_definitions(const definitions::Catalog& catalog, const std::string& vhost);

}  // namespace warren::admin
