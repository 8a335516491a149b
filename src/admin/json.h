#pragma once

#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "amqp/table.h"
#include "base/result.h"

// Brings in Boost.JSON: include it only where JSON is made or read.
namespace warren::admin {

namespace json = boost::json;

// Strings need not be UTF-8, since AMQP's names need not be. The default depth leaves room for any
// table within a listing.
Result<json::value> parse_json(std::string_view text,
                               std::size_t depth_max = amqp::nesting_max + 8);
json::array json_strings(const std::vector<std::string>& strings);

json::object json_of(amqp::TableView table);
// [[key, type, value], ...], which is how rabbitmqctl shows arguments.
json::array typed_json_of(amqp::TableView table);
// The object is at most amqp::nesting_max deep.
amqp::Table table_of(const json::object& object);

}  // namespace warren::admin
