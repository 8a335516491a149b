#include "admin/import.h"

#include <fmt/core.h>

#include <algorithm>
#include <boost/json/stream_parser.hpp>

#include "admin/commands.h"
#include "admin/fields.h"
#include "admin/parameters.h"
#include "admin/passwords.h"
#include "base/contains.h"
#include "config/files.h"
#include "config/text.h"

namespace warren::admin {
namespace {

using definitions::Import;

Result<json::value> parse_definitions_text(std::string_view text) {
  const auto content = config::without_byte_order_mark(text);
  if (!content) return content.error();
  json::parse_options options;
  options.allow_invalid_utf8 = true;
  options.max_depth = amqp::nesting_max + 6;
  json::stream_parser parser({}, options);
  json::error_code failure;
  const std::string_view read = content->substr(0, parser.write(*content, failure));
  if (!failure) parser.finish(failure);
  if (!failure) return parser.release();
  if (failure == json::error::too_deep) {
    return Error{fmt::format("the JSON is nested more than {} deep", options.max_depth)};
  }
  return Error{fmt::format("line {}: this is not JSON: {}",
                           1 + std::count(read.begin(), read.end(), '\n'), failure.message())};
}

definitions::SetPolicy read_policy(Fields& fields, std::string vhost, std::string name,
                                   bool is_operator) {
  const std::string kind = fields.optional_text("apply-to").value_or("all");
  const auto apply_to = definitions::parse_apply_to(kind);
  if (!apply_to) fields.fail(fmt::format("a policy cannot apply to '{}'", kind));
  return {{std::move(vhost), std::move(name), is_operator, fields.text("pattern"),
           apply_to.value_or(definitions::ApplyTo::all), fields.number("priority", 0),
           fields.table("definition")}};
}

void sort_by_kind(Import& import) {
  std::stable_sort(import.entries.begin(), import.entries.end(), [](const auto& a, const auto& b) {
    return a.change.index() < b.change.index();
  });
}

// Turns one entry of the file into changes. There is a method for each list.
class EntryReader {
 public:
  EntryReader(const json::value& entry, const std::string& default_vhost)
      : fields_(entry), default_vhost_(default_vhost) {}

  void vhost() {
    definitions::AddVhost vhost{fields_.text("name")};
    const json::value* nested = fields_.find("metadata");
    Fields metadata = nested != nullptr && nested->is_object() ? Fields(*nested) : fields_;
    vhost.description = metadata.optional_text("description");
    vhost.tags = metadata.words("tags");
    vhost.default_queue_type = metadata.optional_text("default_queue_type");
    if (!vhost.default_queue_type) {
      vhost.default_queue_type = fields_.optional_text("default_queue_type");
    }
    if (!metadata.status()) fields_.fail(metadata.status().error().message);
    changes_.emplace_back(vhost);
    add_limits(Holder::vhost, vhost.name);
  }

  void user() {
    const std::string name = fields_.text("name");
    changes_.emplace_back(definitions::AddUser{
        {name, password(), fields_.words("tags").value_or(std::vector<std::string>())}, true});
    add_limits(Holder::user, name);
  }

  void permission() {
    changes_.emplace_back(
        definitions::SetPermissions{{fields_.text("user"), its_vhost(), fields_.text("configure"),
                                     fields_.text("write"), fields_.text("read")}});
  }

  void topic_permission() {
    changes_.emplace_back(definitions::SetTopicPermissions{
        {fields_.text("user"), its_vhost(), fields_.text("exchange"), fields_.text("write"),
         fields_.text("read")}});
  }

  void parameter() {
    const std::string component = fields_.text("component");
    const std::string name = fields_.text("name");
    add(read_parameter(its_vhost(), component, name, fields_.required("value")));
  }

  void global_parameter() {
    std::string name = fields_.text("name");
    if (name == "internal_cluster_id") return;  // It belongs to the cluster that wrote the file.
    changes_.emplace_back(definitions::SetGlobalParameter{
        global_parameter_of(std::move(name), fields_.required("value"))});
  }

  void policy() {
    changes_.emplace_back(read_policy(fields_, its_vhost(), fields_.text("name"), false));
  }

