#include "pgoloop/shim/protocol.hpp"

#include <array>

#include "pgoloop/support/hash.hpp"
#include "pgoloop/support/records.hpp"

namespace pgoloop::shim {

fs::path TreeLayout::kept_object_of(const CommandRecord& compile) const {
  return !compile.remarks.empty() && fs::exists(object_of(compile)) ? object_of(compile)
                                                                    : fs::path(compile.output);
}

fs::path TreeLayout::object_of(const CommandRecord& compile) const {
  return scratch() / fs::path(compile.remarks).filename().replace_extension(".object");
}

std::string kind_name(CommandKind kind) {
  return std::array{"check", "compile", "assemble", "link", "backend", "ld"}.at(
      static_cast<std::size_t>(kind));
}

std::string encode(const ShimConfig& config) {
  return records::encode(config);
}

ShimConfig read_config(const fs::path& file) {
  ShimConfig config;
  records::for_each<ShimConfig>(file, [&](ShimConfig read) { config = std::move(read); });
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

std::string promotion_placeholder(const std::string& unit) {
  const std::uint64_t number = std::stoull(hash_bytes(unit).hex.substr(0, 16), nullptr, 16);
  return std::string(placeholder_start) + std::to_string(number);
}

std::string encode(const CommandRecord& record) {
  return records::encode(record);
}

std::vector<CommandRecord> read_attempts(const fs::path& log) {
  std::vector<CommandRecord> commands;
  records::for_each<CommandRecord>(log, [&](CommandRecord record) {
    if (record.kind != CommandKind::Check) commands.push_back(std::move(record));
  });
  return commands;
}

std::vector<CommandRecord> read_commands(const fs::path& log) {
  std::vector<CommandRecord> commands = read_attempts(log);
  std::erase_if(commands, [](const CommandRecord& record) { return record.exit_status != 0; });
  return commands;
}

std::string encode(const Reads& reads) {
  return records::encode(reads);
}

void for_each_reads(const fs::path& log, const std::function<void(Reads)>& visit) {
  records::for_each(log, visit);
}

}  // namespace pgoloop::shim
