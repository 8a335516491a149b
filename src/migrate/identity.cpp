#include "migrate/identity.h"

#include <fmt/core.h>

#include "migrate/link.h"
#include "runtime/entropy.h"

namespace warren::migrate {
namespace {

Status await_change(client::Poller& poller, Link& link) {
  const Link::State state = link.state();
  while (true) {
    link.tick(client::read_clock());
    link.flush();
    if (link.state() == Link::State::failed) return link.failure();
    if (link.state() != state) return {};
    WARREN_TRY(poller.wait(client::read_clock() + 100ms));
  }
}

}  // namespace

Result<bool> check_distinct(const Options& options, const Target& target,
                            const std::string& vhost) {
  auto poller = client::Poller::create();
  WARREN_TRY(poller);
  std::vector<client::Uri> uri{options.source.amqp};
  uri[0].vhost = vhost;
  const std::string mark = fmt::format("migrate {:016x}", runtime::secure_random_number());
  Link link(*poller, uri, Link::End::source, 0, mark);
  link.open(client::read_clock());
  WARREN_TRY(await_change(*poller, link));
  const Result<bool> is_same =
      link.is_to_warren() ? target.has_connection(uri[0].user, mark) : Result<bool>(false);
  link.close();
  WARREN_TRY(await_change(*poller, link));
  WARREN_TRY(is_same);
  if (*is_same) return Error{"the source and the target are the same cluster"};
  return link.is_to_warren();
}

}  // namespace warren::migrate