  void queue() {
    definitions::DeclareQueue queue{.vhost = its_vhost(),
                                    .name = fields_.text("name"),
                                    .server_named = true,
                                    .durable = fields_.flag("durable", true),
                                    .auto_delete = fields_.flag("auto_delete", false),
                                    .arguments = fields_.table("arguments")};
    if (queue.name.empty()) fields_.fail("a queue needs a name");
    const std::string type = fields_.optional_text("type").value_or("classic");
    if (lists("quorum stream", type) && !queue.arguments.contains("x-queue-type")) {
      queue.arguments.append("x-queue-type", std::string_view(type));
    }
    changes_.emplace_back(std::move(queue));
  }

  void exchange() {
    changes_.emplace_back(definitions::DeclareExchange{
        its_vhost(), fields_.text("name"), fields_.text("type"), fields_.flag("durable", true),
        fields_.flag("auto_delete", false), fields_.flag("internal", false),
        fields_.table("arguments")});
  }

  void binding() {
    using definitions::ResourceKind;
    const std::string kind = fields_.text("destination_type");
    if (!lists("queue exchange", kind))
      fields_.fail("'destination_type' must be queue or exchange");
    definitions::BindingRecord binding{
        its_vhost(),
        fields_.text("source"),
        kind == "queue" ? ResourceKind::queue : ResourceKind::exchange,
        fields_.text("destination"),
        fields_.optional_text("routing_key").value_or(""),
        fields_.table("arguments")};
    // Every queue is bound to the default exchange by its name.
    if (binding.source.empty() && binding.routing_key == binding.destination) return;
    changes_.emplace_back(definitions::Bind{std::move(binding)});
  }

  Result<definitions::Request> first_change() {
    WARREN_TRY(fields_.status());
    if (changes_.empty()) return Error{"that cannot be set"};
    return std::visit([](auto& change) { return definitions::Request(std::move(change)); },
                      changes_.front());
  }

  Result<std::vector<Import::Change>> take_changes() {
    WARREN_TRY(fields_.status());
    return std::move(changes_);
  }

  // `place` is like "queues[3]".
  Status add_to(Import& import, std::string place) {
    for (const char* key : {"name", "user", "destination"}) {
      const json::value* name = fields_.find(key);
      if (name != nullptr && name->is_string()) {
        place += fmt::format(" '{}'", std::string_view(name->get_string()));
      }
    }
    if (!fields_.status()) return Error{place + ": " + fields_.status().error().message};
    for (Import::Change& change : changes_) import.entries.push_back({place, std::move(change)});
    return {};
  }

 private:
  std::string its_vhost() { return fields_.optional_text("vhost").value_or(default_vhost_); }

  template <class Change>
  void add(Result<Change> change) {
    if (!change) return fields_.fail(change.error().message);
    changes_.emplace_back(std::move(*change));
  }

  void add_limits(Holder holder, const std::string& name) {
    const json::value* limits = fields_.find("limits");
    if (limits == nullptr || *limits == json::array()) return;
    add(read_limits(holder, name, pairs_as_object(*limits)));
  }

  definitions::PasswordHash password() {
    using definitions::HashAlgorithm;
    const std::string text = fields_.optional_text("password_hash").value_or("");
    if (const auto plain = fields_.optional_text("password"); plain && !plain->empty()) {
      if (!text.empty()) fields_.fail("give 'password' or 'password_hash', not both");
      return hash_new_password(*plain);
    }
    if (text.empty()) return {};
    // Old files name no algorithm, but the hash's length tells.
    const auto named = fields_.optional_text("hashing_algorithm");
    for (const auto algorithm :
         {HashAlgorithm::sha256, HashAlgorithm::sha512, HashAlgorithm::md5}) {
      if (named && definitions::parse_hash_algorithm(*named) != algorithm) continue;
      if (auto hash = definitions::from_base64(text, algorithm)) return *hash;
    }
    fields_.fail(fmt::format("'password_hash' is not a hash that Warren can check with {}",
                             named.value_or("SHA-256, SHA-512 or MD5")));
    return {};
  }

