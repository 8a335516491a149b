#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "admin/json.h"
#include "definitions/request.h"

namespace warren::admin {

inline constexpr std::size_t definitions_bytes_max = 32 << 20;

// Reads RabbitMQ's definitions file. Entries without a vhost go to `vhost`. An error names the line
// or the entry; whether the entries fit together is for the planner to say.
Result<definitions::Import> read_definitions(std::string_view text, const std::string& vhost);
// The same, but only the lists of what lies within a vhost, and all of it for this one.
Result<definitions::Import> read_vhost_definitions(std::string_view text, const std::string& vhost);
// One entry of the named list, without the limits that a user or vhost may carry.
Result<definitions::Request> read_entry(std::string_view list, const json::value& entry);
// Like `read_definitions`, for a file, or for all of a folder's *.json files as one.
Result<definitions::Import> load_definitions(const std::string& path, const std::string& vhost);

struct EntryPlace {
  std::string_view list;  // A constant.
  std::size_t index = 0;
};
using EntryVisitor =
    std::function<void(const EntryPlace&, Result<std::vector<definitions::Import::Change>>)>;
// Like `read_definitions`, but it goes on past an entry that is refused.
Status read_each_entry(std::string_view text, const std::string& vhost, const EntryVisitor& visit);

// The change that a runtime parameter stands for, or why Warren cannot honour it.
Result<definitions::Import::Change> read_parameter(const std::string& vhost,
                                                   std::string_view component,
                                                   const std::string& name,
                                                   const json::value& value);

}  // namespace warren::admin
