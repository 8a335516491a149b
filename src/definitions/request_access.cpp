#include "definitions/request_access.h"

#include "definitions/planner.h"

namespace warren::definitions {
namespace {

Verdict check_declaring(const Catalog& catalog, std::string_view user, ResourceKind kind,
                        const auto& request) {
  const std::string name = without_line_breaks(request.name);
  WARREN_TRY(check_access(catalog, user, request.vhost, kind, name, Access::configure));
  return check_outlet(catalog, user, request.vhost, kind, name, request.arguments);
}

}  // namespace

Verdict check_declare_access(const Catalog& catalog, std::string_view user,
                             const DeclareQueue& queue) {
  return check_declaring(catalog, user, ResourceKind::queue, queue);
}

Verdict check_declare_access(const Catalog& catalog, std::string_view user,
                             const DeclareExchange& exchange) {
  return check_declaring(catalog, user, ResourceKind::exchange, exchange);
}

Verdict check_binding_access(const Catalog& catalog, std::string_view user,
                             const BindingRecord& binding) {
  WARREN_TRY(check_access(catalog, user, binding.vhost, binding.destination_kind,
                          binding.destination, Access::write));
  if (binding.source.empty()) return default_exchange_refused();
  WARREN_TRY(check_access(catalog, user, binding.vhost, ResourceKind::exchange, binding.source,
                          Access::read));
  return check_topic_access(catalog, user, binding.vhost, binding.source, binding.routing_key,
                            Access::read);
}

}  // namespace warren::definitions
