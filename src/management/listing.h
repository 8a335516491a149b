#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "admin/json.h"
#include "definitions/pattern.h"
#include "management/problem.h"
#include "management/url.h"

namespace warren::management {

namespace json = boost::json;

// What a query asks of a list: name, use_regex, sort, sort_reverse, page, page_size and columns.
// `sort` and `columns` name fields, with dots for those within others.
class Listing {
 public:
  static constexpr std::size_t page_size_max = 500;

  // Rows [first, last) of those that pass the filter, once they are sorted.
  struct Window {
    std::size_t first = 0;
    std::size_t last = 0;
    std::size_t filtered_count = 0;
    std::size_t total_count = 0;
  };

  using SortKey = std::tuple<int, double, std::string>;

  static Checked<Listing> parse(const Words& query);

  // Does it all. Rows that sort as equal keep their order, or reverse it.
  Checked<json::value> apply(json::array rows) const;

  // The steps, for a list that is too long to build whole.
  bool matches(std::string_view name) const;
  const std::string& sort() const { return sort_; }  // Empty for the list's own order.
  SortKey key_of(const json::value& row) const;
  bool is_reversed() const { return is_reversed_; }
  Checked<Window> window(std::size_t filtered_count, std::size_t total_count) const;
  // Whether any of this top-level field is to be shown.
  bool shows(std::string_view field) const;
  // Cuts the window's rows down to the columns, and wraps them if a page was asked for.
  json::value wrap(json::array rows, const Window& window) const;

  // Cuts one object down to the columns.
  json::value trimmed(json::value row) const;

 private:
  std::string name_;  // In lower case.
  std::shared_ptr<const definitions::Pattern> pattern_;
  std::string sort_;
  bool is_reversed_ = false;
  std::optional<std::size_t> page_;
  std::size_t page_size_ = 100;
  std::vector<std::string> columns_;
};

}  // namespace warren::management
