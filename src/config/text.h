#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"

// Reading what people type.
namespace warren::config {

// Refuses UTF-16.
Result<std::string_view> without_byte_order_mark(std::string_view text);
std::string lower_case(std::string_view text);
std::string_view trimmed(std::string_view text);
// Leaves out empty parts.
std::vector<std::string_view> split(std::string_view text, char separator);
std::string joined(const std::vector<std::string>& parts, std::string_view separator);

Result<std::uint64_t> parse_number(std::string_view text, std::uint64_t least, std::uint64_t most);
Result<std::uint16_t> parse_port(std::string_view text);
// A number of bytes, with RabbitMQ's units: MB is 1000 kB, and M and MiB are 1024 KiB.
Result<std::uint64_t> parse_bytes(std::string_view text);
// A decimal number from 0 to `most`.
Result<double> parse_ratio(std::string_view text, double most);
Result<bool> parse_bool(std::string_view text);

// "; did you mean 'x'?" if one of `known` is a few slips away from `typed`, else nothing.
std::string suggestion(std::string_view typed, const std::vector<std::string>& known);

// "`action`: " and what errno says.
Error system_error(std::string_view action);

}  // namespace warren::config
