#include "config/conf_file.h"

#include <fmt/core.h>

#include <algorithm>

#include "config/files.h"
#include "config/text.h"

namespace warren::config {
namespace {

Status read_value(std::string_view text, Entry& entry) {
  if (text.starts_with('\'') || text.starts_with('"')) {
    const std::size_t closing = text.find(text.front(), 1);
    if (closing == std::string_view::npos) return entry.error("the quote is not closed");
    const std::string_view rest = trimmed(text.substr(closing + 1));
    if (!rest.empty() && !rest.starts_with('#')) return entry.error("text follows the quotes");
    entry.value = text.substr(1, closing - 1);
    entry.is_single_quoted = text.front() == '\'';
    return {};
  }
  const std::string_view before_comment = text.substr(0, text.find('#'));
  entry.value = trimmed(before_comment);
  entry.comment_touches_value = before_comment != text && before_comment == entry.value;
  return {};
}

}  // namespace

Error Entry::error(std::string_view problem) const {
  // On a line like `default_pass: c2VjcmV0==`, the value has run into the key.
  const std::size_t start = key.starts_with("export ") ? key.find(' ') + 1 : 0;
  const std::string shown = key.substr(0, key.find_first_of(" \t:", start));
  return Error{fmt::format("{}: {}{}: {}", place, shown, shown == key ? "" : "...", problem)};
}

Result<std::vector<Entry>> parse_conf(std::string_view text, const std::string& path) {
  const auto content = without_byte_order_mark(text);
  if (!content) return Error{path + ": " + content.error().message};
  text = *content;

  std::vector<Entry> entries;
  for (std::size_t number = 1; !text.empty(); ++number) {
    const std::size_t end = std::min(text.find_first_of("\r\n"), text.size());
    const std::string_view line = trimmed(text.substr(0, end));
    text.remove_prefix(std::min(end + (text.substr(end, 2) == "\r\n" ? 2 : 1), text.size()));
    if (line.empty() || line.starts_with('#')) continue;

    Entry entry{.place = fmt::format("{}:{}", path, number)};
    const std::size_t equals = line.find('=');
    if (equals == 0 || equals == std::string_view::npos) {
      return Error{entry.place + ": expected 'key = value', or a comment that starts with '#'"};
    }
    entry.key = trimmed(line.substr(0, equals));
    WARREN_TRY(read_value(trimmed(line.substr(equals + 1)), entry));
    entries.push_back(std::move(entry));
  }
  return entries;
}

Result<std::vector<Entry>> read_conf_file(const std::string& path) {
  const auto text = read_small_file(path);
  if (!text) return text.error();
  return parse_conf(*text, path);
}

}  // namespace warren::config
