#include "server/offline.h"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include "server/stopped_node.h"

namespace warren::server {

std::optional<admin::Reply> carry_out_offline(config::Environment environment,
                                              admin::Request request) {
  using admin::Failure;
  using admin::Refusal;
  if (!is_forcing(request) && request.op != admin::Op::force_reset) return std::nullopt;
  // Otherwise the folder's path has the node's name in it.
  if (environment.find("RABBITMQ_MNESIA_DIR")) {
    const auto own = config::own_node_name(environment);
    if (!own || own->full != request.node) return std::nullopt;
  }
  environment.variables["RABBITMQ_NODENAME"] = request.node;
  const auto settings = config::load_settings(environment, false);
  if (!settings) return Refusal{Failure::bad_config, settings.error().message};

  struct stat found {};
  if (::stat(settings->data_folder.c_str(), &found) != 0) return std::nullopt;
  if (found.st_uid != ::geteuid()) {
    return Refusal{Failure::unavailable,
                   fmt::format("{} belongs to user {}; run the command as that user",
                               settings->data_folder, found.st_uid)};
  }
  auto folder = NodeFolder::open(settings->data_folder);
  if (!folder) return Refusal{Failure::unavailable, folder.error().message};
  WARREN_TRY(complete_member_name(request, environment));
  return StoppedNode(environment, *settings, *folder).carry_out(request);
}

}  // namespace warren::server
