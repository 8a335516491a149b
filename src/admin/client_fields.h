#pragma once

#include <string>

#include "admin/json.h"
#include "session/reports.h"

// What the command line and the HTTP API say alike of clients.
namespace warren::admin {

std::string channel_name(const session::ConnectionReport& client,
                         const session::ChannelReport& channel);

json::object connection_fields(const session::ConnectionReport& client, const std::string& node);
json::object channel_fields(const session::ConnectionReport& client,
                            const session::ChannelReport& channel, const std::string& node);
json::object consumer_fields(const session::ConsumerReport& consumer);

}  // namespace warren::admin
