#include "server/node.h"

#include <algorithm>

#include "admin/health.h"
#include "base/log.h"
#include "config/cookie.h"
#include "config/text.h"
#include "server/logs.h"
#include "server/systemd.h"

namespace warren::server {
namespace {

using admin::Failure;
using admin::Op;
using admin::Phase;
using admin::Refusal;

// A wait that is shorter than this is not worth a word.
constexpr Duration explanation_interval = 2s;
// How soon the node looks again at what nothing wakes it for, while somebody is waiting.
constexpr Duration poll_interval = 10ms;

Instant time_now() {
  return std::chrono::steady_clock::now();
}

admin::Reply reply_of(const Status& status) {
  return status ? admin::success() : Refusal{Failure::unavailable, status.error().message};
}

std::string describe_listeners(const config::Settings& settings) {
  std::vector<std::string> addresses;
  const auto add = [&](const runtime::ListenAddress& address, std::string_view note) {
    const std::string place = address.host.empty() ? "port " : address.host + ":";
    addresses.push_back(fmt::format("{}{}{}", place, address.port, note));
  };
  for (const auto& [name, address] : settings.amqp_listeners) add(address, "");
  for (const auto& [name, address] : settings.tls_listeners) add(address, " (TLS)");
  return addresses.empty() ? "no port" : config::joined(addresses, ", ");
}

}  // namespace

Node::Node(config::Environment environment, config::Settings settings,
           std::function<void(const std::string&)> on_booted)
    : environment_(std::move(environment)),
      settings_(std::move(settings)),
      on_booted_(std::move(on_booted)) {}

Status Node::run() {
  WARREN_TRY(open());
  WARREN_TRY(start_app());
  while (!ending_) {
    inbox_.run_tasks(
        std::min({expire_calls(), explain_at_, look_at_app_at_, resource_watch_.next()}));
    resource_watch_.set_disk_full(app_ && app_->is_disk_full());
    const bool has_measured = resource_watch_.refresh(time_now());
    if (app_ && has_measured && resource_watch_.should_return_memory()) app_->return_free_memory();
    if (app_) app_->set_alarms(resource_watch_.resources().alarms());
    follow_formation();
    follow_app();
    if (time_now() >= explain_at_) explain_wait();
  }
  systemd::tell_stopping();
  const Status stopped = stop_app();
  // Whoever hears that the node has stopped may start it again at once.
  folder_.reset();
  run_entry_.reset();
  for (const CallPointer& call : stoppers_) call->answer(reply_of(stopped));
  peer_port_.reset();
  return *ending_ ? stopped : *ending_;
}

void Node::request_stop() {
  inbox_.post([this] { ending_ = ending_.value_or(Status{}); });
}

Status Node::open() {
  if (config::is_announced(environment_, settings_.node)) {
    return Error{fmt::format("a node named {} is running already", settings_.node.full)};
  }
  const auto cookie = config::read_or_make_cookie(environment_);
  if (!cookie) return cookie.error();
  if (cookie->size() < config::safe_cookie_size_min) {
    log::warning("the cookie in {} is short enough to be guessed; use {} random letters or more",
                 config::cookie_source(environment_), config::safe_cookie_size_min);
  }
  auto folder = NodeFolder::open(settings_.data_folder);
  if (!folder) return folder.error();
  folder_ = std::move(*folder);

  const runtime::ListenAddress& address = settings_.peer_listener;
  auto port = runtime::PeerPort::open(
      {address, *cookie, [this](std::string text, runtime::AdminReply reply) {
         inbox_.post(
             [this, text = std::move(text), reply = std::move(reply)] { on_request(text, reply); });
       }});
  if (!port) return port.error();
  peer_port_ = std::move(*port);

  auto entry =
      config::RunEntry::create(environment_, settings_.node,
                               {address.host.empty() ? "127.0.0.1" : address.host, address.port});
  if (entry) {
    run_entry_.emplace(std::move(*entry));
  } else {
    log::warning("{}; meanwhile, call this node {}:{}", entry.error().message, settings_.node.full,
                 address.port);
  }
  return {};
}

Status Node::start_app() {
  if (is_started()) return {};
  if (!settings_.formation.is_wanted() || !folder_->is_blank()) return open_app();
  formation_.emplace(environment_, settings_, [this] { inbox_.post([] {}); });
  explain_at_ = time_now() + explanation_interval;
  return {};
}

Status Node::open_app() {
  const auto plugins = config::read_plugins(environment_);
  WARREN_TRY(plugins);
  const AskReport ask_report = [this, opening = ++apps_opened_](auto done) {
    inbox_.post([this, opening, done] {
      if (app_ && opening == apps_opened_) done(report());
    });
  };
  auto app = App::start(
      settings_, folder_->files(), *peer_port_, [this] { inbox_.post([] {}); }, ask_report);
  if (!app) return app.error();
  WARREN_TRY((*app)->set_plugins(*plugins));
  app_ = std::move(*app);
  holdings_.reset();
  stopped_because_.clear();
  explain_at_ = time_now() + explanation_interval;
  look_at_app_at_ = time_now();
  last_explanation_.clear();
  return {};
}

Status Node::stop_app() {
  formation_.reset();
  explain_at_ = never;
  answer_waiters(Refusal{Failure::unavailable, "the broker was stopped before it served"});
  if (!app_) return {};
  const std::unique_ptr<App> app = std::move(app_);
  handed_over_.clear();
  log::info("stopping the broker");
  const bool may_join = !ending_ && app->phase() != Phase::starting;
  auto definitions = may_join ? app->definitions_if_alone() : std::nullopt;
  const auto messages = app->stop();
  if (!messages) return messages.error();
  if (definitions) holdings_ = Holdings{*messages, std::move(*definitions)};
  log::info("the broker has stopped");
  systemd::tell_status("the broker is stopped");
  return {};
}

void Node::abandon_app(const Error& error, bool stays) {
  answer_waiters(reply_of(error));
  app_.reset();
  explain_at_ = never;
  handed_over_.clear();
  stopped_because_ = error.message;
  if (stays) {
    log::error("the broker is stopped: {}", error.message);
    systemd::tell_status("the broker is stopped: " + error.message);
  } else {
    ending_ = error;
  }
}

void Node::follow_app() {
  look_at_app_at_ = never;
  if (!app_ || ending_) return;
  if (const auto notice = app_->notice()) return yield(*notice);
  const Phase before = app_->phase();
  if (const Status refreshed = app_->refresh(); !refreshed) {
    return abandon_app(refreshed.error(), started_by_command_ && before == Phase::starting);
  }
  const Phase phase = app_->phase();
  if (phase == Phase::serving || phase == Phase::witnessing) answer_waiters(admin::success());
  if (!app_->answer_settled() || !waiters_.empty() || (on_booted_ && phase == Phase::starting)) {
    look_at_app_at_ = time_now() + poll_interval;
  }
  if (phase == before) return;
  if (phase == Phase::paused) return explain_wait();

  explain_at_ = never;
  last_explanation_.clear();
  std::string news = settings_.node.full;
  if (phase == Phase::witnessing) {
    news += " votes as a witness, and takes no clients";
  } else if (app_->overview().is_drained) {
    news += " runs, but is drained; revive lets clients in";
  } else {
    news += " serves AMQP on " + describe_listeners(settings_);
  }
  log::info("{}", news);
  systemd::tell_ready(news);
  if (const auto tell = std::exchange(on_booted_, nullptr)) tell(news);
}

void Node::explain_wait() {
  const std::string explanation = not_serving().message;
  explain_at_ = time_now() + explanation_interval;
  if (explanation == std::exchange(last_explanation_, explanation)) return;
  log::warning("{}", explanation);
  systemd::tell_status(explanation);
  if (const auto tell = std::exchange(on_booted_, nullptr)) tell(explanation);
}

// Returns when the next call expires.
Instant Node::expire_calls() {
  const Instant now = time_now();
  Instant next = never;
  std::erase_if(waiters_, [&](const Waiter& waiter) {
    if (waiter.deadline > now) {
      next = std::min(next, waiter.deadline);
      return false;
    }
    waiter.call->answer(Refusal{Failure::timed_out, not_serving().message});
    return true;
  });
  std::erase_if(handed_over_, [&](const HandedOver& handed) {
    if (handed.call.expired()) return true;
    if (handed.deadline > now) {
      next = std::min(next, handed.deadline);
      return false;
    }
    if (const CallPointer call = handed.call.lock()) app_->expire(call);
    return true;
  });
  return next;
}

void Node::on_request(const std::string& text, runtime::AdminReply reply) {
  auto request = admin::decode_request(text);
  if (!request) return reply(admin::encode_reply(request.error()));
  if (const auto named = complete_member_name(*request, environment_); !named) {
    return reply(admin::encode_reply(named.error()));
  }
  const auto call = std::make_shared<admin::Call>(std::move(*request), std::move(reply));
  // DNS gives a node the addresses of its peers, but not their names.
  const std::string& wanted = call->request.node;
  const bool is_by_address =
      call->request.op == Op::seek_cluster && wanted.find('@') == std::string::npos;
  if (wanted == settings_.node.full || is_by_address) return handle(call);
  call->answer(Refusal{Failure::unavailable,
                       fmt::format("cannot reach node {}: the node on that port is {}",
                                   call->request.node, settings_.node.full),
                       true});
}

void Node::handle(const CallPointer& call) {
  const Instant deadline = time_now() + call->request.timeout;
  if (const Op op = call->request.op; admin::command_of(op).topic == admin::Topic::health) {
    return call->answer(op == Op::set_memory_watermark || op == Op::set_disk_free_limit
                            ? resource_watch_.set_watermark(call->request)
                            : admin::check_health(call->request, settings_, report()));
  }
  if (is_forcing(call->request)) return force(call, deadline);
  switch (call->request.op) {
    case Op::ping:
      return call->answer(admin::success("Ping succeeded"));
    case Op::status:
      return call->answer(admin::status_reply(settings_, report()));
    case Op::cluster_status: {
      admin::NodeReport own = report();
      if (own.phase == Phase::serving) own.risks = app_->stop_risks();
      own.set_aside = folder_->set_aside();
      return call->answer(admin::cluster_status_reply(settings_, own));
    }
    case Op::set_log_level:
    case Op::rotate_logs:
      return call->answer(change_logs(settings_.logs, call->request));
    case Op::seek_cluster:
      return call->answer(admin::prospect_reply(settings_, folder_->is_blank()));
    case Op::follow_plugins: {
      const std::vector<std::string>& names = call->request.rest;
      return call->answer(
          reply_of(app_ ? app_->set_plugins({names.begin(), names.end()}) : Status{}));
    }
    case Op::start_app:
      started_by_command_ |= !is_started();
      if (const Status started = start_app(); !started) return call->answer(reply_of(started));
      return waiters_.push_back({deadline, call});
    case Op::await_startup:
      if (!is_started()) return call->answer(not_serving());
      return waiters_.push_back({deadline, call});
    case Op::stop_app:
      return call->answer(reply_of(stop_app()));
    case Op::stop:
    case Op::shutdown:
      request_stop();
      return stoppers_.push_back(call);
    case Op::join_cluster:
    case Op::reset:
    case Op::force_reset:
    case Op::change_cluster_node_type:
      return call->answer(change_stopped_node(call->request));
    default:
      return hand_over(call, deadline);
  }
}

void Node::hand_over(const CallPointer& call, Instant deadline) {
  const Op op = call->request.op;
  const Phase phase = app_ ? app_->phase() : Phase::stopped;
  if (phase == Phase::serving || (phase == Phase::witnessing && op == Op::admit_node)) {
    handed_over_.push_back({deadline, call});
    return app_->carry_out(call);
  }
  Refusal refusal = not_serving();
  if (!is_started() && op != Op::admit_node) refusal.failure = Failure::usage;
  if (op == Op::forget_cluster_node && phase != Phase::witnessing) {
    refusal.message += ". With --offline, this node forgets the other and goes on by force";
  }
  call->answer(refusal);
}

void Node::answer_waiters(const admin::Reply& reply) {
  for (const Waiter& waiter : std::exchange(waiters_, {})) waiter.call->answer(reply);
}

admin::NodeReport Node::report() {
  admin::NodeReport report{.phase = app_ ? app_->phase() : Phase::stopped,
                           .uptime = time_now() - born_,
                           .resources = resource_watch_.resources()};
  if (app_) {
    report.overview = app_->overview();
    report.web_listeners = app_->web_listeners();
    auto cluster = app_->cluster_status();
    if (!cluster) {
      report.explanation = "its controller does not answer";
      return report;
    }
    report.cluster = std::move(*cluster);
    // Clients are kept for a few seconds after the lease has run out, but are not served.
    if (report.phase == Phase::serving && !report.cluster.has_lease) report.phase = Phase::paused;
    report.explanation = admin::explain(settings_.node.full, report.phase, report.cluster);
  } else if (formation_) {
    report.phase = Phase::starting;
    report.explanation = formation_->obstacle();
  } else {
    if (auto members = controller::Controller::stored_members(folder_->files())) {
      report.cluster.members = std::move(*members);
    }
    report.explanation =
        stopped_because_.empty() ? "the broker is stopped; start_app starts it" : stopped_because_;
  }
  return report;
}

Refusal Node::not_serving() {
  const admin::NodeReport own = report();
  const bool is_witness = own.phase == Phase::witnessing && own.explanation.empty();
  return {Failure::unavailable,
          fmt::format("{} is not serving: {}", settings_.node.full,
                      is_witness ? "it is a witness; ask another node" : own.explanation)};
}

}  // namespace warren::server
