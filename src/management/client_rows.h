#pragma once

#include "management/stats.h"

// Clients as the HTTP API shows them.
namespace warren::management {

json::object connection_row(const session::ConnectionReport& client, const Survey& said);
json::object channel_row(const session::ConnectionReport& client,
                         const session::ChannelReport& channel, const Survey& said);
json::object consumer_row(const session::ConnectionReport& client,
                          const session::ChannelReport& channel,
                          const session::ConsumerReport& consumer, const NodeNames& names);

}  // namespace warren::management
