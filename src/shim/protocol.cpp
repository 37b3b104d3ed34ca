#include "pgoloop/shim/protocol.hpp"

#include <array>
#include <charconv>

#include "pgoloop/support/hash.hpp"

namespace pgoloop::shim {
namespace {

// Each record type lists its fields once, for writing and for reading.
template <typename Visit, typename Config>
  requires std::is_same_v<std::remove_const_t<Config>, ShimConfig>
void fields(Config& c, const Visit& visit) {
  visit("configuring", c.configuring);
  visit("in_place", c.in_place);
  visit("record_inlines", c.record_inlines);
  visit("record_large_files_aside", c.record_large_files_aside);
  visit("clang", c.clang);
  visit("linker", c.linker);
  visit("ccache", c.ccache);
  visit("ccache_environment", c.ccache_environment);
  visit("thinlto_cache", c.thinlto_cache);
  visit("project", c.project);
  visit("checkout", c.checkout);
  visit("default_level", c.default_level);
  visit("compile_default", c.compile_defaults);
  visit("compile", c.compile_flags);
  visit("link_default", c.link_defaults);
  visit("link", c.link_flags);
  visit("distributed", c.distributed_flags);
  visit("conflicting", c.conflicting_flags);
}

template <typename Visit, typename Record>
  requires std::is_same_v<std::remove_const_t<Record>, CommandRecord>
void fields(Record& r, const Visit& visit) {
  visit("kind", r.kind);
  visit("directory", r.directory);
  visit("arg", r.argv);
  visit("first_appended", r.first_appended);
  visit("dropped", r.dropped);
  visit("source", r.source);
  visit("output", r.output);
  visit("output_hash", r.output_hash);
  visit("level", r.level);
  visit("level_defaulted", r.level_defaulted);
  visit("remarks", r.remarks);
  visit("exit_status", r.exit_status);
  visit("seconds", r.seconds);
}

struct Reads {
  std::string directory;
  std::string depfile;
};

template <typename Visit, typename Record>
  requires std::is_same_v<std::remove_const_t<Record>, Reads>
void fields(Record& r, const Visit& visit) {
  visit("directory", r.directory);
  visit("depfile", r.depfile);
}

template <typename T>
void write_field(std::string& out, std::string_view key, const T& value) {
  if constexpr (std::is_same_v<T, Strings>) {
    for (const std::string& each : value) write_field(out, key, each);
  } else if constexpr (std::is_same_v<T, std::string>) {
    out.append(key).append("=").append(value).push_back('\0');
  } else {
    std::array<char, 32> digits = {};
    std::to_chars(digits.begin(), digits.end() - 1, static_cast<double>(value));
    write_field(out, key, std::string(digits.data()));
  }
}

template <typename T>
void read_field(std::string_view text, T& value) {
  if constexpr (std::is_same_v<T, Strings>) {
    value.emplace_back(text);
  } else if constexpr (std::is_same_v<T, std::string>) {
    value = text;
  } else {
    double number = 0;
    std::from_chars(text.begin(), text.end(), number);
    value = static_cast<T>(number);
  }
}

template <typename Record>
std::string encode_record(const Record& record) {
  std::string out;
  fields(record, [&](std::string_view key, const auto& value) { write_field(out, key, value); });
  return out + '\0';
}

template <typename Record, typename Visit>
void for_each_record(const fs::path& file, const Visit& visit) {
  Record record;
  std::string field;
  for_each_block(file, [&](std::string_view block) {
    for (std::size_t end = 0; (end = block.find('\0')) != std::string_view::npos;
         block.remove_prefix(end + 1)) {
      field += block.substr(0, end);
      if (field.empty()) visit(std::exchange(record, {}));
      const std::string_view key = std::string_view(field).substr(0, field.find('='));
      fields(record, [&](std::string_view name, auto& value) {
        if (name == key) read_field(std::string_view(field).substr(key.size() + 1), value);
      });
      field.clear();
    }
    field += block;
  });
}

}  // namespace

std::string kind_name(CommandKind kind) {
  return std::array{"check", "compile", "assemble", "link", "backend"}.at(static_cast<std::size_t>(kind));
}

std::string encode(const ShimConfig& config) {
  return encode_record(config);
}

ShimConfig read_config(const fs::path& file) {
  ShimConfig config;
  for_each_record<ShimConfig>(file, [&](ShimConfig read) { config = std::move(read); });
  return config;
}

std::string unit_of(const TreeLayout& tree, const CommandRecord& record) {
  const fs::path file = (fs::path(record.directory) / (record.source.empty() ? record.output : record.source))
                            .lexically_normal();
  const fs::path top =
      record.source.empty() && relative_inside(file, tree.build()) ? tree.build() : tree.source();
  return relative_inside(file, top).value_or(relative_inside(file, tree.root).value_or(file));
}

std::string replay_file_name(const std::string& phase, const std::string& inliner, const std::string& unit) {
  return phase + "-" + inliner + (unit.empty() ? "" : "-" + hash_bytes(unit).hex);
}

std::string encode(const CommandRecord& record) {
  return encode_record(record);
}

std::vector<CommandRecord> read_commands(const fs::path& log) {
  std::vector<CommandRecord> records;
  for_each_record<CommandRecord>(log, [&](CommandRecord record) {
    if (record.kind != CommandKind::Check && record.exit_status == 0) records.push_back(std::move(record));
  });
  return records;
}

std::string encode_reads(const std::string& directory, const std::string& depfile) {
  return encode_record(Reads{directory, depfile});
}

void for_each_depfile(const fs::path& log,
                      const std::function<void(const fs::path& directory, std::string_view depfile)>& visit) {
  for_each_record<Reads>(log, [&](const Reads& reads) { visit(reads.directory, reads.depfile); });
}

}  // namespace pgoloop::shim
