#include "config/keys.h"

#include "config/key.h"
#include "config/text.h"

namespace warren::config {
namespace {

std::vector<Key> all_keys() {
  std::vector<Key> keys;
  for (const std::span<const Key> table :
       {broker_keys(), log_keys(), web_keys(), tls_keys(), foreign_keys()}) {
    keys.insert(keys.end(), table.begin(), table.end());
  }
  return keys;
}

Error unknown_key(const Entry& entry) {
  std::vector<std::string> known;
  const std::string last_part = entry.key.substr(entry.key.rfind('.') + 1);
  for (const Key& key : all_keys()) {
    for (const std::string_view pattern : split(key.patterns, ' ')) {
      known.emplace_back(pattern.substr(0, pattern.find('*')));
      if (pattern.ends_with('*')) known.back() += last_part;
    }
  }
  return Error{"there is no such key" + suggestion(entry.key, known)};
}

// A site that has no certificate of its own starts from ssl_options.
void complete_site(WebSite& site, const std::string& keys_start, std::uint16_t usual_port,
                   const std::vector<Entry>& entries, const Settings& settings) {
  site.has_usual_port = site.plain.port == 0 && site.secured.port == 0;
  if (site.has_usual_port) site.plain.port = usual_port;
  if (site.secured.port == 0 || !site.tls.certificate_file.empty()) return;
  Settings merged;
  merged.web.management.tls = merged.web.prometheus.tls = settings.tls;
  for (const Entry& entry : entries) {
    if (!entry.key.starts_with(keys_start)) continue;
    if (apply_as(entry.key, entry, merged)) site.tls = Assignment{merged, entry}.site().tls;
  }
}

}  // namespace

Status apply_as(std::string_view name, const Entry& entry, Settings& settings) {
  for (const Key& key : all_keys()) {
    for (const std::string_view pattern : split(key.patterns, ' ')) {
      const std::string_view stem = pattern.substr(0, pattern.find('*'));
      if (!name.starts_with(stem) || (name == stem) != (pattern == stem)) continue;
      return key.apply({settings, entry, std::string(name.substr(stem.size()))});
    }
  }
  return unknown_key(entry);
}

Status apply_entries(const std::vector<Entry>& entries, Settings& settings) {
  std::map<std::string_view, const Entry*> last;
  for (const Entry& entry : entries) {
    last[entry.key] = &entry;
    // A list in the file replaces the default one.
    if (entry.key.starts_with("auth_mechanisms.")) settings.sessions.mechanisms.clear();
  }
  for (const Entry& entry : entries) {
    if (last[entry.key] != &entry) continue;
    if (const Status applied = apply_as(entry.key, entry, settings); !applied) {
      return entry.error(applied.error().message);
    }
    if (entry.comment_touches_value) {
      settings.notices.push_back(
          entry.error("the value ends at '#'; put it in quotes if that is part of it").message);
    }
  }
  WebSettings& web = settings.web;
  complete_site(web.management, "management.ssl.", default_management_port, entries, settings);
  complete_site(web.prometheus, "prometheus.ssl.", default_prometheus_port, entries, settings);
  if (!last.contains("listeners.tcp") && settings.amqp_listeners.empty()) {
    settings.amqp_listeners["default"] = {.port = default_amqp_port};
  }
  return {};
}

}  // namespace warren::config
