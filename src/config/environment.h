#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "base/result.h"

namespace warren::config {

// What a process learns from its surroundings.
struct Environment {
  std::map<std::string, std::string, std::less<>> variables;
  std::string host_name = "localhost";
  std::string config_folder = "/etc/rabbitmq";
  std::string shared_home = "/var/lib/rabbitmq";
  std::string temporary_folder = "/tmp";

  static Environment of_process();
  // This process's own, with what rabbitmq-env.conf adds.
  static Result<Environment> load();
  // Adds the variables from rabbitmq-env.conf that are not set already.
  Status add_env_file();

  // An empty variable counts as unset.
  std::optional<std::string> find(std::string_view name) const;
};

}  // namespace warren::config
