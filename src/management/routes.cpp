#include "management/routes.h"

#include "management/console_routes.h"
#include "management/handlers.h"
#include "management/observing.h"

namespace warren::management {
namespace {

using enum Who;

// docs/http-api.md lists the same, and a test compares them.
constexpr Route management_table[] = {
    // The definitions.
    {"GET", "/api", management, get_routes},
    {"POST", "/api/login", management, post_login},
    {"DELETE", "/api/login", management, delete_login},
    {"GET", "/api/whoami", management, get_whoami},
    {"GET", "/api/auth", anyone, get_auth},
    {"GET", "/api/auth/hash_password/{password}", administrator, get_password_hash},
    {"GET", "/api/cluster-name", management, get_cluster_name},
    {"PUT", "/api/cluster-name", administrator, put_cluster_name},
    {"GET", "/api/feature-flags", administrator, get_feature_flags},
    {"PUT", "/api/feature-flags/{name}/enable", administrator, put_feature_flag},
    {"GET", "/api/deprecated-features", administrator, get_nothing},
    {"GET", "/api/deprecated-features/used", administrator, get_nothing},
    {"GET", "/api/extensions", management, get_nothing},
    {"POST", "/api/rebalance/queues", administrator, post_rebalance},
    {"DELETE", "/api/connections/{name}", management, delete_connection},
    {"DELETE", "/api/connections/username/{user}", management, delete_user_connections},

    {"GET", "/api/vhosts", management, get_vhosts},
    {"GET", "/api/vhosts/{vhost}", administrator, get_vhost},
    {"PUT", "/api/vhosts/{name}", administrator, put_vhost},
    {"DELETE", "/api/vhosts/{vhost}", administrator, delete_vhost},
    {"POST", "/api/vhosts/{vhost}/start/{node}", administrator, post_vhost_start},
    {"GET", "/api/vhosts/{vhost}/permissions", administrator, get_permissions},
    {"GET", "/api/vhosts/{vhost}/topic-permissions", administrator, get_topic_permissions},

    {"GET", "/api/users", administrator, get_users},
    {"GET", "/api/users/without-permissions", administrator, get_users_without_permissions},
    {"POST", "/api/users/bulk-delete", administrator, post_bulk_delete},
    {"GET", "/api/users/{user}", administrator, get_user},
    {"PUT", "/api/users/{user}", administrator, put_user},
    {"DELETE", "/api/users/{user}", administrator, delete_user},
    {"GET", "/api/users/{user}/permissions", administrator, get_permissions},
    {"GET", "/api/users/{user}/topic-permissions", administrator, get_topic_permissions},

    {"GET", "/api/permissions", administrator, get_permissions},
    {"GET", "/api/permissions/{vhost}/{user}", administrator, get_permission},
    {"PUT", "/api/permissions/{vhost}/{user}", administrator, put_permission},
    {"DELETE", "/api/permissions/{vhost}/{user}", administrator, delete_permission},
    {"GET", "/api/topic-permissions", administrator, get_topic_permissions},
    {"GET", "/api/topic-permissions/{vhost}/{user}", administrator, get_topic_permissions},
    {"PUT", "/api/topic-permissions/{vhost}/{user}", administrator, put_topic_permission},
    {"DELETE", "/api/topic-permissions/{vhost}/{user}", administrator, delete_topic_permission},
    {"DELETE", "/api/topic-permissions/{vhost}/{user}/{exchange}", administrator,
     delete_topic_permission},

    {"GET", "/api/policies", management, get_policies},
    {"GET", "/api/policies/{vhost}", management, get_policies},
    {"GET", "/api/policies/{vhost}/{name}", policymaker, get_policy},
    {"PUT", "/api/policies/{vhost}/{name}", policymaker, put_policy},
    {"DELETE", "/api/policies/{vhost}/{name}", policymaker, delete_policy},
    {"GET", "/api/operator-policies", management, get_operator_policies},
    {"GET", "/api/operator-policies/{vhost}", management, get_operator_policies},
    {"GET", "/api/operator-policies/{vhost}/{name}", administrator, get_operator_policy},
    {"PUT", "/api/operator-policies/{vhost}/{name}", administrator, put_operator_policy},
    {"DELETE", "/api/operator-policies/{vhost}/{name}", administrator, delete_operator_policy},

    {"GET", "/api/parameters", policymaker, get_parameters},
    {"GET", "/api/parameters/{component}", policymaker, get_parameters},
    {"GET", "/api/parameters/{component}/{vhost}", policymaker, get_parameters},
    {"GET", "/api/parameters/{component}/{vhost}/{name}", policymaker, get_parameter},
    {"PUT", "/api/parameters/{component}/{vhost}/{name}", policymaker, put_parameter},
    {"DELETE", "/api/parameters/{component}/{vhost}/{name}", policymaker, delete_parameter},
    {"GET", "/api/global-parameters", policymaker, get_global_parameters},
    {"GET", "/api/global-parameters/{name}", policymaker, get_global_parameter},
    {"PUT", "/api/global-parameters/{name}", policymaker, put_global_parameter},
    {"DELETE", "/api/global-parameters/{name}", policymaker, delete_global_parameter},

    {"GET", "/api/vhost-limits", management, get_vhost_limits},
    {"GET", "/api/vhost-limits/{vhost}", observer, get_vhost_limits},
    {"PUT", "/api/vhost-limits/{vhost}/{name}", administrator, put_vhost_limit},
    {"DELETE", "/api/vhost-limits/{vhost}/{name}", administrator, delete_vhost_limit},
    {"GET", "/api/user-limits", management, get_user_limits},
    {"GET", "/api/user-limits/{user}", management, get_user_limits},
    {"PUT", "/api/user-limits/{user}/{name}", administrator, put_user_limit},
    {"DELETE", "/api/user-limits/{user}/{name}", administrator, delete_user_limit},

    {"GET", "/api/definitions", administrator, get_definitions},
    {"POST", "/api/definitions", administrator, post_definitions, true},
    {"GET", "/api/definitions/{vhost}", administrator, get_definitions},
    {"POST", "/api/definitions/{vhost}", administrator, post_definitions, true},
    {"GET", "/api/all-configuration", administrator, get_definitions},
    {"POST", "/api/all-configuration", administrator, post_definitions, true},

    {"GET", "/api/exchanges", management, get_exchanges},
    {"GET", "/api/exchanges/{vhost}", management, get_exchanges},
    {"GET", "/api/exchanges/{vhost}/{name}", management, get_exchange},
    {"PUT", "/api/exchanges/{vhost}/{name}", management, put_exchange},
    {"DELETE", "/api/exchanges/{vhost}/{name}", management, delete_exchange},
    {"POST", "/api/exchanges/{vhost}/{name}/publish", management, post_publish},
    {"GET", "/api/exchanges/{vhost}/{name}/bindings/source", management, get_bindings_from},
    {"GET", "/api/exchanges/{vhost}/{name}/bindings/destination", management,
     get_bindings_to_exchange},

    {"PUT", "/api/queues/{vhost}/{name}", management, put_queue},
    {"DELETE", "/api/queues/{vhost}/{name}", management, delete_queue},
    {"DELETE", "/api/queues/{vhost}/{name}/contents", management, delete_queue_contents},
    {"POST", "/api/queues/{vhost}/{name}/get", management, post_get},
    {"POST", "/api/queues/{vhost}/{name}/actions", administrator, post_queue_action},
    {"GET", "/api/queues/{vhost}/{name}/bindings", management, get_bindings_to_queue},

    {"GET", "/api/bindings", management, get_bindings},
    {"GET", "/api/bindings/{vhost}", management, get_bindings},
    {"GET", "/api/bindings/{vhost}/e/{source}/{kind}/{destination}", management,
     get_bindings_between},
    {"POST", "/api/bindings/{vhost}/e/{source}/{kind}/{destination}", management, post_binding},
    {"GET", "/api/bindings/{vhost}/e/{source}/{kind}/{destination}/{key}", management, get_binding},
    {"DELETE", "/api/bindings/{vhost}/e/{source}/{kind}/{destination}/{key}", management,
     delete_binding},

    {"GET", "/api/aliveness-test/{vhost}", management, get_aliveness},
    {"GET", "/api/health/checks/alarms", management, check_alarms},
    {"GET", "/api/health/checks/local-alarms", management, check_local_alarms},
    {"GET", "/api/health/checks/certificate-expiration/{within}/{unit}", management,
     check_certificates},
    {"GET", "/api/health/checks/port-listener/{port}", management, check_port},
    {"GET", "/api/health/checks/protocol-listener/{protocol}", management, check_protocol},
    {"GET", "/api/health/checks/virtual-hosts", management, check_serving},
    {"GET", "/api/health/checks/node-is-mirror-sync-critical", management,
     check_mirror_sync_critical},
    {"GET", "/api/health/checks/node-is-quorum-critical", management, check_quorum_critical},
    {"GET", "/api/healthchecks/node", management, check_serving},
    {"GET", "/api/healthchecks/node/{node}", management, check_node},

    // What is going on.
    {"GET", "/api/overview", management, get_overview},
    {"GET", "/api/nodes", monitoring, get_nodes},
    {"GET", "/api/nodes/{node}", monitoring, get_nodes},
    {"GET", "/api/nodes/{node}/memory", monitoring, get_node_memory},
    {"GET", "/api/warren/failovers", monitoring, get_failovers},
    {"GET", "/api/queues", management, get_queues},
    {"GET", "/api/queues/detailed", management, get_queues},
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
    {"POST", "/api/warren/policy-preview/{vhost}", policymaker, preview_policy},
    {"GET", "/api/warren/failure-impact", monitoring, get_failure_impact},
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