  Fields fields_;
  const std::string& default_vhost_;
  std::vector<Import::Change> changes_;
};

constexpr std::pair<std::string_view, void (EntryReader::*)()> entry_lists[] = {
    {"vhosts", &EntryReader::vhost},
    {"users", &EntryReader::user},
    {"permissions", &EntryReader::permission},
    {"topic_permissions", &EntryReader::topic_permission},
    {"parameters", &EntryReader::parameter},
    {"global_parameters", &EntryReader::global_parameter},
    {"policies", &EntryReader::policy},
    {"queues", &EntryReader::queue},
    {"exchanges", &EntryReader::exchange},
    {"bindings", &EntryReader::binding},
};

// Exports have other keys too, such as versions, but no other list of objects.
Status refuse_unknown_lists(const json::object& file) {
  std::vector<std::string> known;
  for (const auto& [name, read] : entry_lists) known.emplace_back(name);
  for (const auto& field : file) {
    const json::array* list = field.value().if_array();
    const std::string_view key = field.key();
    if (list == nullptr || list->empty() || !list->front().is_object()) continue;
    if (contains(known, key)) continue;
    return Error{fmt::format("definitions have no '{}'{}", key, config::suggestion(key, known))};
  }
  return {};
}

Status walk_lists(std::string_view text, const std::string& vhost, bool is_for_one_vhost,
                  const std::function<Status(const EntryPlace&, EntryReader&)>& visit) {
  auto file = parse_definitions_text(text);
  if (!file) return file.error();
  if (!file->is_object()) return Error{"definitions must be a JSON object"};
  WARREN_TRY(refuse_unknown_lists(file->get_object()));

  for (const auto& [name, read] : entry_lists) {
    json::value* list = file->get_object().if_contains(name);
    if (list == nullptr || list->is_null()) continue;
    if (is_for_one_vhost && !lists("parameters policies queues exchanges bindings", name)) continue;
    if (!list->is_array()) return Error{fmt::format("'{}' must be a list", name)};
    std::size_t index = 0;
    for (json::value& entry : list->get_array()) {
      if (is_for_one_vhost && entry.is_object()) entry.get_object().erase("vhost");
      EntryReader reader(entry, vhost);
      (reader.*read)();
      WARREN_TRY(visit({name, index++}, reader));
    }
  }
  return {};
}

Result<Import> read_lists(std::string_view text, const std::string& vhost, bool is_for_one_vhost) {
  Import import;
  const auto add = [&](const EntryPlace& place, EntryReader& reader) {
    return reader.add_to(import, fmt::format("{}[{}]", place.list, place.index));
  };
  WARREN_TRY(walk_lists(text, vhost, is_for_one_vhost, add));
  sort_by_kind(import);
  return import;
}

}  // namespace

Result<Import::Change> read_parameter(const std::string& vhost, std::string_view component,
                                      const std::string& name, const json::value& value) {
  if (component == "vhost-limits") {
    auto limits = read_limits(Holder::vhost, vhost, pairs_as_object(value));
    if (!limits) return limits.error();
    return Import::Change(std::move(*limits));
  }
  if (component == "policy" || component == "operator_policy") {
    Fields fields(value);
    definitions::SetPolicy policy = read_policy(fields, vhost, name, component != "policy");
    WARREN_TRY(fields.status());
    return Import::Change(std::move(policy));
  }
  if (component == "shovel" || component.starts_with("federation")) {
    return Error{fmt::format("component '{}' cannot be honoured: Warren has no {}", component,
                             component == "shovel" ? "shovels" : "federation")};
  }
  return Error{fmt::format(
      "there is no component '{}', only vhost-limits, policy and operator_policy", component)};
}

Result<Import> read_definitions(std::string_view text, const std::string& vhost) {
  return read_lists(text, vhost, false);
}

Result<Import> read_vhost_definitions(std::string_view text, const std::string& vhost) {
  return read_lists(text, vhost, true);
}

Status read_each_entry(std::string_view text, const std::string& vhost, const EntryVisitor& visit) {
  return walk_lists(text, vhost, false, [&](const EntryPlace& place, EntryReader& reader) {
    visit(place, reader.take_changes());
    return Status();
  });
}

Result<definitions::Request> read_entry(std::string_view list, const json::value& entry) {
  const std::string no_vhost;
  EntryReader reader(entry, no_vhost);
  for (const auto& [name, read] : entry_lists) {
    if (name == list) (reader.*read)();
  }
  return reader.first_change();
}

Result<Import> load_definitions(const std::string& path, const std::string& vhost) {
  Import all;
  for (const std::string& file :
       config::exists(path + "/") ? config::matching_paths(path + "/*.json") : std::vector{path}) {
    const auto text = config::read_file(file, definitions_bytes_max);
    if (!text) return text.error();
    auto import = read_definitions(*text, vhost);
    if (!import) return Error{file + ": " + import.error().message};
    for (Import::Entry& entry : import->entries) {
      all.entries.push_back({file + ": " + entry.label, std::move(entry.change)});
    }
  }
  sort_by_kind(all);
  return all;
}

}  // namespace warren::admin
