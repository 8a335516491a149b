#include "cli/render.h"

#include <fmt/core.h>

#include "admin/health.h"
#include "base/printable.h"
#include "config/text.h"

namespace warren::cli {
namespace {

namespace json = admin::json;

const json::value& field_of(const json::value& object, std::string_view name) {
  static const json::value missing;
  const json::object* fields = object.if_object();
  const json::value* found = fields != nullptr ? fields->if_contains(name) : nullptr;
  return found != nullptr ? *found : missing;
}

// rabbitmqctl gives some columns as JSON within a string.
json::value cell_of(const json::value& row, std::string_view column) {
  const json::value& cell = field_of(row, column);
  const bool is_quoted = column == "definition" || column == "value" || column == "limits";
  return is_quoted ? json::value(json::serialize(cell)) : cell;
}

// Arguments, which come as [key, type, value], look like Erlang's tuples, as in RabbitMQ.
std::string text_of(const json::value& value) {
  if (value.is_null()) return "";
  if (value.is_string()) return std::string(value.get_string());
  if (!value.is_array()) return json::serialize(value);
  std::vector<std::string> items;
  std::string_view separator = ", ";
  for (const json::value& item : value.get_array()) {
    if (const json::array* argument = item.if_array(); argument && argument->size() == 3) {
      separator = ",";
      items.push_back(fmt::format("{{{},{}}}", json::serialize(argument->front()),
                                  json::serialize(argument->back())));
    } else {
      items.push_back(text_of(item));
    }
  }
  return fmt::format("[{}]", config::joined(items, separator));
}

std::string quoted_for_csv(std::string_view text) {
  std::string quoted = "\"";
  for (const char letter : printable(text, "\t\n")) quoted.append(letter == '"' ? 2 : 1, letter);
  return quoted + '"';
}

std::string line_of(std::vector<std::string> cells, Format format) {
  for (std::string& cell : cells) {
    cell = format == Format::csv ? quoted_for_csv(cell) : printable(cell);
  }
  return config::joined(cells, format == Format::csv ? "," : "\t") + '\n';
}

std::string render_rows(const json::array& rows, const std::vector<std::string>& columns,
                        const Style& style) {
  std::string text = style.headers && !rows.empty() ? line_of(columns, style.format) : "";
  for (const json::value& row : rows) {
    std::vector<std::string> cells;
    cells.reserve(columns.size());
    for (const std::string& column : columns) cells.push_back(text_of(cell_of(row, column)));
    text += line_of(std::move(cells), style.format);
  }
  return text;
}

std::string render_json_rows(const json::array& rows, const std::vector<std::string>& columns) {
  std::string text = "[\n";
  for (const json::value& row : rows) {
    json::object chosen;
    for (const std::string& column : columns) chosen[column] = cell_of(row, column);
    text += (&row == rows.begin() ? "" : ",") + json::serialize(chosen) + '\n';
  }
  return printable_json(text) + "]\n";
}

std::vector<std::string> keys_of(const json::value& object) {
  std::vector<std::string> keys;
  for (const auto& field : object.as_object()) keys.emplace_back(field.key());
  return keys;
}

std::string fact(std::string_view label, const json::value& value) {
  const std::string text = text_of(value);
  return text.empty() ? "" : fmt::format("{}: {}\n", label, printable(text));
}

std::string item_text(const json::value& item) {
  if (!item.is_object()) return text_of(item);
  if (item.get_object().contains("resource")) return admin::alarm_text(item);
  if (item.get_object().contains("wanted_copies")) {
    return fmt::format("{} in vhost {}: {} of {} copies in sync", text_of(field_of(item, "name")),
                       text_of(field_of(item, "vhost")), text_of(field_of(item, "in_sync_copies")),
                       text_of(field_of(item, "wanted_copies")));
  }
  return fmt::format("Interface: {}, port: {}, protocol: {}", text_of(field_of(item, "interface")),
                     text_of(field_of(item, "port")), text_of(field_of(item, "protocol")));
}

std::string lines_of(const json::value& items) {
  std::string lines;
  if (items.is_array()) {
    for (const json::value& item : items.get_array()) lines += printable(item_text(item)) + '\n';
  }
  return lines;
}

std::string section(std::string_view title, const json::value& items) {
  const std::string lines = lines_of(items);
  return fmt::format("\n{}\n\n{}", title, lines.empty() ? "(none)\n" : lines);
}

// Left out if it is empty, and cut short if it is long.
std::string optional_section(std::string_view title, const json::value& items) {
  constexpr std::size_t shown_max = 20;
  const json::array* all = items.if_array();
  if (all == nullptr || all->empty()) return "";
  if (all->size() <= shown_max) return section(title, items);
  return section(title, json::array(all->begin(), all->begin() + shown_max)) +
         fmt::format("and {} more, which --formatter json lists\n", all->size() - shown_max);
}

std::string stop_advice(const json::value& report) {
  const json::value& is_safe = field_of(report, "safe_to_stop");
  if (is_safe.is_null()) return "";
  return fmt::format("\nCan this node stop now?\n\n{}\n", is_safe == true ? "Yes" : "No") +
         (field_of(report, "is_last_disc_node") == true
              ? "It is the last running disc node: durable definitions could not change\n"
              : "") +
         optional_section("Queues that would stop with this node",
                          field_of(report, "queues_that_would_stop")) +
         optional_section("Queues with fewer copies in sync than wanted",
                          field_of(report, "queues_short_of_copies"));
}

std::string render_report(admin::Op op, const json::value& report) {
  const auto field = [&](std::string_view name) -> const auto& {
    return field_of(report, name);
  };
  const std::string state = fact("State", field("state")) + fact("Because", field("explanation"));
  if (op == admin::Op::status) {
    return "Runtime\n\n" + state + fact("OS PID", field("pid")) +
           fact("Uptime (seconds)", field("uptime")) +
           fact("Warren version", field("product_version")) + fact("Node name", field("node")) +
           fact("RabbitMQ version", field("rabbitmq_version")) +
           fact("Is under maintenance?", field("is_under_maintenance")) +
           fact("Shards", field("shards")) + fact("Node data directory", field("data_directory")) +
           section("Config files", field("config_files")) +
           section("Log file(s)", field("log_files")) + section("Alarms", field("alarms")) +
           "\nResources, in bytes\n\n" +
           fact("Memory used", field_of(field_of(field("memory"), "total"), "rss")) +
           fact("Memory high watermark", field("vm_memory_high_watermark_limit")) +
           fact("Free disk space", field("disk_free")) +
           fact("Low free disk space watermark", field("disk_free_limit")) +
           section("Listeners", field("listeners"));
  }
  return "Basics\n\n" + fact("Cluster name", field("cluster_name")) + state +
         fact("Controller leader", field("leader")) + section("Disk Nodes", field("disk_nodes")) +
         optional_section("RAM Nodes", field("ram_nodes")) +
         optional_section("Witness Nodes", field("witness_nodes")) +
         section("Running Nodes", field("running_nodes")) +
         section("Drained Nodes", field("drained_nodes")) + section("Alarms", field("alarms")) +
         section("Network Partitions", field("partitions")) +
         optional_section("Data set aside", field("set_aside")) + stop_advice(report);
}

}  // namespace

std::string render_banner(const admin::Request& request) {
  std::string_view rest = admin::command_of(request.op).banner;
  std::string text;
  for (std::size_t start = 0; (start = rest.find('{')) != std::string_view::npos;) {
    const std::size_t end = rest.find('}');
    const std::string_view name = rest.substr(start + 1, end - start - 1);
    text += rest.substr(0, start);
    if (name == "node") {
      text += request.node;
    } else {
      text += name == "tag" ? config::joined(request.rest, ", ") : request[name];
    }
    rest.remove_prefix(end + 1);
  }
  text += rest;
  return text.empty() ? "" : printable(text) + '\n';
}

std::string render_result(const admin::Request& request, const json::value& result,
                          const Style& style) {
  if (const json::array* rows = result.if_array()) {
    const auto columns =
        request.rest.empty() && !rows->empty() ? keys_of(rows->front()) : request.rest;
    return style.format == Format::json ? render_json_rows(*rows, columns)
                                        : render_rows(*rows, columns, style);
  }
  if (style.format == Format::json) return printable_json(json::serialize(result)) + '\n';
  if (style.format == Format::csv && result.is_object()) {
    return render_rows(json::array(1, result), keys_of(result), style);
  }
  if (request.op == admin::Op::status || request.op == admin::Op::cluster_status) {
    return render_report(request.op, result);
  }
  if (const json::value& value = field_of(result, "value"); !value.is_null()) {
    return printable(text_of(value)) + '\n';
  }
  for (const char* list : {"lines", "listeners"}) {
    if (field_of(result, list).is_array()) return lines_of(field_of(result, list));
  }
  const std::string message = text_of(field_of(result, "message"));
  return style.remarks && !message.empty() ? printable(message) + '\n' : "";
}

}  // namespace warren::cli
