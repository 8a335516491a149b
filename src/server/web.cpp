#include "server/web.h"

#include "base/log.h"
#include "management/dispatcher.h"
#include "management/logins.h"
#include "publishing/firehose.h"
#include "runtime/http_server.h"
#include "runtime/tls_service.h"

namespace warren::server {
namespace {

class WebServices final : public Web, management::Host {
 public:
  WebServices(const config::Settings& settings, runtime::Loop& first_shard, admin::Broker broker,
              AskReport ask_report, std::unique_ptr<runtime::HttpServer> server)
      : settings_(settings),
        first_shard_(first_shard),
        broker_(broker),
        ask_report_(std::move(ask_report)),
        management_(*this, management::management_routes(), settings.web.management.path),
        prometheus_(*this, management::prometheus_routes(), settings.web.prometheus.path,
                    "/metrics"),
        server_(std::move(server)) {}

  Status plan_ports() {
    WARREN_TRY(
        plan(config::management_plugin, "management", "", management_, settings_.web.management));
    return plan(config::prometheus_plugin, "prometheus", "/prometheus", prometheus_,
                settings_.web.prometheus);
  }

  Status follow(const config::PluginNames& plugins) override {
    for (Port& port : ports_) {
      if (!plugins.contains(port.plugin)) {
        port.listener.reset();
      } else if (!port.listener) {
        WARREN_TRY(open(port));
      }
    }
    return {};
  }

  std::vector<admin::WebListener> listeners() const override {
    std::vector<admin::WebListener> open;
    for (const Port& port : ports_) {
      if (port.listener) open.push_back({port.protocol, port.terms.address});
    }
    return open;
  }

  void stop() override {
    ports_.clear();
    server_->stop();
  }

 private:
  struct Port {
    std::string_view plugin;
    std::string key;  // The setting that moves it.
    std::string protocol;
    bool is_optional = false;
    runtime::HttpPort terms;
    std::unique_ptr<runtime::HttpListener> listener;
  };

  Status plan(std::string_view plugin, const std::string& keys, const std::string& protocol_end,
              management::Dispatcher& dispatcher, const config::WebSite& site) {
    const io::HttpHandler handler = [&dispatcher](auto request, auto respond) {
      dispatcher.dispatch(std::move(request), std::move(respond));
    };
    if (site.plain.port != 0) {
      ports_.push_back({plugin, keys + ".tcp.port", "http" + protocol_end, site.has_usual_port,
                        runtime::HttpPort{site.plain, nullptr, site.limits, handler}});
    }
    if (site.secured.port == 0) return {};
    const auto tls = runtime::TlsService::start(site.tls, nullptr);
    if (!tls) return Error{keys + ".ssl: " + tls.error().message};
    ports_.push_back({plugin, keys + ".ssl.port", "https" + protocol_end, false,
                      runtime::HttpPort{site.secured, *tls, site.limits, handler}});
    return {};
  }

  Status open(Port& port) {
    auto listener = server_->listen(port.terms);
    if (listener) {
      port.listener = std::move(*listener);
      log::info("{} is served on port {}", port.protocol, port.terms.address.port);
      return {};
    }
    if (!port.is_optional) return Error{port.key + ": " + listener.error().message};
    log::warning("{}; this node goes on without {} until {} gives it a port of its own",
                 listener.error().message, port.plugin, port.key);
    return {};
  }

  const config::Settings& settings() const override { return settings_; }
  admin::Broker broker() override { return broker_; }
  management::Logins& logins() override { return logins_; }
  publishing::Firehose& firehose() override { return firehose_; }
  void on_shard(std::function<void()> task) override { first_shard_.post(std::move(task)); }
  void off_shard(std::function<void()> task) override { server_->post(std::move(task)); }
  void after(Duration delay, std::function<void()> task) override {
    server_->post_after(delay, [this, due = std::move(task)] { on_shard(due); });
  }
  void report(std::function<void(const admin::NodeReport&)> done) override {
    ask_report_([this, done](admin::NodeReport report) {
      on_shard([done, made = std::move(report)] { done(made); });
    });
  }

  const config::Settings& settings_;
  runtime::Loop& first_shard_;
  const admin::Broker broker_;
  const AskReport ask_report_;
  management::Logins logins_;
  publishing::Firehose firehose_{broker_.gateway, settings_.node.full,
                                 settings_.sessions.flow_bytes};
  management::Dispatcher management_;
  management::Dispatcher prometheus_;
  std::unique_ptr<runtime::HttpServer> server_;
  std::vector<Port> ports_;
};

}  // namespace

Result<std::unique_ptr<Web>> Web::create(const config::Settings& settings,
                                         runtime::Loop& first_shard, admin::Broker broker,
                                         AskReport ask_report) {
  auto server = runtime::HttpServer::start();
  WARREN_TRY(server);
  auto web = std::make_unique<WebServices>(settings, first_shard, broker, std::move(ask_report),
                                           std::move(*server));
  WARREN_TRY(web->plan_ports());
  return std::unique_ptr<Web>(std::move(web));
}

}  // namespace warren::server
