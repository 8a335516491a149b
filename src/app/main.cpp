#include <fmt/core.h>
#include <sysexits.h>

#include <cstdlib>
#include <string>
#include <vector>

#include "cli/ctl.h"
#include "cli/local.h"
#include "config/text.h"
#include "migrate/migrate.h"
#include "perf/perf.h"
#include "server/server.h"

namespace {

constexpr std::string_view usage = R"(Usage: warren <command> [arguments]

Warren is a message broker that stands in for a RabbitMQ cluster.

  local    Run a three-node cluster on this machine
  server   Run one node, as rabbitmq-server does
  ctl      Operate a node or its cluster, as rabbitmqctl does
  migrate  Bring over a running RabbitMQ's definitions and messages
  perf     Load any AMQP 0-9-1 broker and check what comes back

Each takes --help. warren --version shows the version.
)";

int run_subcommand(int argc, char** argv) {
  using namespace warren;
  const std::string_view command = argv[0];
  const std::vector<std::string> words(argv + 1, argv + argc);
  if (command == "server") return server::run(words);
  if (command == "ctl") return cli::run_ctl("warren ctl", words);
  if (command == "local") return cli::run_local(words);
  if (command == "migrate") return migrate::run(argc, argv);
  if (command == "perf") return perf::run(argc, argv);
  if (command == "--version" || command == "version") {
    fmt::print("warren {}\n", WARREN_VERSION);
    return EXIT_SUCCESS;
  }
  if (command == "--help" || command == "-h" || command == "help") {
    fmt::print("{}", usage);
    return EXIT_SUCCESS;
  }
  fmt::print(stderr, "Error: there is no command '{}'{}\n\n{}", command,
             config::suggestion(command, {"local", "server", "ctl", "migrate", "perf"}), usage);
  return EX_USAGE;
}

}  // namespace

int main(int argc, char** argv) {
  const std::string_view path = argc > 0 ? argv[0] : "";
  const std::string_view program = path.substr(path.rfind('/') + 1);
  if (program == "rabbitmq-server") return warren::server::run({argv + 1, argv + argc});
  if (program.starts_with("rabbitmq"))
    return warren::cli::run_ctl(program, {argv + 1, argv + argc});
  if (argc > 1) return run_subcommand(argc - 1, argv + 1);
  fmt::print(stderr, "{}", usage);
  return EX_USAGE;
}
