#include "pgoloop/coverage/survey.hpp"

#include <algorithm>

#include "pgoloop/shim/objects.hpp"
#include "pgoloop/support/patterns.hpp"
#include "pgoloop/support/sorting.hpp"

namespace pgoloop::coverage {
namespace {

using Functions = std::map<FunctionKey, SurveyedFunction>;

bool is_in(const CodeFunction& function, const std::set<std::size_t>& compiles) {
  return std::ranges::any_of(function.compiles,
                             [&](std::size_t compile) { return compiles.contains(compile); });
}

// Those that define one of its symbols, for want of a better record.
std::set<std::size_t> likely_compiles(const Program& program, const CodeMap& code) {
  std::set<std::size_t> compiles;
  for (const FunctionSymbol& symbol : program.symbols) {
    for (const CodeFunction* function : code.named(common_name(symbol.name))) {
      if (function->compiles.size() == 1) compiles.insert(*function->compiles.begin());
    }
  }
  return compiles;
}

// Null for code that the build did not compile, such as the C library's start.
const CodeFunction* source_of(const FunctionSymbol& symbol, const CodeMap& code,
                              const std::set<std::size_t>& compiles) {
  const CodeFunction* found = nullptr;
  for (const CodeFunction* function : code.named(common_name(symbol.name))) {
    if (!is_in(*function, compiles)) continue;
    if (found == nullptr || fs::path(function->file).filename() == symbol.file) found = function;
  }
  return found;
}

Functions functions_of(const Program& program, const CodeMap& code, const std::set<std::string>& reached) {
  const std::set<std::size_t> compiles =
      program.compiles.empty() ? likely_compiles(program, code) : program.compiles;
  Functions functions;
  const auto entry_for = [&](const CodeFunction& function) -> SurveyedFunction& {
    const SurveyedFunction entry{
        .name = function.name, .file = function.file, .line = function.line, .reached = function.ran};
    return functions.try_emplace({function.name, function.file}, entry).first->second;
  };
  for (const auto& [key, function] : code.functions) {
    if (function.stands_alone && is_in(function, compiles)) entry_for(function);
  }
  std::set<std::uint64_t> addresses;
  for (const FunctionSymbol& symbol : program.symbols) {
    const std::string name = common_name(symbol.name);
    const CodeFunction* source = source_of(symbol, code, compiles);
    // Aliases share their code.
    if ((source == nullptr && !compiles.empty()) || !addresses.insert(symbol.address).second) continue;
    SurveyedFunction& entry =
        entry_for(source != nullptr ? *source : CodeFunction{.name = name, .ran = reached.contains(name)});
    entry.bytes += symbol.bytes;
    if (symbol.section == ".text.unlikely") entry.cold_bytes += symbol.bytes;
  }
  return functions;
}

void add(Totals& totals, const SurveyedFunction& function) {
  ++totals.functions;
  totals.functions_reached += function.reached ? 1 : 0;
  totals.bytes += function.bytes;
  totals.missed_bytes += function.reached ? 0 : function.bytes;
  totals.cold_bytes += function.cold_bytes;
}

std::vector<Totals> most_missed_first(const std::map<std::string, Totals>& by_path) {
  std::vector<Totals> list;
  for (const auto& [path, totals] : by_path) list.emplace_back(totals).path = path;
  stable_sort_by(list, std::greater<>(), &Totals::missed_bytes);
  return list;
}

}  // namespace

Program read_program(const fs::path& directory, const fs::path& path, const CodeMap& code) {
  const fs::path file = directory / path;
  Program program{.path = path, .symbols = functions_in(file)};
  for (const std::string& key : {file.string(), shim::fingerprint_of(file)}) {
    if (code.compiles_by_link.contains(key)) program.compiles = code.compiles_by_link.at(key);
  }
  return program;
}

Survey survey(const std::vector<Program>& programs, const CodeMap& code, const std::set<std::string>& reached,
              const Strings& paths) {
  Survey result;
  Functions all;
  for (const Program& program : programs) {
    Totals totals{.path = program.path};
    for (const auto& [key, function] : functions_of(program, code, reached)) {
      if (!paths.empty() && !is_covered_by(paths, function.file)) continue;
      add(totals, function);
      const auto [entry, is_new] = all.try_emplace(key, function);
      if (is_new) continue;
      entry->second.bytes += function.bytes;
      entry->second.cold_bytes += function.cold_bytes;
    }
    if (totals.functions > 0) result.programs.push_back(totals);
  }
  stable_sort_by(result.programs, std::greater<>(),
                 [](const Totals& totals) { return std::pair(totals.functions_reached, totals.bytes); });

  std::map<std::string, Totals> folders;
  std::map<std::string, Totals> files;
  for (const auto& [key, function] : all) {
    result.functions.push_back(function);
    add(result.total, function);
    if (function.file.empty()) continue;
    const fs::path folder = fs::path(function.file).parent_path();
    add(folders[folder.empty() ? "." : folder], function);
    add(files[function.file], function);
  }
  result.folders = most_missed_first(folders);
  result.files = most_missed_first(files);
  stable_sort_by(result.functions, std::greater<>(), [](const SurveyedFunction& function) {
    return std::pair(!function.reached, function.bytes);
  });
  return result;
}

}  // namespace pgoloop::coverage
