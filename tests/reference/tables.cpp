#include "reference/tables.h"

#include <fmt/core.h>

#include <map>

#include "admin/node_vitals.h"
#include "cli/help.h"
#include "config/key.h"
#include "definitions/setting_keys.h"
#include "management/metric_sheet.h"
#include "management/routes.h"

namespace warren::reference {
namespace {

std::string row(std::initializer_list<std::string_view> cells) {
  std::string text = "|";
  for (const std::string_view cell : cells) {
    if (!cell.empty()) text += ' ';
    for (const char letter : cell) text += letter == '|' ? "\\|" : std::string(1, letter);
    text += " |";
  }
  return text + '\n';
}

std::string head(std::initializer_list<std::string_view> titles) {
  std::string text = row(titles) + '|';
  for (std::size_t column = 0; column < titles.size(); ++column) text += "---|";
  return text + '\n';
}

std::string as_code(std::string_view words) {
  return words.empty() ? "" : "`" + config::joined(admin::words_of(words), "`, `") + "`";
}

std::string key_table(std::span<const config::Key> keys) {
  std::string text = head({"Key", "Default", "Meaning"});
  for (const config::Key& key : keys) text += row({as_code(key.patterns), key.usual, key.meaning});
  return text;
}

std::string foreign_key_table() {
  std::string text = head({"Key", "In Warren"});
  for (const config::Key& key : config::foreign_keys())
    text += row({as_code(key.patterns), key.meaning});
  return text;
}

std::string option_table(bool everywhere) {
  std::string text = head({"Option", "Default", "Meaning"});
  for (const admin::Option& option : admin::options()) {
    if (option.everywhere != everywhere) continue;
    text += row({"`" + cli::spelling_of(option) + "`", as_code(option.otherwise), option.help});
  }
  return text;
}

std::string command_tables() {
  std::map<admin::Topic, std::string> rows;
  for (const admin::Command& command : admin::commands()) {
    if (command.topic == admin::Topic::internal) continue;
    std::string options;
    for (const std::string& name : admin::words_of(command.options)) options += " --" + name;
    rows[command.topic] += row({fmt::format("`{}{}`", command.name, cli::parameters_of(command)),
                                as_code(options), command.help});
  }
  std::vector<std::string> sections;
  sections.reserve(rows.size());
  for (const auto& [topic, text] : rows) {
    sections.push_back(fmt::format("### {}\n\n{}{}", cli::title_of(topic),
                                   head({"Command", "Options", "Does"}), text));
  }
  return config::joined(sections, "\n");
}

std::string column_table() {
  std::string text = head({"Command", "Columns by default", "Other columns"});
  for (const admin::Command& command : admin::commands()) {
    if (!admin::lists(command.parameters, "column*")) continue;
    text += row({as_code(command.name), as_code(command.columns), as_code(command.more_columns)});
  }
  return text;
}

std::string route_table() {
  std::string text = head({"Route", "Who", "Notes"});
  for (const management::Route& route : management::management_routes()) {
    if (!route.path.starts_with("/api")) continue;
    text += row({fmt::format("`{} {}`", route.method, route.path), name_of(route.who), route.note});
  }
  return text;
}

// From the scrape of a node that has counted nothing.
std::string metric_table() {
  const config::Settings settings;
  const admin::NodeReport report{.resources = {.free_disk_bytes = 0}};
  management::MetricSheet sheet(std::nullopt);
  sheet.add_node(settings, report, admin::vitals_of(settings, report));
  sheet.add_totals({}, {});
  sheet.add_sums({}, {});
  sheet.add_failovers({});
  const std::string scrape = std::move(sheet).text();

  std::string text = head({"Series", "Type", "Meaning"});
  std::string_view type;
  for (std::string_view line : config::split(scrape, '\n')) {
    if (line.starts_with("# TYPE ")) type = line.substr(line.rfind(' ') + 1);
    if (!line.starts_with("# HELP ")) continue;
    line.remove_prefix(std::string_view("# HELP ").size());
    text += row({as_code(line.substr(0, line.find(' '))), type, line.substr(line.find(' ') + 1)});
  }
  return text;
}

std::string values_of(const definitions::ValueRule& rule) {
  using Kind = definitions::ValueRule::Kind;
  switch (rule.kind) {
    case Kind::integer:
      return rule.most == INT64_MAX ? fmt::format("From {}", rule.least)
                                    : fmt::format("From {} to {}", rule.least, rule.most);
    case Kind::boolean:
      return "`true`, `false`";
    case Kind::name:
      return "Text";
    case Kind::choice:
      return as_code(rule.choices);
    case Kind::anything:
      break;
  }
  return "";
}

std::string_view queues_in(definitions::Scope scope) {
  constexpr std::string_view names[] = {"Any", "Classic", "Quorum", "Streams, so none"};
  return names[raw(scope)];
}

std::string policy_key_table() {
  std::string text = head({"Key", "Values", "Queues", "In operator policies"});
  for (const definitions::PolicyKey& key : definitions::policy_keys()) {
    text += row({as_code(key.name), values_of(key.rule), queues_in(key.scope),
                 key.for_operators ? "Yes" : ""});
  }
  return text;
}

std::string argument_table() {
  std::string text = head({"Argument", "Values", "Queues"});
  for (const definitions::QueueArgument& argument : definitions::queue_arguments()) {
    text += row({as_code(argument.name), values_of(argument.rule), queues_in(argument.scope)});
  }
  return text;
}

}  // namespace

std::vector<Table> tables() {
  return {
      {"cli.md", "common options", option_table(true)},
      {"cli.md", "commands", command_tables()},
      {"cli.md", "other options", option_table(false)},
      {"cli.md", "columns", column_table()},
      {"configuration.md", "keys", key_table(config::broker_keys())},
      {"configuration.md", "foreign keys", foreign_key_table()},
      {"http-api.md", "keys", key_table(config::web_keys())},
      {"http-api.md", "routes", route_table()},
      {"logging.md", "keys", key_table(config::log_keys())},
      {"monitoring.md", "metrics", metric_table()},
      {"policies.md", "policy keys", policy_key_table()},
      {"policies.md", "arguments", argument_table()},
      {"tls.md", "keys", key_table(config::tls_keys())},
  };
}

}  // namespace warren::reference
