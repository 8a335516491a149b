#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "admin/peers.h"
#include "server/node_folder.h"

namespace warren::server {

// What a broker held when it stopped.
struct Holdings {
  std::uint64_t messages = 0;  // In durable queues.
  std::string definitions;     // As JSON, if the node was a cluster of one.
};

// The commands that change the membership of a node whose broker is not running. They block.
class StoppedNode {
 public:
  StoppedNode(const config::Environment& environment, const config::Settings& settings,
              NodeFolder& folder)
      : environment_(environment), settings_(settings), folder_(folder) {}

  admin::Reply carry_out(const admin::Request& request,
                         const std::optional<Holdings>& holdings = std::nullopt);
  // After an error here, only a new boot can tell which files are the current ones.
  const Status& folder_health() const { return folder_health_; }

 private:
  admin::Consent read_members();
  admin::Reply join(const admin::Request& request, const std::optional<Holdings>& holdings);
  admin::Consent check_nothing_is_left_behind(const std::optional<Holdings>& holdings) const;
  admin::Reply reset();
  admin::Reply force_reset();
  admin::Reply change_type(const std::string& type);
  admin::Reply force_boot(const std::optional<std::string>& forgetting);
  admin::Refusal folder_failed(const Error& error);

  const config::Environment& environment_;
  const config::Settings& settings_;
  NodeFolder& folder_;
  controller::Member self_;
  admin::Members peers_;
  Status folder_health_;
};

// Whether it starts a new generation: force_boot, or forget_cluster_node --offline.
bool is_forcing(const admin::Request& request);
// Gives the name of the node to forget its host, if it was left out.
admin::Consent complete_member_name(admin::Request& request,
                                    const config::Environment& environment);

}  // namespace warren::server
