#pragma once

#include "management/call.h"

// The handlers of the routes that show what is going on, by the file that has them.
namespace warren::management {

// cluster_views.cpp
Handler get_overview;
Handler get_nodes;  // Or the one {node}.
Handler get_node_memory;
Handler get_failovers;
// These add the traffic to rows from the definitions, and answer with the list or its only row.
void answer_with_exchanges(const CallPointer& call, json::array rows, bool is_list);
void answer_with_vhosts(const CallPointer& call, json::array rows, bool is_list);

// queue_views.cpp
Handler get_queues;
Handler get_queue;

// client_views.cpp. A {vhost}, {user} or connection's {name} in the path narrows each list.
Handler get_connections;
Handler get_connection;
Handler get_channels;
Handler get_channel;
Handler get_consumers;

// prometheus.cpp
Handler get_metrics;
Handler get_metrics_per_object;
Handler get_metrics_detailed;

}  // namespace warren::management
