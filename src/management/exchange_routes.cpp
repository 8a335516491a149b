#include "definitions/request_access.h"
#include "management/changes.h"
#include "management/handlers.h"
#include "management/observing.h"

namespace warren::management {
namespace {

json::object exchange_row(const definitions::Exchange& exchange) {
  const definitions::ExchangeRecord& record = exchange.record;
  json::object row{{"name", record.name},
                   {"vhost", record.vhost},
                   {"type", name_of(record.type)},
                   {"durable", record.durable},
                   {"auto_delete", record.auto_delete},
                   {"internal", record.internal},
                   {"arguments", admin::json_of(record.arguments)}};
  if (!exchange.policy.empty()) row["policy"] = exchange.policy;
  return row;
}

const definitions::Exchange* exchange_in_path(const Call& call) {
  return call.catalog().exchange(call["vhost"], exchange_named(call, "name"));
}

}  // namespace

void get_exchanges(const CallPointer& call) {
  json::array rows;
  for (const std::string& vhost : call->vhosts()) {
    for (const auto* exchange : call->catalog().exchanges(vhost)) {
      rows.emplace_back(exchange_row(*exchange));
    }
  }
  answer_with_exchanges(call, std::move(rows), /*is_list=*/true);
}

void get_exchange(const CallPointer& call) {
  const auto* exchange = exchange_in_path(*call);
  if (exchange == nullptr) return call->refuse(not_found());
  answer_with_exchanges(call, json::array(1, exchange_row(*exchange)), /*is_list=*/false);
}

void put_exchange(const CallPointer& call) {
  json::object& body = call->body.get_object();
  body.emplace("type", "direct");
  body.emplace("durable", false);
  auto change = change_in(*call, "exchanges",
                          {{"vhost", (*call)["vhost"]}, {"name", exchange_named(*call, "name")}});
  if (!change) return call->refuse(change.error());
  const auto allowed = check_declare_access(call->catalog(), call->user.name,
                                            std::get<definitions::DeclareExchange>(*change));
  if (!allowed) return call->refuse(problem_of(allowed.error()));
  submit(call, std::move(change), put_status(exchange_in_path(*call) != nullptr));
}

void delete_exchange(const CallPointer& call) {
  const auto* exchange = exchange_in_path(*call);
  if (exchange == nullptr) return call->refuse(not_found());
  const definitions::ExchangeRecord& record = exchange->record;
  const auto allowed = check_access(call->catalog(), call->user.name, record.vhost,
                                    definitions::ResourceKind::exchange, record.name,
                                    definitions::Access::configure);
  if (!allowed) return call->refuse(problem_of(allowed.error()));
  submit(call, definitions::DeleteExchange{record.vhost, record.name, call->flag("if-unused")});
}

}  // namespace warren::management
