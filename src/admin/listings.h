#pragma once

#include "admin/json.h"
#include "admin/request.h"
#include "definitions/catalog.h"
#include "replication/cluster_view.h"

// Rows with every column of their command. The vhost and user that a request names exist.
namespace warren::admin {

json::object json_of(const definitions::VhostRecord& vhost, const replication::ClusterView& view);

Reply list_users(const definitions::Catalog& catalog);
Reply list_vhosts(const definitions::Catalog& catalog, const replication::ClusterView& view);
// Those of the request's user if it names one, and else those in its vhost.
Reply list_permissions(const definitions::Catalog& catalog, const Request& request);
Reply list_topic_permissions(const definitions::Catalog& catalog, const Request& request);
Reply list_policies(const definitions::Catalog& catalog, const std::string& vhost,
                    bool of_operator);
Reply list_exchanges(const definitions::Catalog& catalog, const std::string& vhost);
Reply list_bindings(const definitions::Catalog& catalog, const std::string& vhost);

}  // namespace warren::admin
