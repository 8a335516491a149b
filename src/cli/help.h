#pragma once

#include <string>
#include <string_view>

#include "admin/commands.h"

namespace warren::cli {

std::string_view title_of(admin::Topic topic);
// "-n, --node <node>"
std::string spelling_of(const admin::Option& option);
// " <username> [<tag>...]"
std::string parameters_of(const admin::Command& command);

std::string general_help(std::string_view program);
std::string command_help(std::string_view program, const admin::Command& command);

}  // namespace warren::cli
