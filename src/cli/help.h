#pragma once

#include <string>
#include <string_view>

#include "admin/commands.h"

namespace warren::cli {

std::string general_help(std::string_view program);
std::string command_help(std::string_view program, const admin::Command& command);

}  // namespace warren::cli
