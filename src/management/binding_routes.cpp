#include <fmt/core.h>

#include "admin/fields.h"
#include "admin/parameters.h"
#include "definitions/planner.h"
#include "definitions/request_access.h"
#include "management/changes.h"
#include "management/handlers.h"

namespace warren::management {
namespace {

using definitions::BindingRecord;
using definitions::ResourceKind;
using Bindings = std::vector<BindingRecord>;

// Tells apart the bindings between two ends: the key as in a form, then ~ and a hash of any
// arguments.
std::string properties_key_of(const BindingRecord& binding) {
  std::string key;
  for (const char letter : binding.routing_key) {
    const std::string escaped = letter == '~' ? "%7E" : percent_encoded({&letter, 1});
    key += letter == ' ' ? "+" : escaped;
  }
  if (binding.arguments.empty()) return key.empty() ? "~" : key;
  key += '~';
  const std::string digest =
      definitions::hash_password(binding.arguments.sorted().bytes(), 0).bytes;
  for (const unsigned char byte : digest.substr(digest.size() - 6)) {
    key += fmt::format("{:02x}", byte);
  }
  return key;
}

json::object binding_row(const BindingRecord& binding) {
  json::object row = admin::json_of(binding);
  row["properties_key"] = properties_key_of(binding);
  return row;
}

BindingRecord implicit_binding(const std::string& vhost, const std::string& queue) {
  return {.vhost = vhost, .destination = queue, .routing_key = queue};
}

void add_implicit_bindings(const Call& call, const std::string& vhost, Bindings& to) {
  for (const auto* queue : call.catalog().queues(vhost)) {
    to.push_back(implicit_binding(vhost, queue->record.name));
  }
}

// Empty if there is no such destination.
std::optional<Bindings> bindings_to(const Call& call, ResourceKind kind, const std::string& name) {
  const definitions::Catalog& catalog = call.catalog();
  const std::string vhost = call["vhost"];
  const bool is_queue = kind == ResourceKind::queue;
  if (is_queue ? catalog.queue(vhost, name) == nullptr : catalog.exchange(vhost, name) == nullptr) {
    return std::nullopt;
  }
  Bindings bindings;
  if (is_queue) bindings.push_back(implicit_binding(vhost, name));
  for (const auto* binding : catalog.bindings_to(vhost, kind, name)) bindings.push_back(*binding);
  return bindings;
}

void answer_bindings(const CallPointer& call, std::optional<Bindings> found) {
  if (!found) return call->refuse(not_found());
  call->host.off_shard([call, bindings = std::move(*found)] {
    json::array rows;
    for (const BindingRecord& binding : bindings) rows.emplace_back(binding_row(binding));
    call->answer_list(std::move(rows));
  });
}

// Of a path like e/{source}/{kind}/{destination}.
std::optional<BindingRecord> ends_in_path(const Call& call) {
  const bool is_queue = call["kind"] == "q";
  if (!is_queue && call["kind"] != "e") return std::nullopt;
  return BindingRecord{call["vhost"], exchange_named(call, "source"),
                       is_queue ? ResourceKind::queue : ResourceKind::exchange,
                       is_queue ? call["destination"] : exchange_named(call, "destination")};
}

Bindings bindings_between(const Call& call, const BindingRecord& ends) {
  Bindings bindings =
      bindings_to(call, ends.destination_kind, ends.destination).value_or(Bindings());
  std::erase_if(bindings, [&](const auto& binding) { return binding.source != ends.source; });
  return bindings;
}

std::optional<BindingRecord> binding_in_path(const Call& call) {
  const auto ends = ends_in_path(call);
  if (!ends) return std::nullopt;
  // Tools differ in whether they escape the listed key once more.
  const Bindings bindings = bindings_between(call, *ends);
  for (const BindingRecord& binding : bindings) {
    if (properties_key_of(binding) == call["key"]) return binding;
  }
  for (const BindingRecord& binding : bindings) {
    if (binding.arguments.empty() && binding.routing_key == call["key"]) return binding;
  }
  return std::nullopt;
}

}  // namespace

void get_bindings(const CallPointer& call) {
  Bindings bindings;
  for (const std::string& vhost : call->vhosts()) {
    add_implicit_bindings(*call, vhost, bindings);
    for (const auto* binding : call->catalog().bindings(vhost)) bindings.push_back(*binding);
  }
  answer_bindings(call, std::move(bindings));
}

void get_bindings_from(const CallPointer& call) {
  const std::string vhost = (*call)["vhost"];
  const std::string source = exchange_named(*call, "name");
  if (call->catalog().exchange(vhost, source) == nullptr) return call->refuse(not_found());
  Bindings bindings;
  if (source.empty()) add_implicit_bindings(*call, vhost, bindings);
  for (const auto* binding : call->catalog().bindings_from(vhost, source)) {
    bindings.push_back(*binding);
  }
  answer_bindings(call, std::move(bindings));
}

void get_bindings_to_exchange(const CallPointer& call) {
  answer_bindings(call, bindings_to(*call, ResourceKind::exchange, exchange_named(*call, "name")));
}

void get_bindings_to_queue(const CallPointer& call) {
  answer_bindings(call, bindings_to(*call, ResourceKind::queue, (*call)["name"]));
}

void get_bindings_between(const CallPointer& call) {
  const auto ends = ends_in_path(*call);
  return ends ? answer_bindings(call, bindings_between(*call, *ends)) : call->refuse(not_found());
}

void post_binding(const CallPointer& call) {
  auto binding = ends_in_path(*call);
  if (!binding) return call->refuse(not_found());
  admin::Fields fields(call->body);
  binding->source = definitions::without_line_breaks(binding->source);
  binding->destination = definitions::without_line_breaks(binding->destination);
  binding->routing_key = fields.optional_text("routing_key").value_or("");
  binding->arguments = fields.table("arguments");
  if (!fields.status()) return call->refuse(bad_request(fields.status().error().message));
  const auto allowed = check_binding_access(call->catalog(), call->user.name, *binding);
  if (!allowed) return call->refuse(problem_of(allowed.error()));
  const std::string location =
      percent_encoded(binding->destination) + "/" + percent_encoded(properties_key_of(*binding));
  submit(call, definitions::Bind{std::move(*binding)}, [call, location] {
    call->answer({.status = created, .headers = {{"Location", location}}});
  });
}

void get_binding(const CallPointer& call) {
  const auto binding = binding_in_path(*call);
  return binding ? call->answer_json(binding_row(*binding)) : call->refuse(not_found());
}

void delete_binding(const CallPointer& call) {
  const auto binding = binding_in_path(*call);
  if (!binding) return call->refuse(not_found());
  const auto allowed = check_binding_access(call->catalog(), call->user.name, *binding);
  if (!allowed) return call->refuse(problem_of(allowed.error()));
  submit(call, definitions::Unbind{*binding});
}

}  // namespace warren::management
