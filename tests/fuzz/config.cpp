// Text that an operator writes, or an HTTP client sends. The first byte picks the reader.

#include <fmt/core.h>
#include <sys/mman.h>
#include <unistd.h>

#include "admin/export.h"
#include "admin/import.h"
#include "base/base64.h"
#include "client/uri.h"
#include "config/files.h"
#include "config/keys.h"
#include "config/plugins.h"
#include "definitions/pattern.h"
#include "definitions/planner.h"
#include "fuzz/target.h"
#include "management/admission.h"
#include "management/browsers.h"
#include "management/encodings.h"
#include "management/url.h"
#include "runtime/http_codec.h"

namespace warren::fuzz {
namespace {

constexpr std::string_view sample_conf = R"(# A comment
listeners.tcp.local = [::1]:5672
listeners.ssl.default = 5671
ssl_options.verify = verify_peer
ssl_options.versions.1 = tlsv1.3
ssl_cert_login_from = common_name
auth_mechanisms.1 = PLAIN
auth_backends.1 = internal
default_pass = 'a#b'
default_user_tags.monitoring = true
loopback_users = none
frame_max = 8192
consumer_timeout = 1000
vm_memory_high_watermark.relative = 0.4
disk_free_limit.absolute = 2GB
warren.message_memory = 64MiB
cluster_formation.peer_discovery_backend = classic_config
cluster_formation.classic_config.nodes.1 = rabbit@a
cluster_formation.node_type = ram
queue_master_locator = min-masters
log.console.level = debug
net_ticktime = 60
)";

constexpr std::string_view sample_access = R"({
"vhosts":[{"name":"v","metadata":{"description":"d","tags":["t"],"default_queue_type":"quorum"}}],
"users":[{"name":"u","password_hash":"","hashing_algorithm":"rabbit_password_hashing_sha512",
  "tags":"administrator,monitoring","limits":{"max-channels":5}}],
"permissions":[{"user":"u","vhost":"v","configure":"^a","write":".*","read":""}],
"topic_permissions":[{"user":"u","vhost":"v","exchange":"amq.topic","write":"^{username}","read":""}],
"global_parameters":[{"name":"cluster_name","value":"c"},{"name":"g","value":{"a":[1.5,null]}}],
"parameters":[{"vhost":"v","component":"vhost-limits","name":"limits","value":{"max-queues":9}},
  {"vhost":"v","component":"operator_policy","name":"o",
   "value":{"pattern":"","apply-to":"queues","priority":1,"definition":{"max-length":5}}}]})";

constexpr std::string_view sample_topology = R"({
"policies":[{"name":"p","pattern":"^q","apply-to":"all","priority":-1,"definition":
  {"ha-mode":"nodes","ha-params":["rabbit@a"],"ha-sync-mode":"manual","message-ttl":5}}],
"queues":[{"name":"q","durable":true,"auto_delete":false,"type":"classic",
  "arguments":{"x-max-priority":3,"x-dead-letter-exchange":"x"}}],
"exchanges":[{"name":"x","type":"x-delayed-message","durable":true,"internal":false,
  "arguments":{"x-delayed-type":"headers"}}],
"bindings":[{"source":"x","destination":"q","destination_type":"queue","routing_key":"a.#",
  "arguments":{"x-match":"all","n":[true,2.5,{"k":null}]}}]})";

bool run_conf(std::string_view text) {
  const auto entries = config::parse_conf(text, "rabbitmq.conf");
  config::Settings settings;
  const Status applied = entries ? apply_entries(*entries, settings) : entries.error();
  WARREN_CHECK(applied || applied.error().message.starts_with("rabbitmq.conf"));
  return static_cast<bool>(applied);
}

bool run_env_file(std::string_view text) {
  const config::Descriptor file(::memfd_create("rabbitmq-env.conf", MFD_CLOEXEC));
  WARREN_CHECK(::write(file.get(), text.data(), text.size()) == std::ssize(text));
  config::Environment environment{
      {{"RABBITMQ_CONF_ENV_FILE", fmt::format("/proc/self/fd/{}", file.get())}}};
  return environment.add_env_file() && own_node_name(environment) && own_peer_port(environment);
}

bool run_plugins(std::string_view text) {
  const auto names = config::parse_plugins(text);
  if (!names) return false;
  for (const std::string& name : *names) WARREN_CHECK(text.find(name) != std::string_view::npos);
  return true;
}

bool run_node_name(std::string_view text) {
  const auto name = config::parse_node_name(text, {});
  if (!name) return false;
  // It names the data folder.
  WARREN_CHECK(name->full.find_first_of(std::string_view("/\0", 2)) == std::string::npos);
  WARREN_CHECK(config::parse_node_name(name->full, {})->full == name->full);
  return true;
}

bool run_uri(std::string_view text) {
  const auto uri = client::Uri::parse(text);
  if (uri) WARREN_CHECK(uri->port != 0);
  return static_cast<bool>(uri);
}

