#include "config/key.h"

namespace warren::config {
namespace {

Status not_built(Set set) {
  return set.no_effect("this version of Warren does not have the feature");
}

constexpr Key foreign_key_table[] = {
    {"auth_backends.*",
     [](Set set) {
       return set.refuse("backend but its own users", "internal rabbit_auth_backend_internal");
     },
     "", "Anything but `internal` stops the boot"},
    {"credential_validator.*",
     [](Set set) {
       return set.refuse("password rules", "rabbit_credential_validator_accept_everything");
     },
     "", "Any rule for passwords stops the boot"},
    {"password_hashing_module",
     [](Set set) { return set.refuse("choice of hash", "rabbit_password_hashing_sha256"); }, "",
     "Anything but SHA-256 stops the boot. Imported hashes of other kinds still work"},
    {"definitions.https.url", [](Set set) { return set.refuse("source of definitions but files"); },
     "", "Stops the boot, since the node would have no user"},
    {"cluster_partition_handling cluster_partition_handling.*",
     [](Set set) { return set.no_effect("a minority always pauses"); }, "",
     "No effect: a minority always pauses"},
    {"num_acceptors.tcp num_acceptors.ssl socket_writer.gc_threshold erlang.K hipe_compile "
     "default_worker_pool_size initial_frame_max vm_memory_high_watermark_paging_ratio "
     "memory_monitor_interval vm_memory_calculation_strategy "
     "delegate_count mirroring_sync_batch_size cluster_keepalive_interval net_ticktime "
     "mnesia_table_loading_retry_timeout mnesia_table_loading_retry_limit "
     "message_store_shutdown_timeout queue_index_embed_msgs_below background_gc_enabled "
     "background_gc_target_interval vhost_restart_strategy distribution.listener.port_range.max "
     "collect_statistics collect_statistics_interval sysmon_handler.* raft.* classic_queue.* "
     "quorum_queue.* runtime_parameters.*",
     erlang_only, "", "No effect: they tune Erlang or RabbitMQ's internals"},
    {"tcp_listen_options tcp_listen_options.* reverse_dns_lookups connection_max "
     "ranch_connection_max channel_max_per_node vhost_max "
     "mirroring_sync_max_throughput "
     "default_queue_type motd_file product.name "
     "product.version ssl_allow_poodle_attack definitions.* "
     "cluster_formation.* default_policies.* default_limits.* default_users.* "
     "deprecated_features.* message_interceptors.* log.* management.* management_agent.* "
     "prometheus.* mqtt.* stomp.* stream.* web_mqtt.* web_stomp.* amqp1_0.* auth_ldap.* "
     "auth_http.* auth_oauth2.* auth_cache.* event_exchange.* aws.* shovel.* "
     "federation.*",
     not_built, "", "No effect, unless another table names the key: Warren lacks the feature"},
};

}  // namespace

std::span<const Key> foreign_keys() {
  return foreign_key_table;
}

}  // namespace warren::config
