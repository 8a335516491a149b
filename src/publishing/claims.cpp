#include "publishing/claims.h"

#include "definitions/access.h"

namespace warren::publishing {

void Claims::add(const definitions::ExchangeRecord& exchange, std::string_view key,
                 const Scan& scan) {
  Texts& keys = keys_by_exchange_[exchange.name];
  if (const auto& user_id = scan.properties().user_id) insert(user_ids_, *user_id);
  if (exchange.type != definitions::ExchangeType::topic) return;
  insert(keys, key);
  for (const std::string_view extra : scan.extra_keys()) insert(keys, extra);
}

void Claims::insert(Texts& texts, std::string_view text) {
  constexpr std::uint64_t node_bytes = 96;
  if (texts.contains(text)) return;
  texts.emplace(text);
  memory_bytes_ += node_bytes + text.size();
}

Verdict Claims::check(const definitions::Catalog& catalog, std::string_view user,
                      std::string_view vhost) const {
  using namespace definitions;
  for (const auto& [name, keys] : keys_by_exchange_) {
    WARREN_TRY(check_access(catalog, user, vhost, ResourceKind::exchange, name, Access::write));
    for (const std::string& key : keys) {
      WARREN_TRY(check_topic_access(catalog, user, vhost, name, key, Access::write));
    }
  }
  for (const std::string& claimed : user_ids_) WARREN_TRY(check_user_id(catalog, user, claimed));
  return {};
}

}  // namespace warren::publishing