// The first line is the pattern, which is looked for in the whole text.
bool run_pattern(std::string_view text) {
  const auto pattern = definitions::Pattern::compile(text.substr(0, text.find('\n')));
  return pattern && pattern->found_in(text);
}

// What the node would export afterwards.
std::optional<std::string> import_into_new_node(std::string_view text) {
  const auto import = admin::read_definitions(text, "/");
  if (!import) return std::nullopt;
  std::uint64_t queues = 0;
  const definitions::PlanContext context{
      [&](const auto& /*queue*/) { return QueueId{++queues}; },
      [](const auto&... /*unused*/) { return controller::Placement{.in_sync = {{}}}; }};
  definitions::Catalog catalog;
  catalog.apply(*plan(catalog, definitions::AddVhost{"/"}, context));
  const auto edit = plan(catalog, *import, context);
  if (!edit) return std::nullopt;
  check_codec_round_trip(*edit);
  catalog.apply(*edit);
  return admin::export_definitions(catalog);
}

// An export is a backup, so whatever got in must come out in a form that gets in again.
bool run_definitions(std::string_view text) {
  const std::optional<std::string> exported = import_into_new_node(text);
  if (exported) WARREN_CHECK(import_into_new_node(*exported));
  return exported.has_value();
}

bool run_target(std::string_view text) {
  const auto target = management::parse_target(text);
  if (!target) return false;
  std::string path;
  for (const std::string& segment : target->segments) {
    path += "/" + management::percent_encoded(segment);
  }
  WARREN_CHECK(management::parse_target(path + "/")->segments == target->segments);
  return true;
}

bool run_encodings(std::string_view text) {
  WARREN_CHECK(management::is_utf8(management::as_utf8(std::string(text))));
  WARREN_CHECK(bytes_of_base64(base64_of(text)) == text);
  return bytes_of_base64(text).has_value();
}

// The first line is the Content-Type.
bool run_form(std::string_view text) {
  const std::size_t end = std::min(text.find('\n'), text.size());
  return static_cast<bool>(management::uploaded_file(text.substr(0, end), text.substr(end)));
}

bool run_http_request(std::string_view bytes) {
  runtime::HttpReader reader(1 << 10);
  while (!reader.is_done()) {
    const auto used = reader.read(bytes);
    if (!used || *used == 0) return false;
    WARREN_CHECK(*used <= bytes.size());
    bytes.remove_prefix(*used);
  }
  const io::HttpRequest& request = reader.request();
  const config::WebSettings web{.cors_origins = {"http://a", "*"}};
  for (const auto& [name, value] : management::browser_headers(request, web)) {
    WARREN_CHECK(value.find_first_of("\r\n") == std::string::npos);
  }
  // Basic credentials are taken out of the header in the same way.
  const auto token = management::bearer_token_of(request);
  return !management::is_from_foreign_page(request, web) && run_target(request.target) && token &&
         run_encodings(*token);
}

struct Reader {
  bool (*run)(std::string_view text);
  std::string_view sample;
};

// Findings name a reader by its place here, so new ones go last.
constexpr Reader readers[] = {
    {run_conf, sample_conf},
    {run_env_file, "# A comment\nexport NODENAME=\"rabbit@${HOSTNAME}\"\nNODE_PORT='5673'\n"},
    {run_plugins, "% A comment\n[rabbitmq_management, 'rabbitmq_prometheus'].\n"},
    {run_node_name, "rabbit@host.example:25672"},
    {run_uri, "amqp://us%65r:secret@[::1]:5673/%2f"},
    {run_pattern, "(?i)^(amq\\.gen.*|[a-z]{2,}(?!x))$|q+\nqq"},
    {run_definitions, sample_access},
    {run_definitions, sample_topology},
    {run_target, "/api/queues/%2F/a%20b/?page=1&name=a+%5Eb&empty="},
    {run_encodings, "Z3Vlc3Q6 Z3Vlc3Q="},
    {run_form,
     "multipart/form-data; boundary=\"b\"\n--b\r\n"
     "Content-Disposition: form-data; name=\"file\"\r\n\r\n{}\r\n--b--\r\n"},
    {run_http_request,
     "POST /api/x?y=1 HTTP/1.1\r\nHost: h\r\nOrigin: http://a\r\nAuthorization: Bearer dTpw\r\n"
     "Transfer-Encoding: chunked\r\n\r\n2\r\n{}\r\n0\r\n\r\n"},
};

Inputs config_inputs() {
  Inputs inputs;
  for (const Reader& reader : readers) inputs.push_back(tagged(inputs.size(), reader.sample));
  return inputs;
}

bool run_config(std::string_view input) {
  const std::size_t place = take_byte(input);
  return place < std::size(readers) && readers[place].run(input);
}

}  // namespace

const Target config_target{"config", config_inputs, run_config};

}  // namespace warren::fuzz
