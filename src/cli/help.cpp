#include "cli/help.h"

#include <fmt/core.h>

#include <utility>

namespace warren::cli {
namespace {

std::string option_help(const admin::Option& option) {
  const std::string otherwise =
      option.otherwise.empty() ? "" : fmt::format(" (default: {})", option.otherwise);
  return fmt::format("  {:<29}{}{}\n", spelling_of(option), option.help, otherwise);
}

std::string common_options_help() {
  std::string text = "\nOptions of every command:\n";
  for (const admin::Option& option : admin::options()) {
    if (option.everywhere) text += option_help(option);
  }
  return text;
}

std::string wrapped(std::string_view words) {
  constexpr std::size_t line_length_max = 78;
  std::string text;
  std::string line = " ";
  for (const std::string& word : admin::words_of(words)) {
    if (line.size() + word.size() >= line_length_max) text += std::exchange(line, " ") + '\n';
    line += ' ' + word;
  }
  return text + line + '\n';
}

}  // namespace

std::string_view title_of(admin::Topic topic) {
  static constexpr const char* titles[] = {"Nodes and clusters",
                                           "",
                                           "Users",
                                           "Virtual hosts",
                                           "Permissions",
                                           "Policies",
                                           "Queues and exchanges",
                                           "Clients",
                                           "Replicas",
                                           "Parameters, limits and definitions",
                                           "Health",
                                           "On this machine"};
  return titles[static_cast<std::size_t>(topic)];
}

std::string spelling_of(const admin::Option& option) {
  std::string spelling = option.letter != 0 ? fmt::format("-{}, ", option.letter) : "";
  spelling += fmt::format("--{}", option.name);
  if (!option.value.empty()) spelling += fmt::format(" <{}>", option.value);
  return spelling;
}

std::string parameters_of(const admin::Command& command) {
  std::string text;
  for (const std::string& parameter : admin::words_of(command.parameters)) {
    const std::string name = parameter.substr(0, parameter.find_first_of("?*"));
    text += name == parameter
                ? fmt::format(" <{}>", name)
                : fmt::format(" [<{}>{}]", name, parameter.ends_with('*') ? "..." : "");
  }
  return text;
}

std::string general_help(std::string_view program) {
  std::string text = fmt::format("Usage: {} [options] <command> [arguments]\n", program);
  admin::Topic topic = admin::Topic::internal;
  for (const admin::Command& command : admin::commands()) {
    if (command.topic == admin::Topic::internal) continue;
    if (std::exchange(topic, command.topic) != command.topic) {
      text += fmt::format("\n{}:\n", title_of(topic));
    }
    text += fmt::format("  {:<28} {}\n", command.name, command.help);
  }
  return text + common_options_help() +
         fmt::format("\nFor a command's arguments: {} help <command>\n", program);
}

std::string command_help(std::string_view program, const admin::Command& command) {
  std::string text =
      fmt::format("Usage: {} {} [options]", program, command.name) + parameters_of(command);
  text += fmt::format("\n\n{}.\n", command.help);
  if (admin::lists(command.parameters, "password?")) {
    text += "A password that is left out is read from standard input.\n";
  }
  if (admin::lists(command.parameters, "column*")) {
    text += "\nColumns by default:\n" + wrapped(command.columns);
    if (!command.more_columns.empty()) text += "Other columns:\n" + wrapped(command.more_columns);
  }
  if (!command.options.empty()) text += "\nOptions:\n";
  for (const admin::Option& option : admin::options()) {
    if (admin::lists(command.options, option.name)) text += option_help(option);
  }
  return text + common_options_help();
}

}  // namespace warren::cli
