#include "cli/local.h"

#include <arpa/inet.h>
#include <fmt/core.h>
#include <sys/socket.h>
#include <sysexits.h>

#include <algorithm>
#include <cerrno>

#include "admin/client.h"
#include "base/contains.h"
#include "cli/children.h"
#include "config/cookie.h"
#include "config/files.h"
#include "config/settings.h"
#include "config/text.h"
#include "runtime/data_folder.h"

namespace warren::cli {
namespace {

constexpr std::string_view local_usage = R"(Usage: warren local [options]

Runs a cluster on this machine's loopback address, with every queue mirrored, until Ctrl-C.

  --nodes <count>  From 1 to 9 (default: 3)
  --port <port>    The first node's AMQP port; the others follow it (default: 5672)
  --data <folder>  Where the nodes keep their data and logs between runs (default: ./data)
)";

constexpr const char* loopback = "127.0.0.1";
// From a node's AMQP port.
constexpr int management_offset = config::default_management_port - config::default_amqp_port;
constexpr int prometheus_offset = config::default_prometheus_port - config::default_amqp_port;
// Written once the cluster has been set up, with the options that it was made for.
constexpr const char* layout_file = "layout";

struct Layout {
  std::uint16_t first_port = config::default_amqp_port;
  std::uint16_t node_count = 3;
  std::string folder = "data";

