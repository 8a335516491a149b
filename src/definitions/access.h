#pragma once

#include <string_view>

#include "definitions/catalog.h"
#include "definitions/errors.h"

// Who may do what. An answer holds until the catalog's version changes.
namespace warren::definitions {

// Null if the name or the password is wrong; a hash is computed either way.
const UserRecord* authenticate(const Catalog& catalog, std::string_view user,
                               std::string_view password);
bool has_tag(const UserRecord& user, std::string_view tag);

// For connection.open: the vhost exists and the user has permissions in it. Closes the connection.
Verdict check_vhost_access(const Catalog& catalog, std::string_view user, std::string_view vhost);

// The default exchange, "", is checked as "amq.default".
Verdict check_access(const Catalog& catalog, std::string_view user, std::string_view vhost,
                     ResourceKind kind, std::string_view name, Access access);

// For a publish (write), or a bind or unbind (read). It passes unless this is a topic exchange on
// which the user has a topic permission.
Verdict check_topic_access(const Catalog& catalog, std::string_view user,
                           const ExchangeRecord& exchange, std::string_view routing_key,
                           Access access);

// The same by name. An exchange that does not exist counts as a topic exchange, as it may soon be.
Verdict check_topic_access(const Catalog& catalog, std::string_view user, std::string_view vhost,
                           std::string_view exchange, std::string_view routing_key, Access access);

// For a message's user_id property.
Verdict check_user_id(const Catalog& catalog, std::string_view user, std::string_view claimed);

// For restoring messages into a queue, which passes over routing and the check of user_id.
Verdict check_restore_access(const Catalog& catalog, std::string_view user, std::string_view vhost);

// For a declare. An alternate or dead-letter exchange moves messages as a binding does, so it takes
// the same rights, unless the exchange or queue has that outlet already.
Verdict check_outlet(const Catalog& catalog, std::string_view user, std::string_view vhost,
                     ResourceKind kind, std::string_view name, amqp::TableView arguments);

// Refuses an exclusive queue to every connection but its owner.
Verdict check_owner(const QueueRecord& queue, const Owner& caller);

}  // namespace warren::definitions
