#include "cli/invocation.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "base/contains.h"
#include "config/text.h"

namespace warren::cli {
namespace {

using admin::Failure;
using admin::Refusal;
using Verdict = Result<void, Refusal>;
using Words = std::vector<std::string>;

struct SortedWords {
  Words positional;
  std::vector<std::pair<const admin::Option*, std::string>> options;
};

Refusal misuse(std::string message) {
  return {Failure::usage, std::move(message)};
}

Refusal unknown_word(std::string_view kind, const std::string& word, const Words& known) {
  if (admin::is_planned(word)) {
    return {Failure::unavailable, word + " is not available in this version of Warren"};
  }
  return misuse(fmt::format("there is no {} '{}'{}", kind, word, config::suggestion(word, known)));
}

Result<const admin::Option*, Refusal> option_named(const std::string& word) {
  Words known;
  for (const admin::Option& option : admin::options()) {
    known.push_back(fmt::format("--{}", option.name));
    if (word == known.back() || word == std::string{'-', option.letter}) return &option;
  }
  return unknown_word("option", word, known);
}

Result<const admin::Command*, Refusal> command_named(const std::string& word) {
  Words known;
  for (const admin::Command& command : admin::commands()) {
    if (command.topic == admin::Topic::internal) continue;
    if (command.name == word) return &command;
    known.emplace_back(command.name);
  }
  return unknown_word("command", word, known);
}

bool may_be_password(const std::string& word, const Words& words) {
  return !admin::is_planned(word) && std::any_of(words.begin(), words.end(), [](const auto& name) {
    const admin::Command* command = admin::find_command(name);
    return command != nullptr && admin::lists(command->parameters, "password?");
  });
}

Refusal dashed_password() {
  return misuse("there is no such option; put -- before a password that starts with a dash");
}

Result<SortedWords, Refusal> sort_words(const Words& words) {
  SortedWords sorted;
  const bool lists_plugins = contains(words, "list") && !contains(words, "delete_queue");
  for (auto word = words.begin(); word != words.end(); ++word) {
    if (*word == "--") {
      sorted.positional.insert(sorted.positional.end(), word + 1, words.end());
      break;
    }
    if (word->size() < 2 || word->front() != '-' ||
        std::isdigit(static_cast<unsigned char>((*word)[1])) != 0) {
      sorted.positional.push_back(*word);
      continue;
    }
    const std::string name = word->substr(0, word->find('='));
    // Among the commands of rabbitmq-plugins, -e has another meaning.
    const auto option = option_named(name == "-e" && lists_plugins ? "--enabled" : name);
    if (!option) return may_be_password(*word, words) ? dashed_password() : option.error();
    std::string value;
    if ((*option)->value.empty()) {
      if (name != *word) return misuse(name + " takes no value");
    } else if (name != *word) {
      value = word->substr(name.size() + 1);
    } else if (++word != words.end()) {
      value = *word;
    } else {
      return misuse(name + " needs a value");
    }
    sorted.options.emplace_back(*option, std::move(value));
  }
  return sorted;
}

Verdict set_timeout(const std::string& text, Invocation& invocation) {
  invocation.timeout_given = true;
  invocation.request.timeout = admin::timeout_max;
  if (text == "infinity" || text == "-1") return {};
  const auto seconds = config::parse_number(text, 1, admin::timeout_max / 1s);
  if (!seconds) return misuse("--timeout: " + seconds.error().message);
  invocation.request.timeout = std::chrono::seconds(*seconds);
  return {};
}

Verdict set_format(const std::string& name, Style& style) {
  const Words names{"table", "json", "csv"};
  const auto found = std::find(names.begin(), names.end(), name);
  if (found == names.end()) return misuse("--formatter must be table, json or csv");
  style.format = static_cast<Format>(found - names.begin());
  style.remarks &= style.format == Format::table;
  return {};
}

Verdict apply_option(const admin::Option& option, const std::string& value,
                     Invocation& invocation) {
  const std::string_view name = option.name;
  if (name == "timeout") return set_timeout(value, invocation);
  if (name == "formatter") return set_format(value, invocation.style);
  if (name == "node") invocation.request.node = value;
  if (name == "erlang-cookie") invocation.cookie = value;
  if (name == "longnames") invocation.long_names = true;
  if (name == "quiet" || name == "silent") invocation.style.remarks = false;
  if (name == "no-table-headers" || name == "silent") invocation.style.headers = false;
  if (name == "help") invocation.wish = Invocation::Wish::help;
  if (name == "version") invocation.wish = Invocation::Wish::version;
  if (!option.everywhere) invocation.request.arguments[std::string(name)] = value;
  return {};
}

Verdict check_options(const admin::Command& command, const admin::Request& request) {
  for (const auto& [name, value] : request.arguments) {
    if (admin::lists(command.options, name)) continue;
    return misuse(fmt::format("{} does not take --{}", command.name, name));
  }
  return {};
}

Verdict bind_parameters(const admin::Command& command, std::span<const std::string> given,
                        admin::Request& request) {
  for (const std::string& parameter : admin::words_of(command.parameters)) {
    const std::string name = parameter.substr(0, parameter.find_first_of("?*"));
    if (parameter.ends_with('*')) {
      request.rest.assign(given.begin(), given.end());
      return {};
    }
    if (given.empty()) {
      if (name != parameter) return {};
      return misuse(fmt::format("{} needs <{}>", command.name, name));
    }
    if (!request.arguments.emplace(name, given.front()).second) {
      return misuse(fmt::format("the {} is given twice", name));
    }
    given = given.subspan(1);
  }
  if (given.empty()) return {};
  return misuse(fmt::format("too many arguments for {}", command.name));
}

// Columns may be separated by commas too.
Verdict choose_columns(const admin::Command& command, Words& columns) {
  if (command.columns.empty()) return {};
  const Words known = admin::words_of(fmt::format("{} {}", command.columns, command.more_columns));
  const std::string typed = config::joined(std::exchange(columns, {}), ",");
  for (const std::string_view name : config::split(typed, ',')) {
    if (!contains(known, name)) {
      return misuse(fmt::format("{} has no column '{}' in this version{}", command.name, name,
                                config::suggestion(name, known)));
    }
    if (!contains(columns, name)) columns.emplace_back(name);
  }
  if (columns.empty()) columns = admin::words_of(command.columns);
  return {};
}

}  // namespace

Result<Invocation, Refusal> parse_invocation(const Words& words) {
  const auto sorted = sort_words(words);
  if (!sorted) return sorted.error();
  Invocation invocation;
  for (const auto& [option, value] : sorted->options) {
    WARREN_TRY(apply_option(*option, value, invocation));
  }
  std::span<const std::string> positional = sorted->positional;
  if (!positional.empty() && positional[0] == "help") {
    invocation.wish = Invocation::Wish::help;
    positional = positional.subspan(1);
  }
  const bool runs = invocation.wish == Invocation::Wish::run;
  if (positional.empty()) {
    if (runs) return misuse("name a command");
    return invocation;
  }
  const auto command = command_named(positional[0]);
  if (!command) return command.error();
  invocation.command = *command;
  if (!runs) return invocation;

  admin::Request& request = invocation.request;
  request.op = (*command)->op;
  WARREN_TRY(check_options(**command, request));
  WARREN_TRY(bind_parameters(**command, positional.subspan(1), request));
  WARREN_TRY(choose_columns(**command, request.rest));
  return invocation;
}

}  // namespace warren::cli