  std::string options() const {
    return fmt::format("--port {} --nodes {}", first_port, node_count);
  }
};

Result<Layout> parse_layout(const std::vector<std::string>& words) {
  constexpr std::uint16_t nodes_max = 9;
  Layout layout;
  for (auto word = words.begin(); word != words.end(); ++word) {
    const std::string name = word->substr(0, word->find('='));
    if (name != "--nodes" && name != "--port" && name != "--data") {
      return Error{fmt::format("unknown argument '{}'", *word)};
    }
    std::string value = word->substr(std::min(name.size() + 1, word->size()));
    if (name == *word && word + 1 != words.end()) value = *++word;
    if (value.empty()) return Error{name + " needs a value"};
    if (name == "--data") {
      layout.folder = value;
      continue;
    }
    const bool is_port = name == "--port";
    const auto number = config::parse_number(
        value, 1, is_port ? UINT16_MAX - config::peer_port_offset - nodes_max : nodes_max);
    if (!number) return Error{name + ": " + number.error().message};
    (is_port ? layout.first_port : layout.node_count) = static_cast<std::uint16_t>(*number);
  }
  return layout;
}

Status check_port_is_free(int port) {
  const config::Descriptor probe(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  const int on = 1;
  ::setsockopt(probe.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
  const sockaddr_in address{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
  if (::bind(probe.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0) {
    return {};
  }
  if (errno != EADDRINUSE) return config::system_error(fmt::format("cannot use port {}", port));
  return Error{fmt::format(
      "port {} is taken, perhaps by another broker; stop that, or choose other ports with --port",
      port)};
}

class LocalCluster {
 public:
  LocalCluster(Layout layout, config::Environment environment)
      : layout_(std::move(layout)), environment_(std::move(environment)) {
    // This cluster is not the machine's own node, so that node's settings do not apply.
    std::erase_if(environment_.variables, [](const auto& variable) {
      return variable.first.starts_with("RABBITMQ_") && variable.first != "RABBITMQ_ERLANG_COOKIE";
    });
    for (int index = 0; index < layout_.node_count; ++index) {
      const int port = layout_.first_port + index;
      nodes_.push_back({fmt::format("warren{}@localhost", port), "localhost",
                        static_cast<std::uint16_t>(port + config::peer_port_offset)});
    }
  }

  Status run() {
    Status outcome = start();
    if (outcome) {
      print_directions();
      while (!children_.interrupted() && children_.running() > 0) children_.watch(1h);
      outcome = Error{"no node is left"};
    }
    if (children_.interrupted()) outcome = {};
    if (children_.running() == 0) return outcome;
    fmt::print("Stopping ...\n");
    if (!children_.stop() && outcome) return Error{"not every node stopped cleanly"};
    return outcome;
  }

 private:
  static int amqp_port(const config::NodeName& node) {
    return node.port.value_or(0) - config::peer_port_offset;
  }
  std::string path(std::string_view name) const {
    return fmt::format("{}/{}", layout_.folder, name);
  }

  Status start() {
    for (const config::NodeName& node : nodes_) {
      for (const int offset :
           {0, management_offset, prometheus_offset, int{config::peer_port_offset}}) {
        WARREN_TRY(check_port_is_free(amqp_port(node) + offset));
      }
    }
    WARREN_TRY(config::read_or_make_cookie(environment_));
    WARREN_TRY(prepare_folder());
    for (const config::NodeName& node : nodes_) WARREN_TRY(launch(node));
    for (const config::NodeName& node : nodes_) WARREN_TRY(await_serving(node));
    if (config::exists(path(layout_file))) return {};

    // Each step is harmless when it is repeated after an interruption.
    for (const config::NodeName& node : std::span(nodes_).subspan(1)) WARREN_TRY(join(node));
    WARREN_TRY(command(nodes_.front(), {.op = admin::Op::set_policy,
                                        .arguments = {{"name", "mirror-all"},
                                                      {"pattern", ".*"},
                                                      {"definition", R"({"ha-mode":"all"})"},
                                                      {"priority", "-1"}}}));
    return io::replace_file(*files_, ".", layout_file, layout_.options());
  }

  Status prepare_folder() {
    auto files = runtime::open_data_folder(layout_.folder);
    if (!files) return files.error();
    files_ = std::move(*files);
    if (const auto made = io::read_file(*files_, layout_file); made && *made != layout_.options()) {
      return Error{fmt::format("{} holds a cluster made with {}; use those, or another --data",
                               layout_.folder, *made)};
    }
    WARREN_TRY(files_->make_folder("log"));
    WARREN_TRY(files_->make_folder("conf.d"));
    return io::replace_file(
        *files_, ".", "local.conf",
        fmt::format("# Rewritten at each start. Put your own settings in conf.d/*.conf.\n"
                    "distribution.listener.interface = {0}\nwarren.shards = {1}\n"
                    "management.tcp.ip = {0}\nmanagement.tcp.port = $(MANAGEMENT_PORT)\n"
                    "prometheus.tcp.ip = {0}\nprometheus.tcp.port = $(PROMETHEUS_PORT)\n",
                    loopback, std::max(config::usable_cores() / layout_.node_count, 1)));
  }

  Status launch(const config::NodeName& node) {
    config::Environment environment = environment_;
    environment.variables.insert({
        {"RABBITMQ_NODENAME", node.full},
        {"RABBITMQ_NODE_IP_ADDRESS", loopback},
        {"RABBITMQ_NODE_PORT", std::to_string(amqp_port(node))},
        {"RABBITMQ_MNESIA_BASE", layout_.folder},
        {"RABBITMQ_CONFIG_FILE", path("local.conf")},
        {"RABBITMQ_CONFIG_FILES", path("conf.d")},
        {"RABBITMQ_CONF_ENV_FILE", "/dev/null"},
        {"RABBITMQ_ADVANCED_CONFIG_FILE", "/dev/null"},
        {"RABBITMQ_ENABLED_PLUGINS_FILE", path("enabled_plugins")},
    });
    environment.variables["MANAGEMENT_PORT"] = std::to_string(amqp_port(node) + management_offset);
    environment.variables["PROMETHEUS_PORT"] = std::to_string(amqp_port(node) + prometheus_offset);
    return children_.launch(node.full, environment, path("log/" + node.full + ".log"));
  }

  Status command(const config::NodeName& node, const admin::Request& request) {
    const admin::Answer answer = admin::ask(environment_, node, request);
    if (answer) return {};
    return Error{fmt::format("{} on {}: {}", admin::command_of(request.op).name, node.full,
                             answer.error().message)};
  }

  // Asks in short turns, so as to notice Ctrl-C and a node's end.
  Status await_serving(const config::NodeName& node) {
    Instant explain_at = std::chrono::steady_clock::now() + 5s;
    while (true) {
      const Status serving = command(node, {.op = admin::Op::await_startup, .timeout = 200ms});
      if (serving) return {};
      if (std::chrono::steady_clock::now() >= explain_at) {
        fmt::print("Still trying {}\n", serving.error().message);
        explain_at += 30s;
      }
      children_.watch(10ms);
      if (children_.interrupted() || children_.running() < nodes_.size()) {
        return Error{"the cluster did not start"};
      }
    }
  }

  Status join(const config::NodeName& node) {
    const config::NodeName& first = nodes_.front();
    const std::string member = fmt::format("{}:{}", first.full, first.port.value_or(0));
    WARREN_TRY(command(node, {.op = admin::Op::stop_app}));
    WARREN_TRY(command(node, {.op = admin::Op::join_cluster, .arguments = {{"member", member}}}));
    return command(node, {.op = admin::Op::start_app});
  }

  void print_directions() const {
    fmt::print("Warren is running, with every queue on every node. Connect to any of them:\n\n");
    for (const config::NodeName& node : nodes_) {
      fmt::print("  amqp://guest:guest@{}:{}/    {}\n", loopback, amqp_port(node), node.full);
    }
    fmt::print(
        "\nLook inside:\n\n  http://{3}:{4}/    as guest, with the password guest\n"
        "  {0} ctl -n {1} cluster_status\n"
        "  {0} ctl -n {1} list_queues name messages leader members\n\n"
        "Data and logs are kept in {2}. Ctrl-C stops the cluster.\n",
        program_invocation_name, nodes_.front().full, layout_.folder, loopback,
        amqp_port(nodes_.front()) + management_offset);
  }

  const Layout layout_;
  config::Environment environment_;
  std::vector<config::NodeName> nodes_;
  std::unique_ptr<io::FileSystem> files_;
  Children children_;
};

}  // namespace

int run_local(const std::vector<std::string>& words) {
  if (contains(words, "--help")) {
    fmt::print("{}", local_usage);
    return EXIT_SUCCESS;
  }
  auto layout = parse_layout(words);
  if (!layout) {
    fmt::print(stderr, "Error: {}\n\n{}", layout.error().message, local_usage);
    return EX_USAGE;
  }
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  const Status outcome = LocalCluster(std::move(*layout), config::Environment::of_process()).run();
  if (outcome) return EXIT_SUCCESS;
  fmt::print(stderr, "Error: {}\n", outcome.error().message);
  return EXIT_FAILURE;
}

}  // namespace warren::cli
