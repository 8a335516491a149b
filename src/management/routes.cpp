#include "management/routes.h"

#include "management/console_routes.h"
#include "management/handlers.h"
#include "management/observing.h"

namespace warren::management {
namespace {

using enum Who;

constexpr Route management_table[] = {
    // The definitions.
    {"GET", "/api", management, get_routes, "The routes"},
    {"POST", "/api/login", management, post_login,
     "A [token](#logging-in) for `username` and `password`"},
    {"DELETE", "/api/login", management, delete_login, "End the token's login"},
    {"GET", "/api/whoami", management, get_whoami, "The user's name and tags"},
    {"GET", "/api/auth", anyone, get_auth, "Says that there is no OAuth"},
    {"GET", "/api/auth/hash_password/{password}", administrator, get_password_hash,
     "A `password_hash` for it"},
    {"GET", "/api/cluster-name", management, get_cluster_name},
    {"PUT", "/api/cluster-name", administrator, put_cluster_name, "`name`"},
    {"GET", "/api/feature-flags", administrator, get_feature_flags, "All are always on"},
    {"PUT", "/api/feature-flags/{name}/enable", administrator, put_feature_flag,
     "Succeeds for those"},
    {"GET", "/api/deprecated-features", administrator, get_nothing, "Always empty"},
    {"GET", "/api/deprecated-features/used", administrator, get_nothing, "Always empty"},
    {"GET", "/api/extensions", management, get_nothing, "Always empty"},
    {"POST", "/api/rebalance/queues", administrator, post_rebalance,
     "Start spreading the primaries evenly"},
    {"DELETE", "/api/connections/{name}", management, delete_connection,
     "Close it, giving the `X-Reason` header. Another user's needs administrator"},
    {"DELETE", "/api/connections/username/{user}", management, delete_user_connections,
     "The same for all of a user's"},

    {"GET", "/api/vhosts", management, get_vhosts},
    {"GET", "/api/vhosts/{vhost}", administrator, get_vhost},
    {"PUT", "/api/vhosts/{name}", administrator, put_vhost,
     "`description`, `tags`, `default_queue_type`, `tracing`. Its creator gets all permissions in "
     "it"},
    {"DELETE", "/api/vhosts/{vhost}", administrator, delete_vhost},
    {"POST", "/api/vhosts/{vhost}/start/{node}", administrator, post_vhost_start,
     "Succeeds if the node runs"},
    {"GET", "/api/vhosts/{vhost}/permissions", administrator, get_permissions},
    {"GET", "/api/vhosts/{vhost}/topic-permissions", administrator, get_topic_permissions},

    {"GET", "/api/users", administrator, get_users},
    {"GET", "/api/users/without-permissions", administrator, get_users_without_permissions},
    {"POST", "/api/users/bulk-delete", administrator, post_bulk_delete, "`users`, a list of names"},
    {"GET", "/api/users/{user}", administrator, get_user},
    {"PUT", "/api/users/{user}", administrator, put_user,
     "`tags`, and `password` or `password_hash`. With neither, the user has no password"},
    {"DELETE", "/api/users/{user}", administrator, delete_user},
    {"GET", "/api/users/{user}/permissions", administrator, get_permissions},
    {"GET", "/api/users/{user}/topic-permissions", administrator, get_topic_permissions},

    {"GET", "/api/permissions", administrator, get_permissions},
    {"GET", "/api/permissions/{vhost}/{user}", administrator, get_permission},
    {"PUT", "/api/permissions/{vhost}/{user}", administrator, put_permission,
     "`configure`, `write`, `read`"},
    {"DELETE", "/api/permissions/{vhost}/{user}", administrator, delete_permission},
    {"GET", "/api/topic-permissions", administrator, get_topic_permissions},
    {"GET", "/api/topic-permissions/{vhost}/{user}", administrator, get_topic_permissions},
    {"PUT", "/api/topic-permissions/{vhost}/{user}", administrator, put_topic_permission,
     "`exchange`, `write`, `read`"},
    {"DELETE", "/api/topic-permissions/{vhost}/{user}", administrator, delete_topic_permission},
    {"DELETE", "/api/topic-permissions/{vhost}/{user}/{exchange}", administrator,
     delete_topic_permission},

    {"GET", "/api/policies", management, get_policies},
    {"GET", "/api/policies/{vhost}", management, get_policies},
    {"GET", "/api/policies/{vhost}/{name}", policymaker, get_policy},
    {"PUT", "/api/policies/{vhost}/{name}", policymaker, put_policy,
     "`pattern`, `definition`, `priority`, `apply-to`"},
    {"DELETE", "/api/policies/{vhost}/{name}", policymaker, delete_policy},
    {"GET", "/api/operator-policies", management, get_operator_policies},
    {"GET", "/api/operator-policies/{vhost}", management, get_operator_policies},
    {"GET", "/api/operator-policies/{vhost}/{name}", administrator, get_operator_policy},
    {"PUT", "/api/operator-policies/{vhost}/{name}", administrator, put_operator_policy,
     "As for a policy"},
    {"DELETE", "/api/operator-policies/{vhost}/{name}", administrator, delete_operator_policy},

    {"GET", "/api/parameters", policymaker, get_parameters},
    {"GET", "/api/parameters/{component}", policymaker, get_parameters},
    {"GET", "/api/parameters/{component}/{vhost}", policymaker, get_parameters},
    {"GET", "/api/parameters/{component}/{vhost}/{name}", policymaker, get_parameter},
    {"PUT", "/api/parameters/{component}/{vhost}/{name}", policymaker, put_parameter,
     "`value`. Limits and operator policies need administrator"},
    {"DELETE", "/api/parameters/{component}/{vhost}/{name}", policymaker, delete_parameter,
     "Limits and operator policies need administrator"},
    {"GET", "/api/global-parameters", policymaker, get_global_parameters},
    {"GET", "/api/global-parameters/{name}", policymaker, get_global_parameter},
    {"PUT", "/api/global-parameters/{name}", policymaker, put_global_parameter, "`value`"},
    {"DELETE", "/api/global-parameters/{name}", policymaker, delete_global_parameter},

    {"GET", "/api/vhost-limits", management, get_vhost_limits},
    {"GET", "/api/vhost-limits/{vhost}", observer, get_vhost_limits},
    {"PUT", "/api/vhost-limits/{vhost}/{name}", administrator, put_vhost_limit,
     "`value`, for `max-connections` or `max-queues`"},
    {"DELETE", "/api/vhost-limits/{vhost}/{name}", administrator, delete_vhost_limit},
    {"GET", "/api/user-limits", management, get_user_limits, "Other users' need monitoring"},
    {"GET", "/api/user-limits/{user}", management, get_user_limits},
    {"PUT", "/api/user-limits/{user}/{name}", administrator, put_user_limit,
     "`value`, for `max-connections` or `max-channels`"},
    {"DELETE", "/api/user-limits/{user}/{name}", administrator, delete_user_limit},

    {"GET", "/api/definitions", administrator, get_definitions,
     "[Export](definitions.md); `?download=` names a file"},
    {"POST", "/api/definitions", administrator, post_definitions,
     "Import JSON, or a form's part `file`", true},
    {"GET", "/api/definitions/{vhost}", administrator, get_definitions,
     "Only its parameters, policies, queues, exchanges and bindings"},
    {"POST", "/api/definitions/{vhost}", administrator, post_definitions,
     "Only those lists, all into this vhost", true},
    {"POST", "/api/warren/import-preview", administrator, post_import_preview,
     "[What an import would refuse](migrating.md#previewing-an-import)", true},
    {"GET", "/api/all-configuration", administrator, get_definitions,
     "An old name of `/api/definitions`"},
    {"POST", "/api/all-configuration", administrator, post_definitions, "", true},

    {"GET", "/api/exchanges", management, get_exchanges},
    {"GET", "/api/exchanges/{vhost}", management, get_exchanges},
    {"GET", "/api/exchanges/{vhost}/{name}", management, get_exchange},
    {"PUT", "/api/exchanges/{vhost}/{name}", management, put_exchange,
     "`type`, `durable`, `auto_delete`, `internal`, `arguments`"},
    {"DELETE", "/api/exchanges/{vhost}/{name}", management, delete_exchange, "`?if-unused=true`"},
    {"POST", "/api/exchanges/{vhost}/{name}/publish", management, post_publish,
     "[Publish](#messages)"},
    {"GET", "/api/exchanges/{vhost}/{name}/bindings/source", management, get_bindings_from},
    {"GET", "/api/exchanges/{vhost}/{name}/bindings/destination", management,
     get_bindings_to_exchange},

    {"PUT", "/api/queues/{vhost}/{name}", management, put_queue,
     "`durable` (by default false), `auto_delete`, `arguments`, `node`"},
    {"DELETE", "/api/queues/{vhost}/{name}", management, delete_queue,
     "`?if-empty=true`, `?if-unused=true`"},
    {"DELETE", "/api/queues/{vhost}/{name}/contents", management, delete_queue_contents, "Purge"},
    {"POST", "/api/queues/{vhost}/{name}/get", management, post_get, "[Get](#messages)"},
    {"POST", "/api/queues/{vhost}/{name}/actions", administrator, post_queue_action,
     "`action`: `sync` or `cancel_sync`"},
    {"GET", "/api/queues/{vhost}/{name}/bindings", management, get_bindings_to_queue},

    {"GET", "/api/bindings", management, get_bindings},
    {"GET", "/api/bindings/{vhost}", management, get_bindings},
    {"GET", "/api/bindings/{vhost}/e/{source}/{kind}/{destination}", management,
     get_bindings_between, "The kind is `q` or `e`"},
    {"POST", "/api/bindings/{vhost}/e/{source}/{kind}/{destination}", management, post_binding,
     "`routing_key`, `arguments`. `Location` ends in the new binding's `properties_key`"},
    {"GET", "/api/bindings/{vhost}/e/{source}/{kind}/{destination}/{key}", management, get_binding,
     "The key is its `properties_key`"},
    {"DELETE", "/api/bindings/{vhost}/e/{source}/{kind}/{destination}/{key}", management,
     delete_binding},

    {"GET", "/api/aliveness-test/{vhost}", management, get_aliveness,
     "Send a message through the queue `aliveness-test`, which expires after a minute"},
    {"GET", "/api/health/checks/alarms", management, check_alarms,
     "503 while any node has an alarm"},
    {"GET", "/api/health/checks/local-alarms", management, check_local_alarms,
     "503 while this node has one"},
    {"GET", "/api/health/checks/certificate-expiration/{within}/{unit}", management,
     check_certificates,
     "503 if a listener's certificate ends within so many `days`, `weeks`, `months` or `years`"},
    {"GET", "/api/health/checks/port-listener/{port}", management, check_port,
     "503 unless this node listens there"},
    {"GET", "/api/health/checks/protocol-listener/{protocol}", management, check_protocol,
     "503 unless it listens for that"},
    {"GET", "/api/health/checks/virtual-hosts", management, check_serving, "503 unless it serves"},
    {"GET", "/api/health/checks/node-is-mirror-sync-critical", management,
     check_mirror_sync_critical, "503 if a mirrored queue has no other copy in sync"},
    {"GET", "/api/health/checks/node-is-quorum-critical", management, check_quorum_critical,
     "503 if a quorum queue would stop without this node"},
    {"GET", "/api/healthchecks/node", management, check_serving, "503 unless it serves"},
    {"GET", "/api/healthchecks/node/{node}", management, check_node, "503 unless that node is up"},

    // What is going on.
    {"GET", "/api/overview", management, get_overview,
     "This and the routes below are described in [monitoring](monitoring.md)"},
    {"GET", "/api/nodes", monitoring, get_nodes},
    {"GET", "/api/nodes/{node}", monitoring, get_nodes},
    {"GET", "/api/nodes/{node}/memory", monitoring, get_node_memory, "The total only"},
    {"GET", "/api/warren/failovers", monitoring, get_failovers, "Recent failovers, newest first"},
    {"GET", "/api/queues", management, get_queues},
    {"GET", "/api/queues/detailed", management, get_queues, "The same as `/api/queues`"},
    {"GET", "/api/queues/{vhost}", management, get_queues},
    {"GET", "/api/queues/{vhost}/{name}", management, get_queue},
    {"GET", "/api/connections", management, get_connections},
    {"GET", "/api/connections/username/{user}", management, get_connections},
    {"GET", "/api/connections/{name}", management, get_connection},
    {"GET", "/api/connections/{name}/channels", management, get_channels},
    {"GET", "/api/vhosts/{vhost}/connections", observer, get_connections},
    {"GET", "/api/vhosts/{vhost}/channels", observer, get_channels},
    {"GET", "/api/channels", management, get_channels},
    {"GET", "/api/channels/{channel}", management, get_channel},
    {"GET", "/api/consumers", management, get_consumers},
    {"GET", "/api/consumers/{vhost}", management, get_consumers},

    // The console.
    {"POST", "/api/warren/policy-preview/{vhost}", policymaker, preview_policy,
     "[What a policy would do](console.md#what-a-policy-would-do)"},
    {"GET", "/api/warren/failure-impact", monitoring, get_failure_impact,
     "[What each node's death would do](console.md#what-if-a-node-dies)"},
    {"GET", "/", anyone, get_console_file},
    {"GET", "/console/{path...}", anyone, get_console_file},
};

constexpr Route prometheus_table[] = {
    {"GET", "/metrics", anyone, get_metrics},
    {"GET", "/metrics/per-object", anyone, get_metrics_per_object},
    {"GET", "/metrics/detailed", anyone, get_metrics_detailed},
};

}  // namespace

std::string_view name_of(Who who) {
  constexpr std::string_view names[] = {"anyone",      "management", "observer",
                                        "policymaker", "monitoring", "administrator"};
  return names[static_cast<std::size_t>(who)];
}

std::span<const Route> management_routes() {
  return management_table;
}

std::span<const Route> prometheus_routes() {
  return prometheus_table;
}

}  // namespace warren::management
