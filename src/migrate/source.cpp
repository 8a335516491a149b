#include "migrate/source.h"

#include <fmt/core.h>

#include <set>

#include "base/contains.h"
#include "definitions/errors.h"
#include "definitions/pattern.h"

namespace warren::migrate {
namespace {

constexpr std::string_view queue_columns =
    "columns=vhost,name,type,exclusive,auto_delete,arguments,effective_policy_definition,"
    "delivery_limit,messages,messages_ready,messages_unacknowledged,message_bytes";

// RabbitMQ 3.10's HTTP export has a vhost's name alone, but its list of vhosts has the rest.
void complete_vhosts(json::value& definitions, const json::array& rows) {
  std::map<std::string, const json::value*> by_name;
  for (const json::value& row : rows) by_name[text_in(row, "name")] = &row;
  for (json::value& entry : entries_of(definitions, "vhosts")) {
    const auto row = by_name.find(text_in(entry, "name"));
    if (row == by_name.end() || field_in(entry, "metadata").is_object()) continue;
    for (const char* key : {"description", "tags", "default_queue_type"}) {
      if (entry.is_object()) entry.get_object().emplace(key, field_in(*row->second, key));
    }
  }
}

// A classic queue that is older than its vhost's default of quorum would take that type on import.
void pin_queue_types(json::value& definitions, const json::array& vhosts, const json::array& rows) {
  std::set<std::string> with_default;
  for (const json::value& vhost : vhosts) {
    if (text_in(vhost, "default_queue_type") == "quorum")
      with_default.insert(text_in(vhost, "name"));
  }
  std::set<QueueName> classic;
  for (const json::value& row : rows) {
    if (text_in(row, "type") == "classic" && with_default.contains(text_in(row, "vhost"))) {
      classic.insert(queue_named_in(row));
    }
  }
  for (json::value& entry : entries_of(definitions, "queues")) {
    if (!classic.contains(queue_named_in(entry))) continue;
    json::value& arguments = entry.get_object()["arguments"];
    if (!arguments.is_object()) arguments.emplace_object();
    arguments.get_object().emplace("x-queue-type", "classic");
  }
}

Job job_for(const json::value& row) {
  const json::value& arguments = field_in(row, "arguments");
  Job job{.is_auto_delete = field_in(row, "auto_delete") == true,
          .has_single_active_consumer = field_in(arguments, "x-single-active-consumer") == true,
          .unacked = count_in(row, "messages_unacknowledged").value_or(0),
          .body_bytes = count_in(row, "message_bytes").value_or(0),
          .ready = count_in(row, "messages_ready")};
  if (const auto messages = count_in(row, "messages"); messages > 0U) {
    job.mean_body_bytes = job.body_bytes / *messages;
  }
  if (text_in(row, "type") == "quorum") {
    job.limit_deliveries(count_in(row, "delivery_limit"));
    job.limit_deliveries(count_in(arguments, "x-delivery-limit"));
    job.limit_deliveries(count_in(field_in(row, "effective_policy_definition"), "delivery-limit"));
  }
  if (text_in(row, "type") == "stream") job.obstacle = "Warren has no streams";
  if (field_in(row, "exclusive") == true) {
    job.obstacle = "it is exclusive, so only its own connection can read it";
  }
  return job;
}

Result<Jobs> jobs_for(const json::array& rows, const Options& options) {
  const auto pattern = definitions::Pattern::compile(options.queue_pattern);
  WARREN_TRY(pattern);
  Jobs jobs;
  for (const json::value& row : rows) {
    QueueName queue = queue_named_in(row);
    if (!options.vhosts.empty() && !contains(options.vhosts, queue.vhost)) continue;
    if (pattern->found_in(queue.name)) jobs.emplace(std::move(queue), job_for(row));
  }
  return jobs;
}

// A user from LDAP or the like has no permissions here, and the source itself has the last word.
void check_read_permissions(const json::value& definitions, const std::string& user, Jobs& jobs) {
  for (const json::value& grant : list_in(definitions, "permissions")) {
    if (text_in(grant, "user") != user) continue;
    const std::string vhost = text_in(grant, "vhost");
    const std::string source = text_in(grant, "read");
    const auto pattern = definitions::Pattern::compile(source.empty() ? "^$" : source);
    for (auto job = jobs.lower_bound({vhost, ""});
         pattern && job != jobs.end() && job->first.vhost == vhost; ++job) {
      if (pattern->found_in(job->first.name)) continue;
      job->second.obstacle = fmt::format("the source's user '{}' may not read it", user);
    }
  }
}

void note_absent_things(const json::value& definitions, const json::value& overview,
                        const json::array& queues, Findings& notes) {
  for (const json::value& row : queues) {
    if (field_in(row, "exclusive") != true) continue;
    notes.add("an exclusive queue is not brought over: its client declares it anew",
              describe(queue_named_in(row)));
  }
  for (const json::value& exchange : list_in(definitions, "exchanges")) {
    if (text_in(exchange, "type") != "x-delayed-message") continue;
    notes.add(
        "messages that wait in a delayed exchange cannot be read. Run again once they are due",
        definitions::describe(definitions::ResourceKind::exchange, text_in(exchange, "vhost"),
                              text_in(exchange, "name")));
  }
  for (const json::value& listener : list_in(overview, "listeners")) {
    const std::string protocol = text_in(listener, "protocol");
    for (const char* foreign : {"mqtt", "stomp", "stream"}) {
      if (protocol.find(foreign) == std::string::npos) continue;
      notes.add(fmt::format("the source listens for {}, which Warren does not speak", protocol));
    }
  }
}

Status check_chosen_vhosts(const json::array& rows, const Options& options) {
  std::set<std::string> known;
  for (const json::value& row : rows) known.insert(text_in(row, "name"));
  for (const std::string& vhost : options.vhosts) {
    if (!known.contains(vhost)) return Error{fmt::format("the source has no vhost '{}'", vhost)};
  }
  return {};
}

}  // namespace

Result<Source> read_source(const Api& api, const Options& options, Findings& notes) {
  auto definitions = api.call("GET", "definitions");
  WARREN_TRY(definitions);
  if (!definitions->is_object()) return Error{"the source's definitions are not a JSON object"};
  const auto overview = api.call("GET", "overview?columns=listeners");
  WARREN_TRY(overview);
  const auto vhosts = api.list("vhosts");
  WARREN_TRY(vhosts);
  WARREN_TRY(check_chosen_vhosts(*vhosts, options));
  const auto queues = api.list(fmt::format("queues?{}", queue_columns));
  WARREN_TRY(queues);

  complete_vhosts(*definitions, *vhosts);
  pin_queue_types(*definitions, *vhosts, *queues);
  note_absent_things(*definitions, *overview, *queues, notes);
  if (!options.moves_messages) return Source{std::move(*definitions)};
  auto jobs = jobs_for(*queues, options);
  WARREN_TRY(jobs);
  if (jobs->size() < queues->size()) {
    notes.add(fmt::format("--vhost and --queue leave out the messages of {}",
                          counted(queues->size() - jobs->size(), "queue")));
  }
  check_read_permissions(*definitions, options.source.amqp.user, *jobs);
  return Source{std::move(*definitions), std::move(*jobs)};
}

// Without statistics, RabbitMQ asks its classic queues, and does not answer from old samples.
Status relist_queues(const Api& api, const Options& options, Jobs& jobs) {
  const auto rows =
      api.list(fmt::format("queues?disable_stats=true&enable_queue_totals=true&{}", queue_columns));
  WARREN_TRY(rows);
  auto listed = jobs_for(*rows, options);
  WARREN_TRY(listed);
  for (auto& [queue, job] : *listed) {
    const auto known = jobs.find(queue);
    if (known == jobs.end()) {
      if (job.obstacle.empty()) job.obstacle = "it was declared during this run";
      continue;
    }
    known->second.unacked = job.unacked;
    if (!known->second.has_answered && job.ready) known->second.ready = job.ready;
    job = std::move(known->second);
  }
  jobs = std::move(*listed);
  return {};
}

json::array& entries_of(json::value& definitions, std::string_view list) {
  json::value& entries = definitions.get_object()[list];
  return entries.is_array() ? entries.get_array() : entries.emplace_array();
}

std::string describe(const QueueName& queue) {
  return definitions::describe(definitions::ResourceKind::queue, queue.vhost, queue.name);
}

QueueName queue_named_in(const json::value& row) {
  return {text_in(row, "vhost"), text_in(row, "name")};
}

}  // namespace warren::migrate
