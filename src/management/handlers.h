#pragma once

#include "management/call.h"

// The handlers of the routes that read and change definitions, by the file that has them.
namespace warren::management {

// session_routes.cpp
Handler get_routes, get_whoami, post_login, delete_login, get_auth;

// cluster_routes.cpp
Handler get_cluster_name, put_cluster_name, get_feature_flags, put_feature_flag, get_nothing,
    post_rebalance, delete_connection, delete_user_connections;

// vhost_routes.cpp
Handler get_vhosts, get_vhost, put_vhost, delete_vhost, post_vhost_start;

// user_routes.cpp
Handler get_users, get_users_without_permissions, get_user, put_user, delete_user, post_bulk_delete,
    get_password_hash;

// permission_routes.cpp
Handler get_permissions, get_permission, put_permission, delete_permission, get_topic_permissions,
    put_topic_permission, delete_topic_permission;

// policy_routes.cpp
Handler get_policies, get_policy, put_policy, delete_policy, get_operator_policies,
    get_operator_policy, put_operator_policy, delete_operator_policy;

// parameter_routes.cpp
Handler get_parameters, get_parameter, put_parameter, delete_parameter, get_global_parameters,
    get_global_parameter, put_global_parameter, delete_global_parameter;

// limit_routes.cpp
Handler get_vhost_limits, put_vhost_limit, delete_vhost_limit, get_user_limits, put_user_limit,
    delete_user_limit;

// definition_routes.cpp
Handler get_definitions, post_definitions, post_import_preview;

// exchange_routes.cpp
Handler get_exchanges, get_exchange, put_exchange, delete_exchange;

// queue_change_routes.cpp
Handler put_queue, delete_queue, delete_queue_contents, post_queue_action;

// binding_routes.cpp
Handler get_bindings, get_bindings_from, get_bindings_to_exchange, get_bindings_to_queue,
    get_bindings_between, post_binding, get_binding, delete_binding;

// message_routes.cpp
Handler post_publish, post_get, get_aliveness;

// health_routes.cpp
Handler check_alarms, check_local_alarms, check_certificates, check_port, check_protocol,
    check_serving, check_node, check_mirror_sync_critical, check_quorum_critical;

}  // namespace warren::management
