#include "management/url.h"

#include <algorithm>
#include <boost/url/encode.hpp>
#include <boost/url/pct_string_view.hpp>
#include <boost/url/rfc/unreserved_chars.hpp>

#include "config/text.h"

namespace warren::management {
namespace {

Result<std::string> percent_decoded(std::string_view text) {
  const auto escaped = boost::urls::make_pct_string_view(text);
  if (!escaped) return Error{"a '%' in the URL is not followed by two hexadecimal digits"};
  return escaped->decode();
}

Status read_query(std::string text, Words& into) {
  std::replace(text.begin(), text.end(), '+', ' ');
  for (const std::string_view pair : config::split(text, '&')) {
    const std::size_t equals = pair.find('=');
    if (equals >= pair.size() - 1) continue;
    const auto name = percent_decoded(pair.substr(0, equals));
    const auto value = percent_decoded(pair.substr(equals + 1));
    WARREN_TRY(name);
    WARREN_TRY(value);
    into.emplace(*name, *value);
  }
  return {};
}

}  // namespace

// Split here, since Boost.URL's parser refuses characters that browsers leave as they are, such as
// the | and ^ of a pattern.
Result<Target> parse_target(std::string_view text) {
  if (!text.starts_with('/')) return Error{"the path must start with '/'"};
  Target target;
  const std::size_t mark = text.find('?');
  if (mark != std::string_view::npos) {
    WARREN_TRY(read_query(std::string(text.substr(mark + 1)), target.query));
  }
  for (std::string_view path = text.substr(0, mark); path.size() > 1;) {
    const std::size_t end = std::min(path.find('/', 1), path.size());
    auto segment = percent_decoded(path.substr(1, end - 1));
    WARREN_TRY(segment);
    target.segments.push_back(std::move(*segment));
    path.remove_prefix(end);
  }
  return target;
}

std::string percent_encoded(std::string_view text) {
  return boost::urls::encode(text, boost::urls::unreserved_chars);
}

std::optional<std::string> find_word(const Words& words, std::string_view name) {
  const auto found = words.find(name);
  if (found == words.end()) return std::nullopt;
  return found->second;
}

}  // namespace warren::management
