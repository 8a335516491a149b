#include "management/listing.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <chrono>
#include <tuple>

#include "config/text.h"

namespace warren::management {
namespace {

// Null if the row has no such field.
const json::value* field_at(const json::value& row, std::string_view path) {
  const json::value* value = &row;
  for (const std::string_view key : config::split(path, '.')) {
    value = value->is_object() ? value->get_object().if_contains(key) : nullptr;
    if (value == nullptr) break;
  }
  return value;
}

// What is missing comes first, then numbers, booleans, and text.
Listing::SortKey sort_key_of(const json::value* value) {
  if (value == nullptr || value->is_null()) return {0, 0, ""};
  if (value->is_number()) return {1, value->to_number<double>(), ""};
  if (value->is_bool()) return {2, value->get_bool() ? 1 : 0, ""};
  if (value->is_string()) return {3, 0, std::string(value->get_string())};
  return {4, 0, json::serialize(*value)};
}

// Removes all that is not named by, or on the way to, one of the paths.
void keep_only(json::value& value, const std::vector<std::string_view>& paths) {
  if (json::array* items = value.if_array()) {
    for (json::value& item : *items) keep_only(item, paths);
  }
  if (!value.is_object()) return;
  json::object kept;
  for (auto& field : value.get_object()) {
    const std::string_view key = field.key();
    bool is_named = false;
    std::vector<std::string_view> within;
    for (const std::string_view path : paths) {
      if (!path.starts_with(key)) continue;
      is_named |= path == key;
      if (path.substr(key.size()).starts_with('.')) within.push_back(path.substr(key.size() + 1));
    }
    if (!is_named && within.empty()) continue;
    if (!is_named) keep_only(field.value(), within);
    kept.emplace(key, std::move(field.value()));
  }
  value = std::move(kept);
}

Problem bad_page(std::string_view name, const Error& error) {
  return {400, "invalid_pagination_parameters", fmt::format("{}: {}", name, error.message)};
}

}  // namespace

Checked<Listing> Listing::parse(const Words& query) {
  constexpr std::size_t parameter_bytes_max = 1024;  // Each is worked through for every row.
  for (const char* name : {"name", "sort", "columns"}) {
    if (find_word(query, name).value_or("").size() <= parameter_bytes_max) continue;
    return bad_request(fmt::format("{} is longer than {} bytes", name, parameter_bytes_max));
  }
  Listing listing;
  listing.name_ = find_word(query, "name").value_or("");
  if (!listing.name_.empty() && find_word(query, "use_regex") == "true") {
    auto pattern = definitions::Pattern::compile("(?i)" + listing.name_);
    if (!pattern) return bad_request("name: " + pattern.error().message);
    listing.pattern_ = std::make_shared<definitions::Pattern>(std::move(*pattern));
  }
  listing.name_ = config::lower_case(listing.name_);
  listing.sort_ = find_word(query, "sort").value_or("");
  listing.is_reversed_ = find_word(query, "sort_reverse") == "true";
  if (const auto text = find_word(query, "page")) {
    const auto page = config::parse_number(*text, 1, UINT32_MAX);
    if (!page) return bad_page("page", page.error());
    listing.page_ = *page;
  }
  if (const auto text = find_word(query, "page_size"); text && listing.page_) {
    const auto size = config::parse_number(*text, 1, page_size_max);
    if (!size) return bad_page("page_size", size.error());
    listing.page_size_ = *size;
  }
  const std::string columns = find_word(query, "columns").value_or("");
  for (const std::string_view column : config::split(columns, ',')) {
    listing.columns_.emplace_back(column);
  }
  return listing;
}

Checked<json::value> Listing::apply(json::array rows) const {
  std::vector<std::pair<SortKey, std::size_t>> order;
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(2);
  for (std::size_t at = 0; at < rows.size(); ++at) {
    if (pattern_ && std::chrono::steady_clock::now() > deadline) {
      return bad_request("name: the regular expression takes too long to try on every row");
    }
    const json::value* name = field_at(rows[at], "name");
    if (name != nullptr && name->is_string() && !matches(name->get_string())) continue;
    order.emplace_back(key_of(rows[at]), at);
  }
  if (!sort_.empty()) std::sort(order.begin(), order.end());
  if (is_reversed_) std::reverse(order.begin(), order.end());
  const auto shown = window(order.size(), rows.size());
  WARREN_TRY(shown);
  json::array chosen;
  for (std::size_t at = shown->first; at < shown->last; ++at) {
    chosen.push_back(std::move(rows[order[at].second]));
  }
  return wrap(std::move(chosen), *shown);
}

Listing::SortKey Listing::key_of(const json::value& row) const {
  return sort_key_of(sort_.empty() ? nullptr : field_at(row, sort_));
}

bool Listing::matches(std::string_view name) const {
  if (pattern_) return pattern_->found_in(name);
  const auto same = [](unsigned char given, unsigned char wanted) {
    return std::tolower(given) == wanted;
  };
  return name_.empty() ||
         std::search(name.begin(), name.end(), name_.begin(), name_.end(), same) != name.end();
}

Checked<Listing::Window> Listing::window(std::size_t filtered_count,
                                         std::size_t total_count) const {
  if (!page_) return Window{0, filtered_count, filtered_count, total_count};
  const std::size_t first = (*page_ - 1) * page_size_;
  if (first > 0 && first >= filtered_count) {
    return Problem{400, "page_out_of_range",
                   fmt::format("there is no page {} of {} items", *page_, filtered_count)};
  }
  return Window{first, std::min(first + page_size_, filtered_count), filtered_count, total_count};
}

bool Listing::shows(std::string_view field) const {
  return columns_.empty() ||
         std::any_of(columns_.begin(), columns_.end(), [&](std::string_view column) {
           return column.substr(0, column.find('.')) == field;
         });
}

json::value Listing::wrap(json::array rows, const Window& window) const {
  json::value items = trimmed(std::move(rows));
  if (!page_) return items;
  json::object page{{"filtered_count", window.filtered_count},
                    {"item_count", items.get_array().size()},
                    {"page", *page_},
                    {"page_count", (window.filtered_count + page_size_ - 1) / page_size_},
                    {"page_size", page_size_},
                    {"total_count", window.total_count}};
  page["items"] = std::move(items);
  return page;
}

json::value Listing::trimmed(json::value row) const {
  if (!columns_.empty()) keep_only(row, {columns_.begin(), columns_.end()});
  return row;
}

}  // namespace warren::management
