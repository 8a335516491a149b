#include "migrate/target.h"

#include <fmt/core.h>

#include <algorithm>

#include "management/url.h"

namespace warren::migrate {
namespace {

using management::percent_encoded;

// The comment tells a permission that was lent from one that an operator gave.
constexpr std::string_view lent_pattern = R"(^amq\.default$(?#lent by warren migrate))";

// "binding to 'orders' in vhost '/'"
std::string describe_entry(std::string_view list, const json::value& entry) {
  std::string text = list == "policies" ? "policy" : std::string(list.substr(0, list.size() - 1));
  std::replace(text.begin(), text.end(), '_', ' ');
  for (const auto& [key, lead] : {std::pair{"name", ""},
                                  {"user", " of"},
                                  {"source", " from"},
                                  {"destination", " to"},
                                  {"vhost", " in vhost"}}) {
    if (field_in(entry, key).is_string()) text += fmt::format("{} '{}'", lead, text_in(entry, key));
  }
  return text;
}

// The entry that a row of the preview speaks of.
json::value* entry_for(const json::value& row, json::value& definitions) {
  json::array& entries = entries_of(definitions, text_in(row, "list"));
  return entries.if_contains(count_in(row, "index").value_or(entries.size()));
}

void add_findings(const json::array& rows, json::value& definitions, Findings& findings) {
  for (const json::value& row : rows) {
    if (const json::value* entry = entry_for(row, definitions)) {
      findings.add(text_in(row, "reason"), describe_entry(text_in(row, "list"), *entry));
    }
  }
}

void erase_nulls(json::array& entries) {
  entries.erase(std::remove(entries.begin(), entries.end(), json::value()), entries.end());
}

void take_out_refused(const json::array& rows, Source& source) {
  std::set<std::string> lists;
  for (const json::value& row : rows) {
    json::value* entry = entry_for(row, source.definitions);
    if (entry == nullptr) continue;
    const std::string& list = *lists.insert(text_in(row, "list")).first;
    const auto job = source.jobs.find(queue_named_in(*entry));
    if (list == "queues" && job != source.jobs.end() && job->second.obstacle.empty()) {
      job->second.obstacle = "Warren refuses the queue";
    }
    *entry = nullptr;
  }
  for (const std::string& list : lists) erase_nulls(entries_of(source.definitions, list));
}

void read_limits(const json::array& rows, Jobs& jobs) {
  for (const json::value& row : rows) {
    const auto found = jobs.find(queue_named_in(row));
    if (found == jobs.end()) continue;
    Job& job = found->second;
    job.length_max = count_in(row, "max-length");
    job.body_bytes_max = count_in(row, "max-length-bytes");
    job.has_message_ttl = count_in(row, "message-ttl").has_value();
    job.expires = count_in(row, "expires").has_value();
    job.limit_deliveries(count_in(row, "delivery-limit"));
  }
}

}  // namespace

Status Target::preview(Source& source, Findings& refused, Findings& notes) {
  if (!options_.brings_definitions) source.definitions = json::object();
  keep_own_user(source.definitions, notes);
  const auto answer =
      api_.call("POST", "warren/import-preview", json::serialize(source.definitions));
  WARREN_TRY(answer);
  message_bytes_max_ = count_in(*answer, "max_message_size").value_or(0);
  add_findings(list_in(*answer, "refused"), source.definitions, refused);
  add_findings(list_in(*answer, "without_effect"), source.definitions, notes);
  take_out_refused(list_in(*answer, "refused"), source);
  read_vhosts(list_in(*answer, "vhosts"), source.jobs);
  read_limits(list_in(*answer, "queues"), source.jobs);
  return {};
}

// The source's user of the same name would replace it, and lock this run and the next out.
void Target::keep_own_user(json::value& definitions, Findings& notes) const {
  const client::Uri& own = options_.target.amqp;
  const client::Uri& theirs = options_.source.amqp;
  if (own.user == theirs.user && own.password == theirs.password) return;
  json::array& users = entries_of(definitions, "users");
  for (json::value& user : users) {
    if (text_in(user, "name") != own.user) continue;
    notes.add(
        "the user that logs in to Warren keeps the password, tags and limits that it has there",
        describe_entry("users", user));
    user = nullptr;
  }
  erase_nulls(users);
}

void Target::read_vhosts(const json::array& rows, Jobs& jobs) {
  std::map<std::string, std::string> obstacles;
  for (const json::value& row : rows) {
    const std::string vhost = text_in(row, "name");
    const std::string refusal = text_in(row, "restore_refusal");
    const bool is_closed = field_in(row, "has_permission") != true;
    if (is_closed) closed_vhosts_.insert(vhost);
    obstacles[vhost] = is_closed || refusal.empty() ? "" : "at Warren: " + refusal;
  }
  for (auto& [queue, job] : jobs) {
    const auto found = obstacles.find(queue.vhost);
    if (!job.obstacle.empty()) continue;
    job.obstacle = found != obstacles.end() ? found->second : "Warren lacks its vhost";
  }
}

Result<bool> Target::has_connection(const std::string& user, const std::string& mark) const {
  const auto rows = api_.list("connections/username/" + percent_encoded(user));
  WARREN_TRY(rows);
  return std::any_of(rows->begin(), rows->end(), [&](const json::value& row) {
    return text_in(row, "user_provided_name").find(mark) != std::string::npos;
  });
}

Status Target::import(const json::value& definitions) const {
  WARREN_TRY(api_.call("POST", "definitions", json::serialize(definitions)));
  return {};
}

Status Target::measure(Jobs& jobs) const {
  const auto has_limit = [](const auto& job) {
    return job.second.is_movable() && job.second.body_bytes_max;
  };
  if (std::none_of(jobs.begin(), jobs.end(), has_limit)) return {};
  const auto rows = api_.list("queues?columns=vhost,name,message_bytes_ready");
  WARREN_TRY(rows);
  for (const json::value& row : *rows) {
    const auto job = jobs.find(queue_named_in(row));
    if (job == jobs.end() || !has_limit(*job)) continue;
    const auto bytes = count_in(row, "message_bytes_ready");
    job->second.target_body_bytes = bytes.value_or(0);
    if (!bytes) job->second.obstacle = "Warren's queue did not say how full it is";
  }
  return {};
}

std::string Target::permission_path(const std::string& vhost) const {
  return fmt::format("permissions/{}/{}", percent_encoded(vhost),
                     percent_encoded(options_.target.amqp.user));
}

Status Target::lend_permissions(const Jobs& jobs) {
  const std::string grant =
      json::serialize(json::object{{"configure", ""}, {"write", lent_pattern}, {"read", ""}});
  for (const auto& [queue, job] : jobs) {
    if (!job.is_movable() || closed_vhosts_.erase(queue.vhost) == 0) continue;
    WARREN_TRY(api_.call("PUT", permission_path(queue.vhost), grant));
  }
  return {};
}

Status Target::take_back_permissions() const {
  const auto grants =
      api_.list(fmt::format("users/{}/permissions", percent_encoded(options_.target.amqp.user)));
  WARREN_TRY(grants);
  for (const json::value& grant : *grants) {
    if (text_in(grant, "write") != lent_pattern) continue;
    WARREN_TRY(api_.call("DELETE", permission_path(text_in(grant, "vhost"))));
  }
  return {};
}

}  // namespace warren::migrate
